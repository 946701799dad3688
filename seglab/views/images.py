"""A figure as SVG inside a page or as a file, with the Chinese font that a PNG needs."""

import hashlib
import io
import re
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path

from markupsafe import Markup
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from seglab.errors import SeglabError
from seglab.files.destination import write_whole
from seglab.text.characters import encodable
from seglab.views.charts import INK, LATIN_FONT, styled
from seglab.views.html import tag

IMAGE_FORMATS = ("png", "svg")
_BROWSER_FONTS = "system-ui, 'Noto Sans TC', 'Noto Sans CJK TC', 'Microsoft JhengHei', sans-serif"
_ELEMENT = re.compile(r"<[^>]+>")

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


def inline(figure: Figure) -> Markup:
    """The figure as SVG that scales with its box and takes the page's text colour."""
    svg = _svg(figure, transparent=True)
    svg = re.sub(r"^.*?<svg |<style.*?</style>", "", svg, flags=re.DOTALL)
    svg = re.sub(r'^(.*?)width="\S+" height="\S+"', r"<svg \1", svg, count=1)
    # IDs are shared by the whole page, so each chart needs its own.
    prefix = f"sl{hashlib.sha256(svg.encode()).hexdigest()[:8]}"

    def adapt(element: re.Match[str]) -> str:
        if element[0].startswith("<g id="):
            return re.sub(r' id="[^"]*"', "", element[0])
        named = re.sub(r'( id="|url\(#|href="#)', rf"\1{prefix}", element[0])
        return named.replace(INK, "currentColor")

    widest = f"max-width:{figure.bbox.width * 1.15:.0f}px"
    drawing = Markup(_ELEMENT.sub(adapt, svg))
    return tag(
        "div", drawing, cls="sl-chart", style=widest, role="img", aria_label=figure.get_label()
    )


def inline_either(wide: Figure, narrow: Figure) -> Markup:
    """One chart at two widths, because a wide one's text would shrink too far on a small screen."""
    return tag("div", inline(wide), inline(narrow), cls="sl-either")


def save_figure(figure: Figure, path: Path) -> Path:
    """As PNG or SVG, by the path's suffix."""
    data = _png(figure) if image_format(path) == "png" else _svg(figure, transparent=False).encode()
    return write_whole(path, data)


def image_format(path: Path) -> str:
    if (suffix := path.suffix.lower().removeprefix(".")) not in IMAGE_FORMATS:
        raise SeglabError("panel.not_an_image", path=str(path))
    return suffix


def _svg(figure: Figure, *, transparent: bool) -> str:
    buffer = io.StringIO()
    with styled():
        for text in figure.findobj(Text):
            text.set_text(encodable(text.get_text()))
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(buffer, format="svg", transparent=transparent, metadata=blank)
    # Comments repeat the labels, unescaped.
    svg = re.sub(r"<!--.*?-->", "", buffer.getvalue(), flags=re.DOTALL)
    return _ELEMENT.sub(lambda found: found[0].replace(f"'{LATIN_FONT}'", _BROWSER_FONTS), svg)


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with styled():
        figure.draw_without_rendering()  # ticks get their labels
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
        figure.savefig(buffer, format="png", dpi=216, facecolor="white", bbox_inches="tight")
    return buffer.getvalue()


def _families_for(text: str) -> list[str]:
    missing = [each for each in text if ord(each) not in characters_of(LATIN_FONT)]
    if missing and (font := chinese_font()):
        return [LATIN_FONT, font]
    if any(unicodedata.name(each, "").startswith("CJK") for each in missing):
        raise SeglabError("panel.no_chinese_font")
    return [LATIN_FONT]


def _spell(text: str, drawable: set[int]) -> str:
    """A character that no font has, such as an emoji, is named by its code and not left a box."""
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
