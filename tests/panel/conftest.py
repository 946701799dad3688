import html
import re

import ipywidgets as widgets
import pandas as pd
import pytest

import seglab

TEXTS = ["今天天氣很好，我們去陽明山賞花。", "臺灣高鐵於2007年通車。" * 3, "珍珠奶茶"]


class Desktop:
    """Works a lab's visible controls with no browser. Jobs then run inside the click."""

    def __init__(self, lab):
        self.lab = lab

    def visible(self, widget=None):
        widget = widget or self.lab._frame
        if widget.layout.display != "none":
            yield widget
            for child in getattr(widget, "children", ()):
                yield from self.visible(child)

    def control(self, label):
        found = [
            each
            for each in self.visible()
            if getattr(each, "description", "").lstrip("▸▾ ") == label
        ]
        assert found, f"no visible control named {label!r}"
        assert not found[0].disabled
        return found[0]

    def click(self, *labels):
        for label in labels:
            self.control(label).click()

    def set(self, label, value):
        self.control(label).value = value

    @property
    def html(self):
        views = (each for each in self.visible() if isinstance(each, widgets.HTML))
        return "".join(view.value for view in views if not view.value.startswith("<style"))

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.html)).split())


@pytest.fixture
def df():
    return pd.DataFrame({"id": ["007", "008", "009"], "text": TEXTS}, index=["a", "b", "b"])


@pytest.fixture
def open_lab(in_tmp, caplog):
    labs = []

    def open_lab(*arguments, device="cpu", **options):
        labs.append(seglab.Lab(*arguments, device=device, **options))
        return Desktop(labs[-1])

    yield open_lab
    for lab in labs:
        lab.close()
    assert not [each.message for each in caplog.get_records("call") if each.levelname == "ERROR"]
