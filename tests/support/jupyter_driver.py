"""Starts a real Jupyter server, and drives the panel in it with headless Chromium.

Where the classic Notebook is installed, as with Colab's pins, it is used on Colab's code path.
"""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

CLASSIC = version("ipywidgets").startswith("7.")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 180_000  # milliseconds: a limit for a stuck test, not a target

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_LAB_SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
}

expect.set_options(timeout=PATIENCE)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
        yield browser
        browser.close()


class Server:
    def __init__(self, home):
        self.home, self.root = home, home / "notebooks"
        self.token = secrets.token_hex(16)
        self.root.mkdir()
        self.set_theme(dark=False)
        for name, settings in _LAB_SETTINGS.items():
            self._write_settings(name, settings)
        places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
        environment = {
            **os.environ,
            **{name: str(home / name) for name in places},
            "JUPYTER_TOKEN": self.token,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            **({"COLAB_RELEASE_TAG": "test"} if CLASSIC else {}),
        }
        program = ["notebook"] if CLASSIC else ["jupyterlab", "--expose-app-in-browser"]
        with (home / "server.log").open("w") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", *program, "--no-browser", "--allow-root", "--ip=127.0.0.1"],
                cwd=self.root,
                env=environment,
                stdout=log,
                stderr=log,
            )
        self.url = self._wait_for_address()

    def _wait_for_address(self):
        while self._process.poll() is None:
            for file in (self.home / "JUPYTER_RUNTIME_DIR").glob("*server-*.json"):
                if file.read_text().endswith("}"):
                    return json.loads(file.read_text())["url"]
            time.sleep(0.1)
        raise RuntimeError((self.home / "server.log").read_text())

    def _write_settings(self, name, settings):
        package, plugin = name.split(":")
        folder = self.home / "JUPYTER_CONFIG_DIR" / "lab" / "user-settings" / package
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{plugin}.jupyterlab-settings").write_text(json.dumps(settings))

    def set_theme(self, dark):
        theme = {"theme": f"JupyterLab {'Dark' if dark else 'Light'}"}
        self._write_settings("@jupyterlab/apputils-extension:themes", theme)

    def call(self, path, method="GET"):
        headers = {"Authorization": f"token {self.token}"}
        request = urllib.request.Request(f"{self.url}api/{path}", headers=headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")

    def stop(self):
        self._process.terminate()
        self._process.wait()


class Panel:
    """One notebook in one tab. `root` is the first lab in it, and `folder` where its files are."""

    def __init__(self, server, browser, *cells, width=1280, dark=False, scale=1):
        self._server, name = server, secrets.token_hex(4)
        self.folder = server.root / name
        self.folder.mkdir()
        self._write_notebook(cells)
        server.set_theme(dark)
        self.page = page = browser.new_page(
            viewport={"width": width, "height": 1700}, device_scale_factor=scale
        )
        page.set_default_timeout(PATIENCE)
        if CLASSIC:
            page.goto(f"{server.url}notebooks/{name}/lab.ipynb?token={server.token}")
            page.wait_for_function(
                """window.Jupyter?.notebook?._fully_loaded
                && Jupyter.notebook.kernel?.info_reply?.status
                && Jupyter.notebook.kernel.widget_manager"""
            )
            page.wait_for_timeout(2000)  # the widget manager loses clicks until it has settled
            page.evaluate(
                "OutputArea = Jupyter.OutputArea; OutputArea.auto_scroll_threshold = -1;"
                "Jupyter.notebook.execute_all_cells()"
            )
            if dark:
                page.evaluate("document.documentElement.setAttribute('theme', 'dark')")
        else:
            page.goto(
                f"{server.url}doc/workspaces/{name}/tree/{name}/lab.ipynb?token={server.token}"
            )
            page.wait_for_function(
                """window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel
                ?.status == 'idle'"""
            )
            page.evaluate(
                """() => { jupyterapp.shell.collapseLeft();
                jupyterapp.commands.execute('notebook:run-all-cells') }"""
            )
        self.root = page.locator(".seglab").first
        errors = page.locator(".output_error, [data-mime-type$='error']:has-text('Traceback')")
        expect(self.root.or_(errors).or_(page.get_by_text("Traceback")).first).to_be_visible()
        assert self.root.is_visible(), page.inner_text("body")

    def _write_notebook(self, cells):
        empty = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        notebook = {
            "cells": [{**empty, "source": source} for source in cells],
            "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
            "nbformat": 4,
            "nbformat_minor": 4,
        }
        (self.folder / "lab.ipynb").write_text(json.dumps(notebook))

    def button(self, name):
        return (
            self.root.locator("button:visible")
            .filter(has_text=re.compile(rf"^\W*{re.escape(name)}\s*(\(\d+\))?$"))
            .first
        )

    def click(self, name):
        self.button(name).click()

    def field(self, label):
        """The input, list or checkbox with this label."""
        named = self.page.locator("label").filter(
            has_text=re.compile(rf"^\s*{re.escape(label)}\s*$")
        )
        box = self.root.locator(".widget-inline-hbox:visible").filter(has=named)
        return box.locator("input, select, textarea").first

    def type(self, label, text):
        field = self.field(label)
        field.fill(str(text))
        field.press("Tab")

    def pick(self, label, option):
        self.field(label).select_option(label=option.replace(" ", "\u00a0"))

    def upload(self, button, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.click(button)
        chooser.value.set_files(paths)

    def shows(self, text):
        """Waits for the text, or a compiled pattern, anywhere in the panel."""
        expect(self.root).to_contain_text(text, use_inner_text=True)

    def wait_until_idle(self):
        """After a job has been seen to start or to report."""
        expect(self.button("EN")).to_be_enabled()

    def interrupt(self):
        self._server.call(f"kernels/{self._session()['kernel']['id']}/interrupt", "POST")

    def screenshot(self, path=None):
        self.page.mouse.move(0, 0)
        self.page.evaluate("document.activeElement.blur()")
        self.page.wait_for_timeout(400)
        return self.root.screenshot(path=path)

    def _session(self):
        sessions = self._server.call("sessions")
        return next(each for each in sessions if each["path"].startswith(self.folder.name))

    def close(self):
        self.page.close()
        self._server.call(f"sessions/{self._session()['id']}", "DELETE")
