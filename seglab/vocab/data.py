"""What `torchtext.legacy.data` held, so that old lessons change only their import line."""

from seglab.vocab.datasets import Dataset
from seglab.vocab.field import Field
from seglab.vocab.iterator import BucketIterator

__all__ = ["BucketIterator", "Dataset", "Field"]
