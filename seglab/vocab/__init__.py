"""From words to a padded tensor, with legacy TorchText's names. docs/vocabulary.md has the rules.

In reading order: a `field` turns text into words, numbers them in a `vocabulary` and pads them.
`datasets` hold the examples, and the `iterator` serves them in the order that `buckets` chooses.
`corpus` is what the Vocabulary page computes.
"""

from seglab.vocab import data, datasets
from seglab.vocab.datasets import Dataset, TranslationDataset
from seglab.vocab.field import Field
from seglab.vocab.iterator import BucketIterator
from seglab.vocab.vocabulary import Vocab

__all__ = ["BucketIterator", "Dataset", "Field", "TranslationDataset", "Vocab", "data", "datasets"]
