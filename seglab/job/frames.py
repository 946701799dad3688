"""A DataFrame, with its words added."""

import sys
import time
import warnings
from collections.abc import Hashable
from typing import Any, TypeVar

from seglab.engine.dictionary_file import UserDict, load_dictionary
from seglab.job.added_columns import AddedColumns
from seglab.job.cutter import Cell, Cut, Cutter, cells_in, characters_in
from seglab.progress import Progress, Steps
from seglab.progress_bar import finish_with_bar
from seglab.sizes import parse_memory_limit
from seglab.text.columns import require_table, text_column
from seglab.wording import Message

Frame = TypeVar("Frame")


def segment(
    df: Frame,
    column: Hashable | None = None,
    *,
    pos: bool = False,
    clean: bool = False,
    userdict: UserDict = None,
    device: str = "auto",
    memory_limit: int | str | None = None,
) -> Frame:
    """A copy of a pandas or Dask DataFrame with a "words" column. Dask stays lazy.

    >>> import pandas as pd
    >>> segment(pd.DataFrame({"text": ["今天天氣很好。", None]}))["words"].tolist()
    [['今天', '天氣', '很', '好', '。'], []]

    Args:
        column: The text column. It may be left out where one is plainly the text.
        pos: Also add a "pos" column, with each word's part of speech.
        clean: Split at emoji and at whitespace beside Chinese first, and drop blank words.
        userdict: The path of a user dictionary, one `word frequency tag` a line.
        device: "auto", "cpu", "cuda", "cuda:1" or "mps".
        memory_limit: The most memory for the engine to work in, such as "512 MiB".
    """
    cutter = Cutter(
        pos=pos,
        clean=clean,
        dictionary=load_dictionary(userdict),
        device=device,
        memory_limit=None if memory_limit is None else parse_memory_limit(memory_limit),
    )
    table: Any = df
    dask = sys.modules.get("dask.dataframe")
    lazy = dask is not None and isinstance(df, dask.DataFrame)
    if not lazy:
        require_table(df)
    added = AddedColumns.beside(table.columns, pos=pos)
    for note in added.notes():
        warnings.warn(str(note), stacklevel=2)
    result: Any
    if lazy:
        from seglab.job.cluster import segment_lazily

        result = segment_lazily(df, column, cutter, added)
    else:
        cells = cells_in(text_column(table, column))
        result = added.add_to(table, finish_with_bar(cut_each_once(cells, cutter)))
    return result  # type: ignore[no-any-return]


def cut_each_once(cells: list[Cell], cutter: Cutter) -> Steps[list[Cut]]:
    distinct = list(dict.fromkeys(cells))
    total = characters_in(distinct)
    cuts: dict[Cell, Cut] = {}
    done, start = 0, time.monotonic()
    for batch in cutter.batches(distinct):
        cuts |= batch.finished
        done += batch.characters
        stage = Message("job.segmenting_texts", done=len(cuts), total=len(distinct))
        yield Progress(stage, done, total, time.monotonic() - start)
    return [cuts[cell] for cell in cells]
