"""Figures as people read them."""

from seglab.wording import say

MISSING = "—"


def seconds(value: float, lang: str) -> str:
    """
    >>> [seconds(value, "en") for value in (0.0042, 0.42, 4.157, 41.57, 4157)]
    ['4.2 ms', '0.42 s', '4.16 s', '41.6 s', '4,157 s']
    """
    if value < 0.1:
        return say("panel.milliseconds", lang, count=f"{value * 1000:.{1 if value < 0.01 else 0}f}")
    digits = 2 if value < 10 else 1 if value < 100 else 0
    return say("common.seconds", lang, count=f"{value:,.{digits}f}")


def ratio(value: float | None) -> str:
    """
    >>> ratio(0.456), ratio(4.56), ratio(45.6)
    ('0.46×', '4.6×', '46×')
    """
    return MISSING if value is None else f"{value:.{2 if value < 2 else 1 if value < 20 else 0}f}×"


def shorten(text: object, most: int) -> str:
    text = str(text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def percent(share: float) -> str:
    """Never rounded to all or to nothing.

    >>> percent(0.0001), percent(0.25), percent(0.9999), percent(1)
    ('<0.1%', '25.0%', '>99.9%', '100.0%')
    """
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"
