"""TorchText's options that seglab lacks: accepted if they change nothing, or else refused."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from seglab.errors import SeglabError
from seglab.wording import Message

F = TypeVar("F", bound=Callable[..., Any])

ANY = object()  # for an option that never changes seglab's result


def torchtext_options(**usual: object) -> Callable[[F], F]:
    """Lets a function accept and ignore these options at these values. Any other value raises."""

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
