"""A lab with no display, for tests of its handlers."""

import html
import re
from contextlib import contextmanager
from unittest.mock import patch

import ipywidgets as widgets


class HeadlessPanel:
    """Works a lab's visible controls with no browser. Jobs then run inside the click."""

    def __init__(self, lab):
        self.lab = lab
        with patch("seglab.panel.lab.display") as display:
            lab._ipython_display_()
        [self.root] = display.call_args.args

    def visible(self, widget=None):
        widget = widget or self.root
        if widget.layout.display != "none":
            yield widget
            for child in getattr(widget, "children", ()):
                yield from self.visible(child)

    def __getitem__(self, label):
        """The control with that label. A track whose value is only a position gives its box."""
        found = self.labelled(label)
        if isinstance(found, widgets.FloatSlider) and not found.readout:
            row = next(each for each in self.visible() if found in getattr(each, "children", ()))
            return row.children[1]
        return found

    def labelled(self, label):
        labelled = (each for each in self.visible() if hasattr(each, "description"))
        return next(each for each in labelled if each.description.lstrip("▸▾ ") == label)

    def __contains__(self, label):
        return any(getattr(each, "description", None) == label for each in self.visible())

    def control(self, label):
        assert not self[label].disabled
        return self[label]

    def click(self, *labels):
        for label in labels:
            self.control(label).click()
        return self.html

    def set(self, label, value):
        self.control(label).value = value

    def enter(self, label, text=None):
        """Enter in a field, after typing any `text`. The messages come in a browser's order."""
        field = self.control(label)
        field._handle_custom_msg({"event": "submit"}, [])
        if text is not None:
            field.set_state({"value": text})
        self.lab._host.round_trip.set_state({"value": 1})

    @contextmanager
    def interrupting(self, when):
        """Interrupts the kernel the first time that a progress bar moves while `when()` holds."""
        pending = [KeyboardInterrupt]

        def interrupt(change):
            if pending and "sl-progress" in change.new and when():
                raise pending.pop()

        views = [each for each in self.visible() if isinstance(each, widgets.HTML)]
        for view in views:
            view.observe(interrupt, "value")
        with patch("seglab.panel.section._REDRAW_SECONDS", 0):
            yield
        for view in views:
            view.unobserve(interrupt, "value")

    @property
    def html(self):
        views = (each for each in self.visible() if isinstance(each, widgets.HTML))
        return "".join(view.value for view in views if not view.value.startswith("<style"))

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.html)).split())

    @property
    def code(self):
        return html.unescape(re.search("(?s)<pre[^>]*>(.*)</pre>", self.html)[1])
