"""One round of timing, on whichever `tokenizers` is first on the path.

A race runs this file as a script beside another version of the library, so it imports nothing
from seglab. It is also the one place that knows how 1.0 differs from the versions before it.
"""

import gc
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any, TypedDict

Ids = list[list[int]]

_WARM_UP = ["Warm up the threads.", "暖機"] * 32
_PARALLELISM = "TOKENIZERS_PARALLELISM"


class Round(TypedDict):
    version: str
    seconds: dict[str, tuple[float, float]]  # by operation: on fresh text, and on the same again
    ids: Ids
    batch_agrees: bool
    has_decode_batch: bool


def build(spec: str) -> Any:
    """The object that encodes. In 1.0 a `Tokenizer` is only a specification until compiled."""
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_str(spec)
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


@contextmanager
def _with_threads() -> Iterator[None]:
    """A transformers pipeline turns the library's threads off, for the process and its children."""
    before = os.environ.pop(_PARALLELISM, None)
    try:
        yield
    finally:
        if before is not None:
            os.environ[_PARALLELISM] = before


@_with_threads()
def time_round(spec: str, texts: list[str]) -> Round:
    """Time `encode`, `encode_batch` and `decode_batch`, on fresh text and on the same again."""
    import tokenizers

    seconds = {}
    looped = _warmed_up(spec)
    ids, seconds["encode"] = _twice(lambda: [looped.encode(text).ids for text in texts])
    batched = _warmed_up(spec)  # a new one, as the first now has the words in its cache
    batch_ids, seconds["encode_batch"] = _twice(
        lambda: [encoding.ids for encoding in batched.encode_batch(texts)]
    )
    has_decode_batch = hasattr(batched, "decode_batch")
    _, seconds["decode_batch"] = _twice(
        lambda: batched.decode_batch(ids) if has_decode_batch else list(map(batched.decode, ids))
    )
    return Round(
        version=tokenizers.__version__,
        seconds=seconds,
        ids=ids,
        batch_agrees=batch_ids == ids,
        has_decode_batch=has_decode_batch,
    )


def _warmed_up(spec: str) -> Any:
    tokenizer = build(spec)
    tokenizer.encode_batch(_WARM_UP)
    tokenizer.decode(tokenizer.encode(_WARM_UP[0]).ids)
    return tokenizer


def _twice(work: Callable[[], Any]) -> tuple[Any, tuple[float, float]]:
    collecting = gc.isenabled()
    gc.disable()  # as timeit does: a collection's cost depends on what else the process holds
    try:
        start = perf_counter()
        first = work()
        middle = perf_counter()
        second = work()  # both results outlive the clock, so neither pass pays to free one
        end = perf_counter()
    finally:
        if collecting:
            gc.enable()
    del second
    return first, (middle - start, end - middle)


if __name__ == "__main__":
    sys.path[:0] = sys.argv[2:]
    json.dump(time_round(**json.loads(Path(sys.argv[1]).read_bytes())), sys.stdout)
