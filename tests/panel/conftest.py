import pandas as pd
import pytest
from headless import HeadlessPanel
from IPython.core.interactiveshell import InteractiveShell

import seglab

TEXTS = ["今天天氣很好，我們去陽明山賞花。", "臺灣高鐵於2007年通車。" * 3, "珍珠奶茶"]


@pytest.fixture
def df():
    return pd.DataFrame({"id": ["007", "008", "009"], "text": TEXTS}, index=["a", "b", "b"])


@pytest.fixture
def open_lab(in_tmp, caplog, monkeypatch):
    monkeypatch.setattr("seglab.models.monpa._WARM_UP", "暖機")  # no test here judges a time
    labs = []

    def open_lab(*arguments, device="cpu", **options):
        labs.append(seglab.Lab(*arguments, device=device, **options))
        return HeadlessPanel(labs[-1])

    yield open_lab
    for lab in labs:
        lab.close()
    assert not [each.message for each in caplog.get_records("call") if each.levelname == "ERROR"]


@pytest.fixture
def cell(monkeypatch):
    """Runs code in a notebook that the panel can see."""
    shell = InteractiveShell()
    monkeypatch.setattr("seglab.panel.notebook.get_ipython", lambda: shell)
    return lambda code: shell.run_cell(code).result
