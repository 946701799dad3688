"""Whether a function answers from a cache, so that a text alone only repeats its batched result."""

from collections.abc import Sequence
from typing import Any

from torch.nn import Module

from seglab.models.profiling.study import Study
from seglab.text.pairs import for_model

_LOOKED_UP = 20  # texts


def answers_from_cache(study: Study, reached: list[Any], texts: Sequence[str]) -> bool:
    """`reached` is what the function refers to, after it has been given these texts."""
    if study.obstacle != "not_torch":
        return study.obstacle == "remembers"
    # It used no weights when it was watched. It may have none, or its cache was full already.
    keys = [for_model(text) for text in texts[:_LOOKED_UP]]
    for value in reached:
        if isinstance(value, Module) and next(value.parameters(), None) is not None:
            return True
        if hasattr(type(value), "cache_info") and value.cache_info().currsize >= len(set(keys)) > 1:
            return True
        if isinstance(value, dict) and keys and all(key in value for key in keys):
            return True
    return False
