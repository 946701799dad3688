"""A tokenizer is the text of its `tokenizer.json`, which every version of the library can read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import tokenizers

from seglab.errors import SeglabError
from seglab.text.writing.destination import write_whole
from seglab.tokens.files import PathLike, fingerprint
from seglab.tokens.stopwatch import build
from seglab.wording import Message

LIBRARY_VERSION: str = tokenizers.__version__
# 1.0 has no trainers, offsets or single stages. It still encodes and decodes.
CAN_LOOK_INSIDE = hasattr(tokenizers, "trainers")


@dataclass(frozen=True)
class Tokenizer:
    """Made by `train` or `load`."""

    name: str
    spec: str = field(repr=False)

    def save(self, path: PathLike = "tokenizer.json") -> Path:
        """Written as it was read, so that 1.0 never turns it into a form that 0.2x refuses."""
        return write_whole(path, self.spec.encode())

    @cached_property
    def vocab_size(self) -> int:
        return int(self.library.get_vocab_size())

    @cached_property
    def library(self) -> Any:
        """The library's own object."""
        return build(self.spec)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.spec)

    @cached_property
    def whole(self) -> "Tokenizer":
        """Without padding or truncation, which would distort every count and every speed."""
        document = json.loads(self.spec)
        if not (document.get("padding") or document.get("truncation")):
            return self
        return Tokenizer(self.name, json.dumps(document | {"padding": None, "truncation": None}))

    @cached_property
    def outline(self) -> "Outline":
        document = json.loads(self.spec)
        model = document["model"]
        unknown = model.get("unk_token")
        return Outline(
            normalizers=_kinds(document.get("normalizer")),
            pre_tokenizers=_kinds(document.get("pre_tokenizer")),
            post_processors=_kinds(document.get("post_processor")),
            byte_fallback=bool(model.get("byte_fallback")),
            unknown_id=self.library.token_to_id(unknown) if unknown else model.get("unk_id"),
            added_ids=frozenset(self.library.get_added_tokens_decoder()),
        )


@dataclass(frozen=True)
class Outline:
    """What the file says about its stages, by the library's class names."""

    normalizers: tuple[str, ...]
    pre_tokenizers: tuple[str, ...]
    post_processors: tuple[str, ...]
    byte_fallback: bool
    unknown_id: int | None
    added_ids: frozenset[int]

    @property
    def byte_level(self) -> bool:
        return "ByteLevel" in self.normalizers + self.pre_tokenizers


def require_inside(what: str) -> None:
    if not CAN_LOOK_INSIDE:
        raise SeglabError("tokens.needs_0x", what=Message(what), version=LIBRARY_VERSION)


@contextmanager
def library_errors(name: str, key: str = "tokens.cannot_encode") -> Iterator[None]:
    """The library raises bare `Exception`s, and a Rust panic is not even one of those."""
    try:
        yield
    except BaseException as error:
        kind = type(error)
        if kind not in (Exception, ValueError) and kind.__name__ != "PanicException":
            raise
        raise SeglabError(
            key, name=name, version=LIBRARY_VERSION, reason=str(error)[:200]
        ) from None


def _kinds(component: dict[str, Any] | None) -> tuple[str, ...]:
    if not component:
        return ()
    if component.get("type") != "Sequence":
        return (component.get("type", "?"),)
    members = next(value for value in component.values() if isinstance(value, list))
    return tuple(kind for member in members for kind in _kinds(member))
