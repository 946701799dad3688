"""Examples, already split into words, with the fields that turn them into tensors."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import pandas as pd
import torch.utils.data

from seglab.errors import SeglabError, whole_number
from seglab.files.reading.parallel import Encodings, read_parallel
from seglab.files.source import find_source
from seglab.text.columns import as_table, find_column, text_column
from seglab.vocab.buckets import random_split
from seglab.vocab.field import Device, Field
from seglab.vocab.legacy import ANY, torchtext_options

__all__ = ["Dataset", "TranslationDataset"]

NamedFields = Mapping[str, Field | None] | Iterable[tuple[str, Field | None]]  # None skips it
Filter = Callable[["Example"], object] | None


class Example(SimpleNamespace):
    """One row: an attribute of words for each field, such as `example.src`."""


class Batch(SimpleNamespace):
    """An attribute of IDs for each field, such as `batch.src`, and `batch_size`."""

    def __len__(self) -> int:
        return int(self.batch_size)


class Dataset(torch.utils.data.Dataset[Example]):
    """Examples and their fields. `dataset.text` lists the words of the field named "text"."""

    def __init__(
        self, examples: Iterable[Example], fields: NamedFields, *, filter_pred: Filter = None
    ) -> None:
        self.examples = list(filter(filter_pred, examples) if filter_pred else examples)
        self.fields = _in_use(fields)

    @staticmethod
    def from_dataframe(
        df: pd.DataFrame, fields: NamedFields, *, filter_pred: Filter = None
    ) -> "Dataset":
        """One example a row, with a field for each named column: `{"text": TEXT}`.

        A cell is a text or a list of words. A missing one has no words.
        """
        named = _in_use(fields)
        table = as_table(df)
        columns = [_column_for(field, table, name) for name, field in named.items()]
        return Dataset(_examples(named, columns), named, filter_pred=filter_pred)

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, index: int) -> Example:
        return self.examples[index]

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    def __getattr__(self, name: str) -> list[Any]:
        if name not in vars(self).get("fields", ()):  # unpickling asks before there are fields
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self.column(name)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,}: {', '.join(self.fields)}>"

    def column(self, name: str) -> list[Any]:
        """Every example's words for one field."""
        return [getattr(example, name) for example in self.examples]

    def rows_for(self, field: Field) -> list[Any]:
        """The words of every column that uses this field."""
        names = [name for name, each in self.fields.items() if each is field]
        if not names:
            raise SeglabError("vocab.field_not_in_dataset", names=", ".join(self.fields))
        return [row for name in names for row in self.column(name)]

    def sort_key(self, example: Example) -> Any:
        """What `BucketIterator` sorts by: the lengths, first field first."""
        fields = self.fields.items()
        return [len(getattr(example, name)) for name, field in fields if field.sequential]

    @torchtext_options(random_state=None, stratified=False, strata_field=ANY)
    def split(self, split_ratio: float = 0.7, *, seed: int = 0) -> tuple[Self, Self]:
        """A random `split_ratio` of the examples, and the rest, each in its original order."""
        if not isinstance(split_ratio, Real) or not 0 < split_ratio < 1:
            raise SeglabError("vocab.bad_split_ratio", value=split_ratio)
        first, rest = random_split(len(self), split_ratio, whole_number("seed", seed, least=0))
        return self._subset(first), self._subset(rest)

    def collate(self, examples: Sequence[Example], device: Device = None) -> Batch:
        """Examples as tensors. It serves as a `DataLoader`'s `collate_fn`."""
        tensors = {
            name: field.process([getattr(example, name) for example in examples], device)
            for name, field in self.fields.items()
        }
        return Batch(batch_size=len(examples), **tensors)

    def _subset(self, positions: list[int]) -> Self:
        subset = copy.copy(self)
        subset.examples, subset.fields = [self.examples[at] for at in positions], dict(self.fields)
        return subset


class TranslationDataset(Dataset):
    """The line-aligned files `path + exts[0]` and `path + exts[1]`.

    Args:
        fields: Two fields, which get the names "src" and "trg", or two (name, field) pairs.
        encoding: For both files, or one for each. By default it is detected, as by `seglab.load`.
        filter_pred: Keeps the examples for which it is true.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        exts: Sequence[str],
        fields: Sequence[Any],
        *,
        encoding: Encodings = None,
        filter_pred: Filter = None,
    ) -> None:
        if isinstance(exts, str) or len(exts) != 2 or len(fields) != 2:
            raise SeglabError("vocab.not_two_sides")
        has_names = isinstance(fields, Mapping) or isinstance(fields[0], tuple | list)
        named = dict(fields if has_names else zip(("src", "trg"), fields, strict=True))
        if len(named) != 2:
            raise SeglabError("vocab.not_two_sides")
        source, target = (find_source(os.fspath(path) + ext) for ext in exts)
        sides = read_parallel(source, target, encoding)
        super().__init__(_examples(named, sides), named, filter_pred=filter_pred)

    @classmethod
    def splits(
        cls,
        exts: Sequence[str],
        fields: Sequence[Any],
        path: str | os.PathLike[str] = ".",
        *,
        train: str | None = "train",
        validation: str | None = "val",
        test: str | None = "test",
        **options: Any,
    ) -> tuple[Self, ...]:
        """A dataset for each pair of files in the folder `path`. `None` leaves one out."""
        names = [name for name in (train, validation, test) if name is not None]
        return tuple(cls(Path(path, name), exts, fields, **options) for name in names)

    def sort_key(self, example: Example) -> int:
        """Both lengths with their bits interleaved, so that neighbours are close in both."""
        source, target = (len(getattr(example, name)) for name in self.fields)
        # Reading binary digits in base 4 leaves a free bit beside each.
        return 2 * int(f"{source:b}", 4) + int(f"{target:b}", 4)


def _in_use(fields: NamedFields) -> dict[str, Field]:
    return {name: field for name, field in dict(fields).items() if field is not None}


def _examples(fields: Mapping[str, Field], columns: Sequence[Iterable[Any]]) -> list[Example]:
    for name in fields:
        if not isinstance(name, str) or name == "batch_size":
            raise SeglabError("vocab.bad_field_name", name=name)
    words = [
        field.preprocess_batch(cells) for field, cells in zip(fields.values(), columns, strict=True)
    ]
    return [Example(**dict(zip(fields, row, strict=True))) for row in zip(*words, strict=True)]


def _column_for(field: Field, table: pd.DataFrame, name: str) -> "pd.Series[Any]":
    """Labels, and cells for the user's own function, need not be plain text."""
    if callable(field.tokenize) or not field.sequential:
        return find_column(table, name)
    return text_column(table, name)
