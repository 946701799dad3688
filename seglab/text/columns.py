"""Reading the texts in a cell, and finding the column that holds a table's text."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from seglab.errors import SeglabError, warn
from seglab.text.characters import CHINESE
from seglab.text.false_text import GARBLED, SAVED_LIST, doubts, require_true_text
from seglab.wording import Message, some_of

_ROWS_TO_JUDGE = 400  # at most
_MOST_NAMED = 20
_MOST_NESTED = 200  # paths into one column
_PLAIN_LEAD = 2  # times the runner-up's weight
_LONGEST_NAME = 4  # Chinese characters. A column whose cells average more can be prose
_FEW_OPTIONS = 7  # as on a form's scale
_USES_OF_AN_OPTION = 5  # on average, where there are more than a few
_LONGEST_OPTION = 30  # characters
_FEWEST_SENTENCES = 3
_PAUSE = re.compile("[，。]|[\u3400-\u9fff],")


def texts_of(cell: Any) -> list[str]:
    """The texts in one cell: none if it is missing, several if it is already split.

    >>> texts_of(None), texts_of(2024.0), texts_of(["甲", None, "乙"])
    ([], ['2024'], ['甲', '乙'])
    """
    if isinstance(cell, str):
        return [cell]
    if isinstance(cell, bytes):
        try:
            return [cell.decode()]
        except UnicodeDecodeError:
            raise SeglabError("data.bytes_not_utf8") from None
    if isinstance(cell, list | tuple | pd.Series) or (isinstance(cell, np.ndarray) and cell.ndim):
        return [text for item in cell for text in texts_of(item)]
    if isinstance(cell, Iterable):
        raise SeglabError("data.not_text", kind=type(cell).__name__)
    if pd.isna(cell):
        return []
    # One missing value makes pandas store a column of whole numbers as floats.
    if isinstance(cell, Real) and str(cell).endswith(".0"):
        return [str(cell)[:-2]]
    return [str(cell)]


def cells_of(texts: Any) -> list[Any]:
    """Any collection of cells as a list. A lone text counts as one cell, not as characters."""
    texts = _as_pandas(texts)
    if isinstance(texts, pd.DataFrame | Mapping):
        raise SeglabError("data.not_a_list", kind=type(texts).__name__)
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        return [texts]
    return list(texts)


def as_table(df: Any) -> pd.DataFrame:
    """A pandas DataFrame as it is, and a polars or Arrow table as one."""
    table = _as_pandas(df)
    if not isinstance(table, pd.DataFrame):
        raise SeglabError("data.not_a_table", kind=type(df).__name__)
    if table.columns.empty:
        raise SeglabError("data.no_columns")
    return table


def _as_pandas(value: Any) -> Any:
    is_arrow = type(value).__module__.startswith(("polars", "pyarrow"))
    if is_arrow and hasattr(value, "to_pandas"):
        return value.to_pandas(integer_object_nulls=True)  # or a long ID would become a float
    return value


def text_column(df: Any, column: Hashable | None) -> "pd.Series[Any]":
    """Like `find_column`, but refuses a column that is not text, and warns if some is not."""
    cells = find_column(df, column)
    refuse_not_text(cells)
    warn(not_text(cells))
    return cells


def text_columns(df: Any, column: Hashable | None, pair: Hashable | None) -> "list[pd.Series[Any]]":
    """Like `find_columns`, with the refusals and the warnings of `text_column`."""
    found = find_columns(df, column, pair)
    for cells in found:
        refuse_not_text(cells)
        warn(not_text(cells))
    return found


def find_columns(df: Any, column: Hashable | None, pair: Hashable | None) -> "list[pd.Series[Any]]":
    """The text column and then, if `pair` names one, the column of each pair's second text."""
    if pair is None:
        return [find_column(df, column)]
    table = as_table(df)
    second = find_column(table, pair)
    its_place = positions_of(table, pair)
    others = [at for at in range(table.shape[1]) if at not in its_place]
    if column is None and others:
        column = choose_column([table.iloc[:, others]])
    first = find_column(table, column)
    if positions_of(first.to_frame(), second.name):
        raise SeglabError("pairs.same_column", column=pair)
    return [first, second]


def find_column(df: Any, column: Hashable | None) -> "pd.Series[Any]":
    """The named column or, with no name, the one that is plainly the text."""
    table = as_table(df)
    cells = column_of(table, choose_column([table]) if column is None else column)
    if len(table) and not positions_of(table, cells.name) and not any(map(len, cells)):
        raise no_such_column(table, column)
    return cells


def not_text(cells: "pd.Series[Any]") -> list[Message]:
    """Warnings of what in a sample of the column would give false words, such as HTML."""
    return doubts(cells.name, _sampled_texts(cells))


def refuse_not_text(cells: "pd.Series[Any]") -> None:
    """Raises if most of a sample of the column is garbled, or is lists saved as strings."""
    require_true_text(cells.name, _sampled_texts(cells))


def _sampled_texts(cells: "pd.Series[Any]") -> list[str]:
    return [text for cell in Sample.of([cells.to_frame()]).rows.iloc[:, 0] for text in _texts(cell)]


def column_of(df: pd.DataFrame, column: Hashable) -> "pd.Series[Any]":
    """A column by its name. A dotted name reaches into nested cells, and gives lists."""
    if not isinstance(column, Hashable):
        raise SeglabError("data.not_a_name", kind=type(column).__name__)
    if len(positions := positions_of(df, column)) > 1:
        raise SeglabError("data.repeated_column", column=column)
    if positions:
        return df.iloc[:, positions[0]]
    for position, (name, dtype) in enumerate(df.dtypes.items()):
        may_be_nested = not isinstance(dtype, pd.StringDtype)
        if may_be_nested and isinstance(column, str) and column.startswith(f"{name}."):
            found = (
                [value for path, value in _leaves(cell, str(name)) if path == column]
                for cell in df.iloc[:, position]
            )
            return pd.Series(list(found), df.index, object, column)
    raise no_such_column(df, column)


def positions_of(df: pd.DataFrame, column: Hashable) -> list[int]:
    """The positions of the columns of that name. `==` would fail on pd.NA, and miss NaN."""
    names = enumerate(df.columns)
    return [at for at, name in names if name in {column} or repr(name) == repr(column)]


def no_such_column(df: pd.DataFrame, column: Hashable) -> SeglabError:
    return SeglabError("data.no_such_column", column=column, choices=Guess.of([df]).choices)


def with_nested_columns(df: pd.DataFrame) -> pd.DataFrame:
    """The table with a column added for each dotted name that holds text."""
    added = [column_of(df, name) for name, weight in Guess.of([df]).nested.items() if weight]
    return pd.concat([df, *added], axis=1) if added else df


def choose_column(chunks: Iterable[pd.DataFrame]) -> Hashable:
    """The name of the column that is plainly the text."""
    guess = Guess.of(chunks)
    if not guess.is_plain:
        raise SeglabError("data.which_column", choices=guess.choices)
    return guess.names[guess.position]


@dataclass(frozen=True)
class Guess:
    """How much text each column has, Chinese counting most."""

    names: list[Hashable]
    weights: list[int]
    nested: dict[str, int]  # by dotted name
    order: list[int]  # likeliest first, by position among `names` and then `nested`
    is_plain: bool  # whether the column at `position` is the text beyond doubt

    @classmethod
    def of(cls, chunks: Iterable[pd.DataFrame]) -> "Guess":
        """Judges a sample of the table, which is the same however it is cut into chunks."""
        sample = Sample.of(chunks).rows
        names, own = list(sample), set(map(str, sample.columns))
        nested = defaultdict[str, list[Any]](list)
        for name, column in sample.items():
            if column.dtype != object:
                continue
            leaves = (leaf for cell in column for leaf in _leaves(cell, str(name)))
            for path, value in leaves:
                if path not in own and (path in nested or len(nested) < _MOST_NESTED):
                    nested[path].append(value)
        columns = [_Column(list(column)) for _, column in sample.items()]
        columns += map(_Column, nested.values())
        has_prose = any(each.is_prose for each in columns)
        weights = [
            0 if has_prose and (each.is_ticked or not each.characters) else each.weight
            for each in columns
        ]
        count = len(names)
        by_path = dict(zip(nested, weights[count:], strict=True))
        longest = max(columns[:count], key=lambda each: each.weight)
        best, *others = sorted(weights[:count], reverse=True)
        rivals = [*others, *filter(None, by_path.values())]
        has_lead = all(best > _PLAIN_LEAD * each for each in rivals)
        is_plain = has_lead and not any(map(longest.may_lose_to, columns))
        if is_plain:
            order = sorted(range(len(columns)), key=weights.__getitem__, reverse=True)
        else:
            order = sorted(range(len(columns)), key=lambda at: columns[at].rank, reverse=True)
        return cls(names, weights[:count], by_path, order, is_plain)

    @property
    def position(self) -> int:
        """The position of the likeliest text column, leaving nested ones aside."""
        return next(at for at in self.order if at < len(self.names))

    @property
    def choices(self) -> Message:
        """The columns' names for a message, likeliest first."""
        names = [*self.names, *self.nested]
        return some_of([repr(names[at]) for at in self.order], _MOST_NAMED)


class _Kind(IntEnum):
    """What a column holds, from the least like a text to the most."""

    NO_CHINESE = 0
    CHOICES = 1
    NAMES = 2
    PROSE = 3
    SENTENCES = 4


class _Column:
    """What the sampled cells of a column look like."""

    def __init__(self, cells: list[Any]) -> None:
        self.weight = sum(map(_weight, cells))
        self.by_row = ["".join(_texts(cell))[:2000] for cell in cells]
        self.texts = list(filter(None, self.by_row))
        self.distinct = set(self.texts)
        whole = "".join(self.distinct)
        self.characters = len(CHINESE.findall(whole)) + len(GARBLED.findall(whole))
        self.sentences = sum(1 for text in self.distinct if _PAUSE.search(text))

    @cached_property
    def is_ticked(self) -> bool:
        """Whether it is a form's tick boxes: several to a cell, from a few phrases that recur."""
        pieces = [piece.strip() for text in self.texts for piece in re.split("[;；,、┋|\n]", text)]
        recur = 2 * len(set(pieces)) <= len(pieces) > len(self.texts)
        return recur and not re.search("[。，！？!?]", "".join(self.distinct))

    @property
    def is_prose(self) -> bool:
        is_long = self.characters > _LONGEST_NAME * len(self.distinct)
        return is_long and len(self.distinct) >= min(2, len(self.by_row)) and not self.is_ticked

    @property
    def has_sentences(self) -> bool:
        """Whether its prose is punctuated, as names of products and addresses are not."""
        return self.is_prose and self.sentences >= max(_FEWEST_SENTENCES, len(self.distinct) / 4)

    @cached_property
    def may_be_choices(self) -> bool:
        """Whether it is ticked, or repeats a few short phrases, as a form's options do."""
        if self.is_ticked:
            return True
        most = _FEW_OPTIONS
        if not self.has_sentences:
            most = max(most, len(self.texts) // _USES_OF_AN_OPTION)
        are_short = all(len(text) <= _LONGEST_OPTION for text in self.distinct)
        return are_short and len(self.distinct) < len(self.texts) and len(self.distinct) <= most

    @property
    def kind(self) -> _Kind:
        if not self.characters:
            return _Kind.NO_CHINESE
        if self.has_sentences:
            return _Kind.SENTENCES
        if self.may_be_choices:
            return _Kind.CHOICES
        return _Kind.PROSE if self.is_prose else _Kind.NAMES

    @property
    def rank(self) -> tuple[_Kind, int]:
        """A sort key that is higher for the likelier text column.

        Among columns that repeat, free answers vary more than a form's options do.
        """
        if self.kind == _Kind.CHOICES:
            return self.kind, len(self.distinct)
        return self.kind, self.weight

    def may_lose_to(self, other: "_Column") -> bool:
        """Whether the other column may be the text, although this one is longer."""
        if other is self or not other.characters:
            return False
        if not self.characters:
            return other.is_prose
        if self.is_ticked and other.is_prose:
            return True
        if not self.is_prose and other.kind >= _Kind.PROSE:
            return True
        if other.has_sentences and 10 * self.sentences < len(self.distinct):
            return True
        # An option goes with different answers or with none, where a copied row does not.
        pairs = {pair for pair in zip(self.by_row, other.by_row, strict=False) if pair[0]}
        is_optional = len(other.texts) < len(self.texts)
        return self.may_be_choices and (is_optional or len(pairs) > len(self.distinct))


class Sample:
    """A fixed random sample of a table's rows, gathered a chunk at a time.

    It keeps the rows whose numbers hash lowest, since every nth row could follow a pattern.
    """

    rows: pd.DataFrame  # once a chunk is added. Even a table of no rows has one

    def __init__(self) -> None:
        self._hashes, self._seen = np.empty(0, np.uint64), 0

    @classmethod
    def of(cls, chunks: Iterable[pd.DataFrame]) -> "Sample":
        sample = cls()
        for chunk in chunks:
            sample.add(chunk)
        return sample

    def add(self, chunk: pd.DataFrame) -> None:
        """Takes in the table's next rows."""
        new = pd.util.hash_array(np.arange(self._seen, self._seen + len(chunk)))
        lowest = np.argsort(new)[:_ROWS_TO_JUDGE]
        rows = pd.concat([self.rows, chunk.iloc[lowest]]) if self._seen else chunk.iloc[lowest]
        hashes = np.concatenate([self._hashes, new[lowest]])
        lowest = np.argsort(hashes)[:_ROWS_TO_JUDGE]
        self.rows, self._hashes = rows.iloc[lowest], hashes[lowest]
        self._seen += len(chunk)


def _leaves(cell: Any, path: str) -> Iterator[tuple[str, Any]]:
    """The values inside a cell's lists and mappings, each with its dotted name."""
    if isinstance(cell, Mapping):
        for key, value in cell.items():
            yield from _leaves(value, f"{path}.{key}")
    elif isinstance(cell, list | tuple) or (isinstance(cell, np.ndarray) and cell.ndim):
        for item in cell:
            yield from _leaves(item, path)
    else:
        yield path, cell


def _texts(cell: Any) -> list[str]:
    try:
        return texts_of(cell)
    except SeglabError:  # it is reported if that column is used
        return []


def _weight(cell: Any) -> int:
    """Count a cell's letters, Chinese ones twenty times, so that a URL loses to a short review."""
    text = GARBLED.sub("字", "".join(_texts(cell))[:2000])  # so that it is refused, and not missed
    weight = sum(20 if character >= "\u3400" else 1 for character in text if character.isalpha())
    # Lists beside a column of whole texts are usually its sentences or its words.
    is_whole = isinstance(cell, str) and not SAVED_LIST.match(cell)
    return weight if is_whole else weight // (_PLAIN_LEAD + 1)
