"""The `seglab` command. Each subcommand is a module that calls the notebook's own functions."""

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.metadata import version

from seglab.cli.paths import check_outputs
from seglab.errors import SeglabError, SeglabWarning
from seglab.files.destination import is_closed_pipe
from seglab.progress import bar_language
from seglab.wording import LANGUAGES, say, shown_in

# Each has `HELP`, `add_arguments(parser)` and `main(args) -> int`. They import torch and pandas
# inside `main`, which keeps `--help` instant.
_COMMANDS = (
    "lab",
    "compare",
    "tune",
    "apply",
    "cut",
    "score",
    "report",
    "screenshot",
    "tokens",
    "doctor",
)
_SEGMENTING = ("compare", "tune", "apply", "cut", "score")

USER_ERROR = 2
INTERRUPTED = 130


@shown_in("command")
def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Windows pipe would otherwise use the system's code page.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if argv is None:  # run as a command, so the process is ours to tune
        # A full garbage collection walks all of torch's objects, and costs a second.
        gc.set_threshold(700, 10, 1000)
        atexit.register(gc.freeze)
    args = _parser().parse_args(argv)
    language = bar_language.set(args.lang)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", SeglabWarning)
            warnings.showwarning = partial(_show_warning, args.lang)
            check_outputs(args)
            status: int = args.main(args)
        sys.stdout.flush()
        if args.command in _SEGMENTING and not getattr(args, "model", None):
            print(say("common.licence", args.lang), file=sys.stderr)
    except SeglabError as error:
        print(f"seglab: {error.message.text(args.lang)}", file=sys.stderr)
        return USER_ERROR
    except KeyboardInterrupt:
        print(f"seglab: {say('common.interrupted', args.lang)}", file=sys.stderr)
        return INTERRUPTED
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        # Or Python would fail again, flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    finally:
        bar_language.reset(language)
    return status


def _show_warning(lang: str, warning: Warning | str, *_: object, **__: object) -> None:
    text = warning.message if isinstance(warning, SeglabWarning) else str(warning)
    print(f"seglab: {say('common.warning', lang, text=text)}", file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="seglab",
        description="A lab for batching Traditional Chinese word segmentation.",
        epilog=say("common.licence", "en"),
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"seglab {version('seglab')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in _COMMANDS:
        module = import_module(f"seglab.cli.{name}")
        # No abbreviations: a later flag could make a script's short form ambiguous.
        command = commands.add_parser(
            name, help=module.HELP, description=module.HELP, allow_abbrev=False
        )
        module.add_arguments(command)
        command.add_argument(
            "--lang", choices=LANGUAGES, default="en", help="language of the output"
        )
        command.set_defaults(main=module.main, command=name)
    return parser
