"""A dataset as batches of examples of about one length."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from seglab.errors import SeglabError, warn, whole_number
from seglab.text.batches import Integers, Plan
from seglab.vocab.buckets import for_training, in_pools, in_turn, ranks_of
from seglab.vocab.datasets import Batch, Dataset, Example
from seglab.vocab.field import Device
from seglab.vocab.legacy import torchtext_options
from seglab.wording import Message


class BucketIterator:
    """Serves a dataset in batches, one epoch a pass. The same `seed` gives the same epochs.

    Args:
        sort_key: What makes examples alike. By default, their lengths.
        train: The default of `shuffle`, and the opposite of the default of `sort`.
        shuffle: Whether each epoch has new batches, in a new order.
        sort: Whether the whole dataset is sorted instead. With neither, it keeps its order.
        sort_within_batch: Whether a batch runs longest first, as `pack_padded_sequence` wants.
            By default, as `sort`.

    Attributes:
        epoch: How many passes have begun. Set it to resume training.
    """

    @torchtext_options(repeat=False, batch_size_fn=None)
    def __init__(
        self,
        dataset: Dataset,
        batch_size: int,
        *,
        sort_key: Callable[[Example], Any] | None = None,
        device: Device = None,
        train: bool = True,
        shuffle: bool | None = None,
        sort: bool | None = None,
        sort_within_batch: bool | None = None,
        seed: int = 0,
    ) -> None:
        if not isinstance(dataset, Dataset):
            raise SeglabError("vocab.not_a_dataset", kind=type(dataset).__name__)
        self.dataset = dataset
        self.batch_size = whole_number("batch_size", batch_size)
        self.epoch = 0
        self._sort_key = sort_key or dataset.sort_key
        self._device = device
        self._shuffle = train if shuffle is None else shuffle
        self._sort = not train if sort is None else sort
        self._sort_within_batch = self._sort if sort_within_batch is None else sort_within_batch
        self._seed = whole_number("seed", seed, least=0)
        self._vocabs = self._vocabs_now()

    @classmethod
    def splits(
        cls,
        datasets: Sequence[Dataset],
        batch_sizes: Sequence[int] | None = None,
        *,
        batch_size: int | None = None,
        **options: Any,
    ) -> tuple[Self, ...]:
        """An iterator for each dataset. The first is for training, the rest for evaluation."""
        if isinstance(datasets, Dataset):
            datasets = [datasets]
        if batch_sizes is None and batch_size is not None:
            batch_sizes = [batch_size] * len(datasets)
        if not isinstance(batch_sizes, Sequence) or len(batch_sizes) != len(datasets):
            raise SeglabError("vocab.batch_sizes", datasets=len(datasets))
        return tuple(
            cls(dataset, size, train=number == 0, **options)
            for number, (dataset, size) in enumerate(zip(datasets, batch_sizes, strict=True))
        )

    def __len__(self) -> int:
        return -(-len(self.dataset) // self.batch_size)

    def __iter__(self) -> Iterator[Batch]:
        before, self._vocabs = self._vocabs, self._vocabs_now()
        changed = (name for name, itos in self._vocabs.items() if before.get(name, itos) != itos)
        warn(Message("vocab.rebuilt", name=name) for name in changed)
        batches = self.examples_by_batch()
        self.epoch += 1
        return (self.dataset.collate(examples, self._device) for examples in batches)

    def examples_by_batch(self) -> Iterator[list[Example]]:
        """What the next epoch will batch together, without beginning it."""
        examples = self.dataset.examples
        ranks = ranks_of([self._sort_key(example) for example in examples])
        batches = (self._arranged(batch, ranks) for batch in self._plan(ranks))
        return ([examples[at] for at in batch.tolist()] for batch in batches)

    def _vocabs_now(self) -> dict[str, list[str]]:
        return {name: each._vocab.itos for name, each in self.dataset.fields.items() if each._vocab}

    def _arranged(self, batch: Integers, ranks: Integers) -> Integers:
        if not self._sort_within_batch:
            return batch
        # Ties fall as TorchText leaves them.
        return batch[::-1] if self._sort else batch[np.argsort(-ranks[batch], kind="stable")]

    def _plan(self, ranks: Integers) -> Plan:
        if self._sort:
            return in_turn(np.argsort(ranks, kind="stable"), self.batch_size)
        if self._shuffle:
            return for_training(ranks, self.batch_size, self._seed, self.epoch)
        if self._sort_within_batch:
            return in_pools(np.arange(len(ranks)), ranks, self.batch_size)
        return in_turn(np.arange(len(ranks)), self.batch_size)
