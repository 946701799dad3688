"""A lab with no display, for tests of its handlers."""

import html
import re

import ipywidgets as widgets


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

    def __getitem__(self, label):
        labelled = (each for each in self.visible() if hasattr(each, "description"))
        return next(each for each in labelled if each.description.lstrip("▸▾ ") == label)

    def control(self, label):
        assert not self[label].disabled
        return self[label]

    def click(self, *labels):
        for label in labels:
            self.control(label).click()
        return self.html

    def set(self, label, value):
        self.control(label).value = value

    @property
    def html(self):
        views = (each for each in self.visible() if isinstance(each, widgets.HTML))
        return "".join(view.value for view in views if not view.value.startswith("<style"))

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.html)).split())
