"""One batch as three grids: padded words, IDs, and the words read back.

The grids are one table, so their columns line up, and it reads well with no stylesheet too.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from markupsafe import Markup

from seglab.errors import SeglabError
from seglab.views.formatting import legible, percent
from seglab.views.html import muted, tag
from seglab.vocab.field import Field
from seglab.wording import say

_MOST_ROWS = 6
_MOST_COLUMNS = 17
_GAP = -1  # in place of columns that are left out


def batch_grids(field: Field, rows: Sequence[Sequence[str]], lang: str) -> Markup:
    if not field.sequential or not any(rows):
        raise SeglabError("vocab.no_words")
    padded = field.pad(rows)
    tensor = field.numericalize(padded)
    if field.include_lengths:
        padded, tensor = padded[0], tensor[0]
    by_row = tensor if field.batch_first else tensor.T  # [B, T]
    ids = by_row[:_MOST_ROWS].tolist()
    read_back = [field.denumericalize(row) for row in ids]
    columns = _columns_to_show([[word == field.pad_token for word in row] for row in read_back])
    kinds = {
        field.init_token: "sl-vocab-mark",
        field.eos_token: "sl-vocab-mark",
        field.pad_token: "sl-vocab-pad",
        field.unk_token: "sl-vocab-unknown",
    }

    def cells(values: Sequence[object], words: Sequence[str]) -> Iterator[Markup]:
        for at in columns:
            if at == _GAP:
                yield tag("td", "⋯", cls="sl-vocab-gap")
                continue
            text = legible(str(values[at]), 12)
            shown = tag("b", text) if words[at] == field.unk_token else text
            title = None if text == str(values[at]) else values[at]
            yield tag("td", shown, cls=kinds.get(words[at]), title=title)

    def grid(name: str, detail: str, values: Sequence[Sequence[object]]) -> Markup:
        label = say(f"vocab_page.grid_{name}", lang), " ", tag("code", detail)
        head = tag("th", *label, rowspan=len(ids), scope="rowgroup")
        lines = (
            tag("tr", None if number else head, *cells(values[number], words))
            for number, words in enumerate(read_back)
        )
        return tag("tbody", *lines, data_grid=name)

    positions = (tag("th", None if at == _GAP else at) for at in columns)
    table = tag(
        "table",
        tag("thead", tag("tr", tag("th", say("vocab_page.position", lang)), *positions)),
        grid("padded", "pad()", padded),
        grid("ids", f"int64 {list(tensor.shape)}", ids),
        grid("read_back", "denumericalize()", read_back),
    )

    def count(token: str | None) -> int:
        return 0 if token is None else int((tensor == field.vocab[token]).sum())

    pads = count(field.pad_token)
    facts = [
        say("vocab_page.pads", lang, count=pads, share=percent(pads / tensor.numel())),
        say("vocab_page.unknowns", lang, count=count(field.unk_token)),
    ]
    if not field.batch_first:
        facts.append(say("vocab_page.transposed", lang))
    if _GAP in columns:
        facts.append(say("vocab_page.columns_left_out", lang))
    if len(rows) > len(ids):
        facts.append(say("vocab_page.first_rows", lang, shown=len(ids), rows=len(rows)))
    return tag("div", tag("div", table, cls="sl-vocab-grids", tabindex=0), muted(*facts))


def _columns_to_show(is_pad: list[list[bool]]) -> list[int]:
    """The columns to draw: the last, those where words meet pads, and the first that fit."""
    width = len(is_pad[0])
    shown = {0, width - 1}
    for row in is_pad:
        for left, right in pairwise(range(width)):
            if row[left] != row[right]:
                shown.update((left, right))
    for at in range(width):
        if width > _MOST_COLUMNS and len(_with_gaps(shown)) >= _MOST_COLUMNS:
            break
        shown.add(at)
    return _with_gaps(shown)


def _with_gaps(shown: set[int]) -> list[int]:
    """The columns in order, with `_GAP` wherever two or more are skipped.

    >>> _with_gaps({0, 2, 3, 9})
    [0, 1, 2, 3, -1, 9]
    """
    columns = [0]
    for before, at in pairwise(sorted(shown)):
        columns += range(before + 1, at + 1) if at - before <= 2 else [_GAP, at]
    return columns
