"""The fonts that a PNG needs. An SVG leaves its text to the browser."""

import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from seglab.errors import SeglabError
from seglab.views.charts import LATIN_FONT

# Taiwan's letterforms first. matplotlib sees only the first face of a collection, often Japan's.
_CHINESE_FONTS = (
    "Noto Sans CJK TC",
    "Noto Sans TC",
    "Source Han Sans TC",
    "Microsoft JhengHei",
    "PingFang TC",
    "Heiti TC",
    "Noto Sans CJK JP",
    "WenQuanYi Zen Hei",
    "WenQuanYi Micro Hei",
    "Arial Unicode MS",
    "PMingLiU",
    "MingLiU",
)


def choose_fonts(figure: Figure) -> None:
    texts = figure.findobj(Text)
    families = _families_for("".join(text.get_text() for text in texts))
    drawable = {ord("\n")}.union(*map(characters_of, families))
    for text in texts:
        text.set_fontfamily(families)
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        labels = [label.get_text() for label in axis.get_ticklabels()]
        if not drawable.issuperset(map(ord, "".join(labels))):
            axis.set_ticks(axis.get_ticklocs(), [_spell(label, drawable) for label in labels])
    for text in texts:
        text.set_text(_spell(text.get_text(), drawable))


def _families_for(text: str) -> list[str]:
    missing = [each for each in text if ord(each) not in characters_of(LATIN_FONT)]
    if missing and (font := chinese_font()):
        return [LATIN_FONT, font]
    if any(unicodedata.name(each, "").startswith("CJK") for each in missing):
        raise SeglabError("panel.no_chinese_font")
    return [LATIN_FONT]


def _spell(text: str, drawable: set[int]) -> str:
    """The text with each character that no font has, such as an emoji, as its code point."""
    return "".join(each if ord(each) in drawable else f"[U+{ord(each):X}]" for each in text)


def chinese_font() -> str | None:
    if not _listed():  # matplotlib's list is a cache, which misses a font installed since
        known = {Path(entry.fname) for entry in font_manager.fontManager.ttflist}
        for path in {Path(found) for found in font_manager.findSystemFonts()} - known:
            with suppress(OSError, RuntimeError, ValueError):
                font_manager.fontManager.addfont(path)
    return _listed()


@cache
def characters_of(family: str) -> frozenset[int]:
    font = font_manager.get_font(
        font_manager.findfont(font_manager.FontProperties(family=[family]))
    )
    return frozenset(font.get_charmap())


def _listed() -> str | None:
    names = {entry.name for entry in font_manager.fontManager.ttflist}
    return next((name for name in _CHINESE_FONTS if name in names), None)
