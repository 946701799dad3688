"""Tells the objects of transformers and sentence-transformers apart, without importing either."""

from functools import partial
from typing import Any

from torch.nn import Module

_LIBRARIES = "transformers", "sentence_transformers"


def is_a(value: object, *classes: str) -> bool:
    """Whether it is an instance of one of the libraries' classes with these names."""
    return any(
        each.__name__ in classes and each.__module__.partition(".")[0] in _LIBRARIES
        for each in type(value).__mro__
    )


def owner_of(function: object) -> Any:
    """The object that a method is bound to, or else the function itself."""
    if isinstance(function, partial):
        function = function.func
    return getattr(function, "__self__", function)


def weights_of(owner: Any) -> Any:
    """The module that holds all of a model's weights."""
    return owner if isinstance(owner, Module) else owner.model


def network_of(owner: Any) -> Any:
    """The transformers network in a model. None where it has none, as with static embeddings."""
    weights = weights_of(owner)
    modules = weights.modules() if isinstance(weights, Module) else ()
    return next((each for each in modules if is_a(each, "PreTrainedModel")), None)
