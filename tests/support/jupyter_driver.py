"""Drives the panel in a real Jupyter server with headless Chromium.

Where the classic Notebook is installed, as with Colab's pins, it is used on Colab's code path.
"""

import json
import os
import re
import urllib.request
from importlib.metadata import version
from unittest.mock import patch

from playwright.sync_api import expect

from seglab.panel.browser import PATIENCE, Notebook, Server

CLASSIC = version("ipywidgets").startswith("7.")

expect.set_options(timeout=PATIENCE)


def start_server(home):
    if not CLASSIC:
        return Server(home)
    with patch.dict(os.environ, COLAB_RELEASE_TAG="test"):
        return Server(home, ["notebook"])


class Panel(Notebook):
    def run(self, dark):
        if not CLASSIC:
            super().run(dark)
            return
        page, server = self.page, self.server
        page.goto(f"{server.url}notebooks/{self.folder.name}/lab.ipynb?token={server.token}")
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

    def click(self, name):
        self.button(name).click()

    def execute(self, code):
        """Runs the code in a new last cell of JupyterLab's notebook, and waits for it."""
        assert self.page.evaluate(
            """code => {
                const {content, model} = jupyterapp.shell.currentWidget;
                model.sharedModel.addCell({cell_type: "code", source: code});
                content.activeCellIndex = content.widgets.length - 1;
                return jupyterapp.commands.execute("notebook:run-cell");
            }""",
            code,
        )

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
        expect(self.button("EN")).to_be_enabled()  # with a test's patience, not a user's

    def wait_for_kernel(self):
        """Until a handler that has been seen to start has returned, and its drawing has arrived."""
        while self._session()["kernel"]["execution_state"] != "idle":
            self.page.wait_for_timeout(50)
        self.page.wait_for_timeout(300)

    def interrupt(self):
        self._call(f"kernels/{self._session()['kernel']['id']}/interrupt", "POST")

    def close(self):
        self.page.close()
        self._call(f"sessions/{self._session()['id']}", "DELETE")

    def _session(self):
        sessions = self._call("sessions")
        return next(each for each in sessions if each["path"].startswith(self.folder.name))

    def _call(self, path, method="GET"):
        url, headers = (
            f"{self.server.url}api/{path}",
            {"Authorization": f"token {self.server.token}"},
        )
        request = urllib.request.Request(url, headers=headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")
