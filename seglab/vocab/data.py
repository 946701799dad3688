"""What `torchtext.legacy.data` held, so that old lessons change only their import line."""

import dis
import sys
from typing import NoReturn

from seglab.vocab.datasets import Dataset
from seglab.vocab.field import Field
from seglab.vocab.iterator import BucketIterator
from seglab.wording import say

__all__ = ["BucketIterator", "Dataset", "Field"]

_IN_PLACE_OF = {
    "TabularDataset": 'Dataset.from_dataframe(seglab.load(path), {"text": field})',
    "LabelField": "Field(sequential=False, unk_token=None)",
    "Iterator": "BucketIterator",
    "Example": "Dataset.from_dataframe",
}


def __getattr__(name: str) -> NoReturn:
    remedy = _IN_PLACE_OF.get(name, "one of " + ", ".join(__all__))
    # `from … import` would replace an AttributeError's message, and `hasattr` needs that error.
    caller = sys._getframe(1)
    is_import = dis.opname[caller.f_code.co_code[caller.f_lasti]] == "IMPORT_FROM"
    error = ImportError if is_import and name in _IN_PLACE_OF else AttributeError
    raise error(say("vocab.in_its_place", "en", name=name, remedy=remedy))
