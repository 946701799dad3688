"""The parts that every page is built from. Whatever is not already `Markup` is escaped."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path

from markupsafe import Markup, escape

from seglab.runs.strategies import OWN, STRATEGIES
from seglab.text.characters import encodable

# MathJax 2 and 3 would otherwise turn a user's $a_b$ into a formula.
ROOT_CLASSES = ("seglab", "tex2jax_ignore", "mathjax_ignore")
_TONE_SIGNS = {"good": "✓", "warn": "△", "bad": "✕", "near": "≈"}


def tag(name: str, *children: object, cls: str | None = None, **attributes: object) -> Markup:
    """An element. A child that is None is left out, and so is an attribute.

    >>> print(tag("b", "<img>", cls="big", aria_label="a"))
    <b class="big" aria-label="a">&lt;img&gt;</b>
    """
    written = "".join(
        f' {key.replace("_", "-")}="{escape(value)}"'
        for key, value in {"class": cls, **attributes}.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{join(children)}</{name}>")


def join(parts: Iterable[object], separator: str = "") -> Markup:
    return escape(separator).join(escape(part) for part in parts if part is not None)


def muted(*parts: object) -> Markup:
    """A quiet line of short phrases."""
    return tag("div", join(parts, " · "), cls="sl-muted")


def signed(text: object, tone: str) -> Markup:
    """Text with its tone's sign, so that colour never speaks alone."""
    return tag("span", f"{_TONE_SIGNS[tone]}\u00a0", text, cls=f"sl-{tone}")


def note(text: object, tone: str | None = None) -> Markup:
    """A sentence that stands out: a finding or, with a tone, a verdict or an error."""
    sign = signed("", tone) if tone else None
    role = "alert" if tone == "bad" else None
    return tag("div", sign, text, cls=f"sl-note sl-note-{tone or 'plain'}", role=role)


def tile(label: object, value: object, *details: object, wide: bool = False) -> Markup:
    """One large figure. Its own style sets tiles in a row where the stylesheet has been lost."""
    return tag(
        "div",
        tag("div", label, cls="sl-tile-label"),
        tag("div", tag("b", value), cls="sl-tile-value"),
        muted(*details),
        cls="sl-tile sl-wide" if wide else "sl-tile",
        style="display:inline-block;vertical-align:top;padding:7px 12px",
    )


def tiles(*figures: Markup) -> Markup:
    return tag("div", *figures, cls="sl-tiles")


def stack(*parts: object) -> Markup:
    return tag("div", *parts, cls="sl-stack")


def folded(summary: object, *parts: object) -> Markup:
    """Parts that a click on the summary opens, with no kernel."""
    return tag("details", tag("summary", summary), *parts)


def side_by_side(*parts: object) -> Markup:
    """Equal columns, which stack on a narrow screen."""
    return tag("div", *(tag("div", part) for part in parts), cls="sl-columns")


def table(
    head: Sequence[object], rows: Iterable[Sequence[object]], *, numeric: Collection[int] = ()
) -> Markup:
    """`numeric` holds the positions of the columns to align right. One cell spans its row."""

    def line(cell_name: str, cells: Sequence[object]) -> Markup:
        if len(cells) == 1 < len(head):
            return tag("tr", tag(cell_name, cells[0], colspan=len(head)))
        return tag(
            "tr",
            *(
                tag(cell_name, cell, cls="sl-number" if position in numeric else None)
                for position, cell in enumerate(cells)
            ),
        )

    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div", tag("table", tag("thead", line("th", head)), body), cls="sl-table")


def chip(text: str, below: object = None, *, cls: str = "", title: object = None) -> Markup:
    """One word or token. Spaces are drawn, because a word can be one."""
    label = None if below is None else tag("small", below)
    return tag("span", text.replace(" ", "␣"), label, cls=f"sl-chip {cls}".strip(), title=title)


def chips(parts: Iterable[object]) -> Markup:
    """Chips with spaces between, which keep them apart where the stylesheet is lost."""
    return tag("div", join(parts, " "), cls="sl-chips")


def code_block(code: str) -> Markup:
    return tag("pre", code, cls="sl-code", tabindex=0)


def stylesheet() -> Markup:
    dots = (
        f".seglab .sl-strategy-{each.name}::before {{ background: {each.colour}; }}\n"
        for each in (*STRATEGIES.values(), OWN)
    )
    return tag("style", Markup(_css_files() + "".join(dots)))


@cache
def _css_files() -> str:
    files = sorted(Path(__file__).parent.rglob("*.css"), key=lambda path: (len(path.parts), path))
    return "".join(file.read_text(encoding="utf-8") for file in files)


def static(*children: object, lang: str) -> Markup:
    """A styled block that needs no widgets, so it survives in a saved notebook."""
    block = tag(
        "div", stylesheet(), *children, cls=" ".join([*ROOT_CLASSES, "sl-static"]), lang=lang
    )
    return Markup(encodable(block))
