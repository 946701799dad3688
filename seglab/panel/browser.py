"""A private JupyterLab, and the panel in it in headless Chromium. Needs the screenshot extra."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Error, Locator, expect, sync_playwright

from seglab.errors import SeglabError
from seglab.shell import python_command

PATIENCE = 180_000  # milliseconds: a limit for a stuck page, not a target

_CHROMIUM = "chromium", "chromium-browser", "google-chrome"
_KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
_SETTINGS: dict[str, dict[str, object]] = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


def screenshot(cell: str, buttons: Sequence[str], **look: Any) -> bytes:
    """A PNG of the panel that a cell shows, once each button has been pressed and has finished."""
    with (
        chromium() as browser,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        closing(Server(Path(home))) as server,
    ):
        notebook = Notebook(server, browser, cell, **look)
        for label in buttons:
            notebook.settle()
            if not ((button := notebook.button(label)).count() and button.is_enabled()):
                labels = notebook.root.locator("button:visible:enabled").all_inner_texts()
                raise SeglabError("setup.no_such_button", label=label, choices=", ".join(labels))
            button.click()
        notebook.settle()
        return notebook.screenshot()


def installed_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _CHROMIUM)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    """Launches the Chromium on the path, or else Playwright's own, or else Chrome or Edge."""
    with sync_playwright() as playwright:
        failures, flags = [], ["--disable-gpu", "--disable-quic"]
        for path, channel in (installed_chromium(), None), (None, "chrome"), (None, "msedge"):
            try:
                browser = playwright.chromium.launch(
                    executable_path=path, channel=channel, args=flags
                )
                break
            except Error as error:
                failures.append(error.message.splitlines()[0])
        else:
            raise SeglabError("setup.no_chromium", python=python_command(), reason=failures[0])
        with closing(browser):
            yield browser


class Server:
    """Jupyter on this machine alone, with all its settings and notebooks under `home`."""

    def __init__(
        self, home: Path, program: Sequence[str] = ("jupyterlab", "--expose-app-in-browser")
    ) -> None:
        self.home, self.root, self.token = home, home / "notebooks", secrets.token_hex(16)
        self.root.mkdir()
        for plugin, settings in _SETTINGS.items():
            self.configure(plugin, settings)
        places = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
        environment = os.environ | {name: str(home / name) for name in places}
        path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        with (home / "server.log").open("w") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", *program, "--no-browser", "--allow-root", "--ip=127.0.0.1"],
                cwd=self.root,
                env=environment | {"JUPYTER_TOKEN": self.token, "PATH": path},
                stdout=log,
                stderr=log,
            )
        self.url = self._wait_for_address()

    def configure(self, plugin: str, settings: dict[str, object]) -> None:
        folder = self.home / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab"
        (folder / plugin).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{plugin}.jupyterlab-settings").write_text(json.dumps(settings))

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()

    def _wait_for_address(self) -> str:
        while self._process.poll() is None:
            for file in (self.home / "JUPYTER_RUNTIME_DIR").glob("*server-*.json"):
                if (text := file.read_text()).endswith("}"):
                    return str(json.loads(text)["url"])
            time.sleep(0.1)
        raise RuntimeError((self.home / "server.log").read_text())


class Notebook:
    """Cells, run in a browser tab. `root` is the first panel or report that they show."""

    def __init__(
        self,
        server: Server,
        browser: Browser,
        *cells: str,
        width: int = 1280,
        dark: bool = False,
        scale: float = 1,
    ) -> None:
        self.server, self.folder = server, server.root / secrets.token_hex(4)
        self.folder.mkdir()
        empty: dict[str, Any] = {
            "cell_type": "code",
            "metadata": {},
            "outputs": [],
            "execution_count": None,
        }
        notebook = {
            "cells": [{**empty, "source": source} for source in cells],
            "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
            "nbformat": 4,
            "nbformat_minor": 4,
        }
        (self.folder / "lab.ipynb").write_text(json.dumps(notebook))
        self.page = page = browser.new_page(
            viewport={"width": width, "height": 1700}, device_scale_factor=scale
        )
        page.set_default_timeout(PATIENCE)
        self.run(dark)
        self.root = page.locator(".seglab").first
        self.root.or_(page.get_by_text("Traceback")).first.wait_for()
        if not self.root.is_visible():
            raise RuntimeError(page.inner_text("body"))

    def run(self, dark: bool) -> None:
        theme = f"JupyterLab {'Dark' if dark else 'Light'}"
        self.server.configure("apputils-extension/themes", {"theme": theme})
        url, name = self.server.url, self.folder.name
        self.page.goto(
            f"{url}doc/workspaces/{name}/tree/{name}/lab.ipynb?token={self.server.token}"
        )
        self.page.wait_for_function(f"{_KERNEL}?.status == 'idle'")
        self.page.evaluate("jupyterapp.shell.collapseLeft()")
        self.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")

    def button(self, label: str) -> Locator:
        whole = re.compile(rf"^\W*{re.escape(label)}\s*(\(\d+\))?$")
        return self.root.locator("button:visible").filter(has_text=whole).first

    def wait_until_idle(self) -> None:
        """Waits until a running job has enabled the controls again."""
        expect(self.button("EN")).to_be_enabled(timeout=20 * PATIENCE)

    def settle(self) -> None:
        """Waits until no job runs, and the panel has stopped changing."""
        before = None
        while before != (now := self.root.inner_html()):
            before = now
            self.page.wait_for_timeout(1500)
            self.page.wait_for_function(f"{_KERNEL}?.status != 'busy'")  # such as loading a model
            self.wait_until_idle()

    def screenshot(self) -> bytes:
        """A PNG of the whole panel, with nothing pointed at or focused."""
        size, height = self.page.viewport_size, self.root.evaluate("root => root.offsetHeight")
        assert size
        self.page.set_viewport_size({"width": size["width"], "height": max(1700, height + 500)})
        self.page.mouse.move(0, 0)
        self.page.evaluate("document.activeElement.blur()")
        self.page.wait_for_timeout(400)
        return self.root.screenshot()
