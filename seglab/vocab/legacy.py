"""TorchText's options that seglab lacks: taken where they change nothing, and else explained."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from seglab.errors import SeglabError
from seglab.wording import Message

F = TypeVar("F", bound=Callable[..., Any])

ANY = object()  # for an option that never changes seglab's result


def torchtext_options(**usual: object) -> Callable[[F], F]:
    """Lets a function take these options, each at the value that seglab already acts on."""

    def decorate(function: F) -> F:
        @wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            for name in usual.keys() & options.keys():
                if options.pop(name) != usual[name] and usual[name] is not ANY:
                    remedy = Message(f"vocab.for_{name}")
                    raise SeglabError("vocab.no_option", name=name, remedy=remedy)
            return function(*arguments, **options)

        return cast(F, call)

    return decorate
