"""A DataFrame's words, their counts, and a forecast of how long that takes."""

import random
import time
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar, cast

import pandas as pd

from seglab.engine.rules import Rules
from seglab.engine.userdict import UserDict, load_dictionary
from seglab.errors import warn
from seglab.job.cells import AddedColumns, Cell, CellSegmenter, TaggedWords, cells_in, characters_in
from seglab.job.lazy_frames import is_lazy
from seglab.job.segmenting_on_dask import segment_lazily
from seglab.progress import Progress, Steps, finish_with_bar
from seglab.sizes import parse_memory_limit
from seglab.text.columns import as_table, text_column
from seglab.text.filters import NOTHING_KEPT, WordFilter
from seglab.wording import Message

Frame = TypeVar("Frame")

_FIRST_SAMPLE = 2_000  # characters
_ENOUGH_SECONDS = 0.4


def segment(
    df: Frame,
    column: Hashable | None = None,
    *,
    pos: bool = False,
    clean: bool = False,
    wrapped: bool = False,
    draft: bool = False,
    userdict: UserDict = None,
    match: str = "gentle",
    stop_words: Iterable[str] | None = None,
    punctuation: bool = True,
    tags: str | Iterable[str] | None = None,
    device: str = "auto",
    memory_limit: int | str | None = None,
) -> Frame:
    """A copy of a pandas or Dask DataFrame with a "words" column. Dask stays lazy.

    A polars or Arrow table comes back as pandas.

    >>> segment(pd.DataFrame({"text": ["今天天氣很好。", None]}))["words"].tolist()
    [['今天', '天氣', '很', '好', '。'], []]

    Args:
        column: The text column. It may be left out where one is plainly the text. A dotted name,
            such as "messages.text", reaches inside nested cells.
        pos: Also add a "pos" column, with each word's part of speech.
        clean, wrapped, draft, userdict, match: As for `Segmenter`.
        stop_words: Words to leave out.
        punctuation: False leaves out the words made only of it.
        tags: Keep only these tags, such as "V*", or "Na Nb Nc PER LOC ORG NER" for nouns.
        device: "auto", "cpu", "cuda", "cuda:1" or "mps".
        memory_limit: The most memory for the engine to work in, such as "512 MiB".
    """
    keep = WordFilter.of(() if stop_words is None else stop_words, tags, punctuation=punctuation)
    segmenter = CellSegmenter(
        pos=pos,
        draft=bool(draft),
        rules=Rules(load_dictionary(userdict, match=match), match, clean, bool(wrapped)),
        keep=None if keep == WordFilter() else keep,
        device=device,
        memory_limit=None if memory_limit is None else parse_memory_limit(memory_limit),
    )
    lazy = is_lazy(df)
    table: Any = df if lazy else as_table(df)
    added = AddedColumns.beside(table.columns, pos=pos)
    for note in added.notes():
        warnings.warn(str(note), stacklevel=2)
    if lazy:
        return cast(Frame, segment_lazily(df, column, segmenter, added))
    cuts = finish_with_bar(cut_each_once(cells_in(text_column(table, column)), segmenter))
    if segmenter.keep and cuts and not any(cut.words for cut in cuts):
        warn([NOTHING_KEPT])
    return cast(Frame, added.add_to(table, cuts))


def counts(
    df: Any, column: Hashable | None = None, *, clean: bool = True, **options: Any
) -> pd.DataFrame:
    """Each `word`, its `count` and how many `rows` have it, commonest first.

    It takes the options of `segment`, but cleans the words unless `clean` is False. With `pos`, a
    word is counted apart for each tag.

    >>> counts(pd.DataFrame({"text": ["好，好", "好"]}), punctuation=False).values.tolist()
    [['好', 3, 2]]
    """
    names = ["word", "pos"] if options.get("pos") else ["word"]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The table already has")  # no column is added here
        added = segment(df, column, clean=clean, **options).iloc[:, -len(names) :]
    times, rows = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    # Counted apart from its number, a sign is only punctuation.
    keep = WordFilter(punctuation=options.get("punctuation", True))
    for words, *tags in added.itertuples(index=False):
        keys = zip(map(str.strip, words), *tags, strict=True)
        found = [key for key in keys if keep.keeps(key[0])]
        times.update(found)
        rows.update(set(found))
    table = [(*key, count, rows[key]) for key, count in times.most_common()]
    return pd.DataFrame(table, columns=[*names, "count", "rows"])


def cut_each_once(cells: list[Cell], segmenter: CellSegmenter) -> Steps[list[TaggedWords]]:
    distinct = list(dict.fromkeys(cells))
    total = characters_in(distinct)
    cuts: dict[Cell, TaggedWords] = {}
    done, start = 0, time.monotonic()
    for batch in segmenter.batches(distinct):
        cuts |= batch.finished
        done += batch.characters
        stage = Message("job.segmenting_texts", done=len(cuts), total=len(distinct))
        yield Progress(stage, done, total, time.monotonic() - start)
    return [cuts[cell] for cell in cells]


def forecast_seconds(
    cells: list[Cell], segmenter: CellSegmenter, clock: Callable[[], float] = time.perf_counter
) -> Steps[float]:
    """Forecast the job's time from a sample, grown until it is long enough to keep a GPU busy."""
    distinct = list(dict.fromkeys(cells))
    total = characters_in(distinct)
    random.Random(0).shuffle(distinct)
    segmenter.cut(list(_sample(distinct, 100)))  # warms up
    size = _FIRST_SAMPLE
    while True:
        yield Progress(Message("job.forecasting"))
        start = clock()
        segmenter.cut(list(_sample(distinct, size)))
        seconds = clock() - start
        if seconds >= _ENOUGH_SECONDS or size >= total:
            return seconds * max(1, total / size)
        size *= 4


def _sample(cells: list[Cell], characters: int) -> Iterator[Cell]:
    for text in (text for cell in cells for text in cell):
        yield (text[:characters],)
        characters -= len(text)
        if characters <= 0:
            return
