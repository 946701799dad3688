"""Figures and text as people read them, and tables for a terminal."""

from collections.abc import Collection, Iterable, Sequence
from unicodedata import category, east_asian_width

from seglab.simulation.estimate import rounded, two_figures
from seglab.text.pairs import BETWEEN, Pair
from seglab.wording import Message

MISSING = "—"
# Unicode's own abbreviations, and IDSP for the ideographic space.
MARKS = {
    "\t": "TAB",
    "\n": "LF",
    "\r": "CR",
    "\xa0": "NBSP",
    "\u3000": "IDSP",
    "\u200b": "ZWSP",
    "\u200c": "ZWNJ",
    "\u200d": "ZWJ",
    "\ufeff": "BOM",
}
ONE_PASS_NOISE = 0.05  # either way, standing in for the spread that a single pass lacks


def seconds(value: float, lang: str) -> str:
    """A measured time, with its unit.

    >>> [seconds(value, "en") for value in (0.0042, 0.42, 4.157, 41.57, 4157)]
    ['4.2 ms', '0.42 s', '4.16 s', '41.6 s', '4,157 s']
    """
    return duration(value).text(lang)


def duration(value: float) -> Message:
    """A measured time, from seconds."""
    if value < 0.1:
        decimals = 1 if value < 0.01 else 0
        return Message("panel.milliseconds", count=f"{value * 1000:.{decimals}f}")
    return Message("common.seconds", count=three_figures(value))


def three_figures(value: float) -> str:
    """A number to about three significant figures.

    >>> three_figures(0.456), three_figures(45.67), three_figures(4567.8)
    ('0.46', '45.7', '4,568')
    """
    if value < 10:
        return f"{value:.2f}"
    if value < 100:
        return f"{value:.1f}"
    return f"{value:,.0f}"


def ratio(value: float | None) -> str:
    """A ratio of measured figures.

    >>> ratio(0.456), ratio(4.56), ratio(45.6)
    ('0.46×', '4.6×', '46×')
    """
    if value is None:
        return MISSING
    if value < 2:
        return f"{value:.2f}×"
    if value < 20:
        return f"{value:.1f}×"
    return f"{value:.0f}×"


def rough_ratio(value: float | None) -> str:
    """A ratio of estimates.

    >>> rough_ratio(1.234), rough_ratio(15.6)
    ('1.2×', '16×')
    """
    return MISSING if value is None else f"{two_figures(value)}×"


def about_times(value: float) -> Message:
    """Such as "about 4.5×"."""
    return Message("clock.about", time=rough_ratio(value))


def rough_count(value: int) -> str:
    """An estimated count.

    >>> rough_count(8), rough_count(7249)
    ('8', '7,200')
    """
    return f"{rounded(value):,.0f}"


def shorten(text: object, most: int) -> str:
    text = str(text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def printable(text: str) -> str:
    r"""Marks each character that a page would hide or a terminal obey.

    One that this Python has not heard of, such as a new emoji, is left for the font to draw.

    >>> print(printable("a\n\x1b\u200d b\U0001fa77"))
    a⟨LF⟩⟨U+001B⟩⟨ZWJ⟩ b🩷
    """

    def mark(character: str) -> str:
        if character.isprintable() or category(character) == "Cn":
            return character
        return f"⟨{MARKS.get(character, f'U+{ord(character):04X}')}⟩"

    return "".join(map(mark, text))


def legible(word: str, most: int) -> str:
    if isinstance(word, Pair):  # or a long query would hide every passage
        return BETWEEN.join(legible(text, most) for text in word.texts)
    return shorten(printable(word[: most + 1]), most)


def percent(share: float) -> str:
    """A share as a percentage, which is never rounded to 0% or 100%.

    >>> percent(0.0001), percent(0.25), percent(0.9999), percent(1)
    ('<0.1%', '25.0%', '>99.9%', '100.0%')
    """
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}"


def too_close(one: Sequence[float], other: Sequence[float], *, hiccups: int = 0) -> bool:
    """Whether two sets of times overlap, leaving out the slowest `hiccups` of each.

    >>> too_close([1, 3], [2, 5]), too_close([1, 2], [3, 4]), too_close([1], [1.08])
    (True, False, True)
    """

    def spread(times: Sequence[float]) -> tuple[float, float]:
        kept = sorted(times)[: max(1, len(times) - hiccups)]
        noise = ONE_PASS_NOISE if len(times) == 1 else 0
        return kept[0] * (1 - noise), kept[-1] * (1 + noise)

    (low, high), (other_low, other_high) = spread(one), spread(other)
    return low <= other_high and other_low <= high


def text_table(
    head: Sequence[str], rows: Iterable[Sequence[str]], *, numeric: Collection[int] = ()
) -> str:
    """Like `html.table`, for a terminal, where a Chinese character is two columns wide.

    >>> print(text_table(["詞", "count"], [["word", "7"]], numeric=[1]))
    詞    count
    word      7
    """
    lines = [head, *rows]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

    def padded(position: int, cell: str) -> str:
        gap = " " * (widths[position] - _width(cell))
        return gap + cell if position in numeric else cell + gap

    return "\n".join(
        "  ".join(padded(*each) for each in enumerate(line)).rstrip() for line in lines
    )


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
