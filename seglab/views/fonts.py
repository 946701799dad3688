"""Finding a font with Chinese characters, which a PNG needs and matplotlib does not bring."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from matplotlib import font_manager

LATIN_FONT = "DejaVu Sans"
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
