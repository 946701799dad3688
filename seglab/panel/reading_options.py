"""The options of `seglab.load`, for a file that detection cannot settle."""

from collections.abc import Callable
from typing import Any

from seglab.panel.choices import Menu
from seglab.panel.controls import Controls
from seglab.panel.screen import Label, verbatim
from seglab.text.reading import FORMATS
from seglab.wording import Message

_ENCODINGS = ("utf-8", "big5", "big5hkscs", "gb18030", "utf-16", "utf-16-le", "cp932", "cp1252")
_OPTIONS: dict[str, dict[Any, Label]] = {
    "format": {name: verbatim(name) for name in FORMATS},
    "encoding": {name: verbatim(name) for name in _ENCODINGS},
    "separator": {
        **{each: verbatim(each) for each in ",;|"},
        "\t": "panel.tab",
        "": "panel.one_column",
    },
    "header": {
        False: "panel.no_header",
        **{line: Message("panel.header_line", line=line) for line in range(1, 21)},
    },
}


class ReadingOptions:
    def __init__(self, controls: Controls, on_change: Callable[[], object]) -> None:
        self._menus: dict[str, Menu[Any]] = {
            name: controls.menu(
                f"panel.read_{name}", {None: "panel.detect", **options}, lambda _: on_change()
            )
            for name, options in _OPTIONS.items()
        }
        self.widget = controls.row(*self._menus.values())

    @property
    def chosen(self) -> dict[str, Any]:
        return {name: menu.value for name, menu in self._menus.items()}

    def reset(self) -> None:
        for menu in self._menus.values():
            menu.set(None)
