"""The loaded table: its counts, its health and its first rows."""

from collections.abc import Sequence
from pathlib import PurePath

import pandas as pd
from markupsafe import Markup

from seglab.files.origin import Origin
from seglab.models.base import BaseModel
from seglab.text.rows import Rows
from seglab.views.formatting import shorten
from seglab.views.html import join, muted, signed, table, tag
from seglab.wording import Message, in_a_row, say

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 5, 8


def counts(rows: Rows, total: int, lang: str, *, used: int | None = None) -> str:
    """Such as "the first 30 of 100 rows · 70 sentences · 9,800 characters"."""
    used = used or len(rows)
    part = Message("panel.some_rows" if used < total else "common.rows", rows=used, total=total)
    if pairs := rows.pairs:
        part = in_a_row(part, Message("pairs.count", pairs=len(pairs)))
    return say(
        f"panel.counts_in_{rows.unit}",
        lang,
        used=part,
        sentences=len(rows.sentences),
        tokens=int(rows.model_lengths.sum()),
        characters=rows.characters,
    )


def source_name(origin: Origin, lang: str) -> str:
    if origin.sample:
        return say("panel.model_written", lang)
    return PurePath(origin.path).name if origin.path else origin.variable or ""


def counts_line(
    origin: Origin,
    rows: Rows,
    total: int,
    detected: Sequence[Message],
    model: BaseModel,
    lang: str,
) -> Markup:
    name = tag("b", shorten(source_name(origin, lang), 60))
    first = muted(name, *(each.text(lang) for each in detected), counts(rows, total, lang))
    found = " · ".join(each.text(lang) for each in model.concerns(rows))
    healthy = say(model.wording("panel.healthy"), lang)
    second = join([signed("", "warn"), found]) if found else signed(healthy, "good")
    return join([first, muted(second)])


def first_rows_warning(scope: Message | None, lang: str) -> Markup | None:
    """For a result that comes from only the first rows."""
    return join([signed("", "warn"), scope.text(lang)]) if scope else None


def preview(df: pd.DataFrame, *text_positions: int) -> Markup:
    positions = sorted({*range(min(_PREVIEW_COLUMNS, df.shape[1])), *text_positions})
    first = df.iloc[:_PREVIEW_ROWS, positions]
    text_width = 110 // len(text_positions)
    widths = [text_width if position in text_positions else 24 for position in positions]
    rows = (
        [shorten(label, 24), *map(shorten, cells, widths)]
        for label, *cells in first.itertuples(name=None)
    )
    return table(["", *(shorten(name, 24) for name in first.columns)], rows)
