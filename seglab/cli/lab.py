"""`seglab lab`: JupyterLab, on the user's own copy of the notebooks."""

import argparse
import os
import sysconfig
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from seglab.cli.options import positive_integer
from seglab.errors import SeglabError
from seglab.files.destination import expanded
from seglab.files.limits import MAX_UPLOAD_BYTES
from seglab.files.notebooks import copy_notebooks
from seglab.shell import python_command
from seglab.wording import say

HELP = "open the quick start and the lessons in JupyterLab"

_FIRST = {"en": "0-quick-start.ipynb", "zh-TW": "zh-TW/0-quick-start.ipynb"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=expanded,
        default=Path("seglab-notebooks"),
        metavar="FOLDER",
        help="where to copy the notebooks; yours are never replaced (default: seglab-notebooks)",
    )
    parser.add_argument("--port", type=positive_integer, help="default: Jupyter's own")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def main(args: argparse.Namespace) -> int:
    copy_notebooks(args.folder)
    print(say("setup.notebooks_in", args.lang, folder=args.folder), flush=True)
    if not find_spec("jupyterlab"):
        raise SeglabError("setup.no_jupyterlab", python=python_command())
    large_uploads = {"websocket_max_message_size": 2 * MAX_UPLOAD_BYTES}
    options = [
        f"--ServerApp.tornado_settings={large_uploads}",
        f"--ServerApp.root_dir={args.folder.resolve()}",
        f"--LabApp.default_url=/lab/tree/{_FIRST[args.lang]}",
    ]
    if args.port:
        options.append(f"--port={args.port}")
    if args.no_browser:
        options.append("--no-browser")
    if os.name == "posix" and os.geteuid() == 0:  # as in a container
        options.append("--allow-root")
    # So that `seglab` and `pip`, after `!` or in a terminal, are always this environment's.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    app = import_module("jupyterlab.labapp").LabApp
    if os.name == "posix":
        app.serverapp_class = _with_plain_shell(app.serverapp_class)
    app.launch_instance(argv=options)
    return 0


def _with_plain_shell(server: Any) -> Any:
    """The server class, with terminals that default to a shell that is not a login shell.

    A login shell would reset PATH. A user's own setting still wins.
    """

    class Server(server):  # type: ignore[misc]
        def _terminado_settings_default(self) -> dict[str, list[str]]:
            return {"shell_command": [os.environ.get("SHELL") or "/bin/sh"]}

    return Server
