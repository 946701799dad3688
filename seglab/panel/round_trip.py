"""Waiting until all that a browser has sent so far has reached the kernel."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets


class RoundTrip(widgets.FloatSlider):  # type: ignore[misc]
    """A hidden slider used as a ping: sent a value past its maximum, a browser replies.

    Core widgets have no other way to ask for an answer, apart from `jslink`, whose model a manager
    that loads only what is displayed never makes.
    """

    def __init__(self) -> None:
        super().__init__(min=0, max=1, readout=False, layout={"display": "none"})
        self._waiting: list[Callable[[], object]] = []

    def then(self, action: Callable[[], object]) -> None:
        self._waiting.append(action)
        self._send({"method": "update", "state": {"value": 2}, "buffer_paths": []})

    def set_state(self, sent: dict[str, Any]) -> None:
        # Back to the start, so that the next answer is a change too.
        self.send_state("value")
        while self._waiting:
            self._waiting.pop(0)()
