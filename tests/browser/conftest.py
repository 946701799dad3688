import os
from importlib.util import find_spec

import pytest


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def jupyter(tmp_path_factory):
    import jupyter_driver

    has_front_end = find_spec("notebook" if jupyter_driver.CLASSIC else "jupyterlab")
    if not (jupyter_driver.CHROMIUM and has_front_end):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("needs Jupyter, and chromium on the PATH")
    server = jupyter_driver.Server(tmp_path_factory.mktemp("jupyter"))
    yield server
    server.stop()


@pytest.fixture
def open_panel(jupyter):
    """Runs the cells in a new notebook, and gives the `jupyter_driver.Panel` that they show."""
    from jupyter_driver import Panel, chromium

    panels = []
    with chromium() as browser:

        def open_panel(*cells, **options):
            panels.append(Panel(jupyter, browser, *cells, **options))
            return panels[-1]

        yield open_panel
        for panel in panels:
            panel.close()
