"""Figures as SVG inside a page or as one image file."""

import base64
import hashlib
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from markupsafe import Markup
from matplotlib.collections import Collection
from matplotlib.colors import same_color, to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from PIL import Image

from seglab.errors import SeglabError
from seglab.files.destination import write_whole
from seglab.text.characters import encodable
from seglab.views.charts import FULL_WIDTH, INK, LATIN_FONT, styled
from seglab.views.fonts import choose_fonts
from seglab.views.html import side_by_side, tag

IMAGE_FORMATS = ("png", "svg")
THEMES = {"light": (INK, "#ffffff"), "dark": ("#e8eaed", "#282a2c")}  # text, background
_MARGIN = 18  # pixels around each figure, in case the viewer's font is wider than ours
_PNG_SCALE = 3
_BROWSER_FONTS = "system-ui, 'Noto Sans TC', 'Noto Sans CJK TC', 'Microsoft JhengHei', sans-serif"
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ELEMENT = re.compile(r"<[^>]+>")


def inline(figure: Figure) -> Markup:
    """The figure as SVG that scales with its box and takes the page's text colour."""
    svg = re.sub(r'width="\S+" height="\S+" ', "", _svg(figure), count=1)
    svg = _ELEMENT.sub(lambda element: element[0].replace(INK, "currentColor"), svg)
    widest = f"max-width:{figure.bbox.width * 1.15:.0f}px"
    return tag(
        "div", Markup(svg), cls="sl-chart", style=widest, role="img", aria_label=figure.get_label()
    )


def chart_row(figures: Iterable[Figure]) -> Markup:
    return side_by_side(*map(inline, figures))


def inline_either(wide: Figure, narrow: Figure) -> Markup:
    """One chart at two widths, because a wide one's text would shrink too far on a small screen."""
    return tag("div", inline(wide), inline(narrow), cls="sl-either")


def with_fallback_images(html: str) -> str:
    """Repeats each chart as an `<img>`, which the stylesheet hides.

    Jupyter strips SVG and stylesheets from a notebook that is not trusted, but keeps images.
    """

    def both(svg: re.Match[str]) -> str:
        image = svg[0].replace(
            f"0 0 {svg[1]} {svg[2]}", f"-4 -4 {int(svg[1]) + 16} {int(svg[2]) + 8}"
        )
        address = f"data:image/svg+xml;base64,{base64.b64encode(image.encode()).decode()}"
        drawing = tag("div", Markup(svg[0]), cls="sl-drawing", style="display:none")
        look = f'class="sl-fallback" width="{svg[1]}" style="background-color:#fff"'
        return f'{drawing}<img {look} src="{address}">'

    return re.sub(r'<svg [^>]*viewBox="0 0 (\d+) (\d+)".*?</svg>', both, html, flags=re.DOTALL)


def save_figures(figures: Sequence[Figure], path: Path, theme: str = "light") -> Path:
    """Saves them as one PNG or SVG, by the path's suffix. It changes their colours and fonts."""
    is_png, (ink, paper) = image_format(path) == "png", THEMES[theme]
    with styled():
        for figure in figures:
            _make_encodable(figure)
            figure.draw_without_rendering()  # ticks get their labels
            _recolour(figure, ink)
            if is_png:
                choose_fonts(figure)
        boxes = list(map(_padded_box, figures))
        corners, (width, height) = _arrange(boxes)
        parts = list(zip(figures, boxes, corners, strict=True))
        if is_png:
            sheet = Image.new("RGB", (width * _PNG_SCALE, height * _PNG_SCALE), paper)
            for figure, box, (x, y) in parts:
                image = _png(figure, box)
                sheet.paste(image, (x * _PNG_SCALE, y * _PNG_SCALE), image)
            sheet.save(buffer := io.BytesIO(), "png")
            return write_whole(path, buffer.getvalue())
        drawings = (
            f'<svg x="{x}" y="{y}"{_svg(figure, box).removeprefix("<svg")}'
            for figure, box, (x, y) in parts
        )
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" stroke-linejoin="round">\n'
            f'<rect width="{width}" height="{height}" fill="{paper}"/>\n{"".join(drawings)}</svg>'
        )
        return write_whole(path, svg.encode())


def image_format(path: Path) -> str:
    if (suffix := path.suffix.lower().removeprefix(".")) not in IMAGE_FORMATS:
        raise SeglabError("panel.not_an_image", path=str(path))
    return suffix


def _padded_box(figure: Figure) -> Bbox:
    """The figure with a margin, in pixels. It is larger only if something is drawn past that."""
    drawn = figure.get_tightbbox().transformed(figure.dpi_scale_trans).padded(2)
    return Bbox(Bbox.union([figure.bbox.padded(_MARGIN), drawn]).get_points().round())


def _arrange(boxes: Sequence[Bbox]) -> tuple[list[tuple[int, int]], tuple[int, int]]:
    """Fills rows from the left. Returns each box's top left corner, and the size of them all."""
    corners = []
    x = y = width = height = 0
    for box in boxes:
        if x and x + box.width > 1.15 * FULL_WIDTH:
            x, y = 0, height - 2 * _MARGIN + 8  # rows share their margins
        corners.append((x, y))
        x += int(box.width)
        width, height = max(width, x), max(height, y + int(box.height))
    return corners, (width, height)


def _recolour(figure: Figure, ink: str) -> None:
    for artist in figure.findobj():
        if isinstance(artist, Text | Line2D) and same_color(artist.get_color(), INK):
            artist.set_color(ink)
        if isinstance(artist, Collection):
            for part in ("facecolor", "edgecolor"):
                if INK in map(to_hex, getattr(artist, f"get_{part}")()):
                    artist.set(**{part: ink})


def _make_encodable(figure: Figure) -> None:
    for text in figure.findobj(Text):
        text.set_text(_NOT_IN_XML.sub("\ufffd", encodable(text.get_text())))


def _svg(figure: Figure, box: Bbox | None = None) -> str:
    """One `<svg>` element with no stylesheet, and with IDs that no other chart has."""
    buffer = io.StringIO()
    with styled():
        _make_encodable(figure)
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        inches = box.transformed(figure.dpi_scale_trans.inverted()) if box else None
        figure.savefig(buffer, format="svg", transparent=True, metadata=blank, bbox_inches=inches)
    # Comments repeat the labels, unescaped.
    unwanted = r"^.*?(?=<svg )|<style.*?</style>|<!--.*?-->"
    svg = re.sub(unwanted, "", buffer.getvalue(), flags=re.DOTALL).replace('pt"', '"', 2)
    prefix = f"sl{hashlib.sha256(svg.encode()).hexdigest()[:8]}"

    def adapt(element: re.Match[str]) -> str:
        if element[0].startswith("<g id="):
            return re.sub(r' id="[^"]*"', "", element[0])
        named = re.sub(r'( id="|url\(#|href="#)', rf"\1{prefix}", element[0])
        return named.replace(f"'{LATIN_FONT}'", _BROWSER_FONTS)

    return _ELEMENT.sub(adapt, svg)


def _png(figure: Figure, box: Bbox) -> Image.Image:
    buffer, inches = io.BytesIO(), box.transformed(figure.dpi_scale_trans.inverted())
    figure.savefig(buffer, dpi=figure.dpi * _PNG_SCALE, transparent=True, bbox_inches=inches)
    return Image.open(buffer)
