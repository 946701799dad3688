import os
from importlib.util import find_spec

import pytest


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def jupyter(tmp_path_factory):
    from jupyter_driver import CLASSIC, start_server

    from seglab.panel.browser import installed_chromium

    if not (installed_chromium() and find_spec("notebook" if CLASSIC else "jupyterlab")):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("needs Jupyter, and chromium on the PATH")
    server = start_server(tmp_path_factory.mktemp("jupyter"))
    yield server
    server.close()


@pytest.fixture(scope="session")
def browser(jupyter):
    """One Chromium for all the tests."""
    from seglab.panel.browser import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture
def open_panel(jupyter, browser):
    """Runs the cells in a new notebook, and gives the `jupyter_driver.Panel` that they show."""
    from jupyter_driver import Panel

    panels = []

    def open_panel(*cells, **options):
        panels.append(Panel(jupyter, browser, *cells, **options))
        return panels[-1]

    yield open_panel
    for panel in panels:
        panel.close()
