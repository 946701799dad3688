"""Reading the texts in a cell, and finding the column that holds a table's text."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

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

_Kind = Literal["no Chinese", "choices", "names", "prose"]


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


def find_column(df: Any, column: Hashable | None) -> "pd.Series[Any]":
    """The named column or, with no name, the one that is plainly the text."""
    table = as_table(df)
    cells = column_of(table, choose_column([table]) if column is None else column)
    if len(table) and not positions_of(table, cells.name) and not any(map(len, cells)):
        raise no_such_column(table, column)
    return cells


def not_text(cells: "pd.Series[Any]") -> list[Message]:
    """What a sample of a column holds that would give false words, such as HTML."""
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
    """The columns of that name. `==` would fail on pd.NA, and miss NaN."""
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
    is_longest_in_doubt: bool  # as another column reads more like a text

    @classmethod
    def of(cls, chunks: Iterable[pd.DataFrame]) -> "Guess":
        """Judges the same rows of a table, however it is cut into chunks."""
        sample = Sample.of(chunks).rows
        names, own = list(sample), set(map(str, sample.columns))
        nested = defaultdict[str, list[Any]](list)
        for name, column in sample.items():
            leaves = (leaf for cell in column for leaf in _leaves(cell, str(name)))
            for path, value in leaves if column.dtype == object else ():
                if path not in own and (path in nested or len(nested) < _MOST_NESTED):
                    nested[path].append(value)
        columns = [*(list(column) for _, column in sample.items()), *nested.values()]
        raw, kinds = [sum(map(_weight, each)) for each in columns], list(map(_kind, columns))
        weights = [
            0 if kind in ("no Chinese", "choices") and "prose" in kinds else weight
            for weight, kind in zip(raw, kinds, strict=True)
        ]
        count = len(names)
        longest = int(np.argmax(raw[:count]))
        in_doubt = _reads_less_like_text(kinds[longest], kinds)
        if in_doubt:
            weights[longest] = 0
        by_path = dict(zip(nested, weights[count:], strict=True))
        return cls(names, weights[:count], by_path, in_doubt)

    @property
    def position(self) -> int:
        return int(np.argmax(self.weights))

    @property
    def is_plain(self) -> bool:
        """Whether the column at `position` is the text beyond doubt."""
        best, *others = sorted(self.weights, reverse=True)
        rivals = [*others, *filter(None, self.nested.values())]
        return not self.is_longest_in_doubt and all(best > _PLAIN_LEAD * each for each in rivals)

    @property
    def choices(self) -> Message:
        """The likeliest names first."""
        weighed = [*zip(self.names, self.weights, strict=True), *self.nested.items()]
        ranked = sorted(weighed, key=lambda each: -each[1])
        return some_of([repr(name) for name, _ in ranked], _MOST_NAMED)


class Sample:
    """The rows whose numbers have the lowest hashes, as a stride can fall in step with the data."""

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


def _kind(cells: list[Any]) -> _Kind:
    texts = [text for cell in cells if (text := "".join(_texts(cell))[:2000])]
    distinct = set(texts)
    whole = "".join(distinct)
    if not (characters := len(CHINESE.findall(whole)) + len(GARBLED.findall(whole))):
        return "no Chinese"
    if _are_choices(texts):
        return "choices"
    is_long = characters > _LONGEST_NAME * len(distinct)
    return "prose" if is_long and len(distinct) >= min(2, len(cells)) else "names"


def _are_choices(texts: list[str]) -> bool:
    """Whether they come from a few phrases, as a form's do: one to a cell, or several ticked."""
    # Free answers repeat too, but only the short ones, such as 沒有.
    judged = [text for text in texts if len(text) > _LONGEST_NAME] or texts
    if 3 * len(set(judged)) <= 2 * len(judged):
        return True
    pieces = [piece.strip() for text in texts for piece in re.split("[;；,、┋|\n]", text)]
    recur = 2 * len(set(pieces)) <= len(pieces) > len(texts)
    return recur and not re.search("[。，！？!?]", "".join(texts))


def _reads_less_like_text(kind: _Kind, others: list[_Kind]) -> bool:
    if "prose" in others:
        return kind != "prose"
    return kind == "choices" and "names" in others


def _weight(cell: Any) -> int:
    """Count a cell's letters, Chinese ones twenty times, so that a URL loses to a short review."""
    text = GARBLED.sub("字", "".join(_texts(cell))[:2000])  # so that it is refused, and not missed
    weight = sum(20 if character >= "\u3400" else 1 for character in text if character.isalpha())
    # Lists beside a column of whole texts are usually its sentences or its words.
    is_whole = isinstance(cell, str) and not SAVED_LIST.match(cell)
    return weight if is_whole else weight // (_PLAIN_LEAD + 1)
