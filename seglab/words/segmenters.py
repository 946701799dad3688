"""The segmenters to compare: monpa, its draft, jieba and the user's own."""

import logging
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from importlib.util import find_spec
from itertools import zip_longest
from typing import Any, cast

from seglab.engine.devices import resolve_device
from seglab.engine.segmenter import Segmenter
from seglab.engine.tagger import can_draft
from seglab.errors import SeglabError
from seglab.text.characters import content
from seglab.wording import Message
from seglab.words.records import Words

CutBatch = Callable[[Sequence[str]], list[Words]]

NAMES = ("monpa", "draft", "jieba")


def missing(device: str) -> dict[str, Message]:
    """Each built-in segmenter that cannot run here, and why."""
    reasons = {}
    if not can_draft(resolve_device(device)):
        reasons["draft"] = Message("words.no_draft")
    if not find_spec("jieba"):
        reasons["jieba"] = Message("words.no_jieba")
    return reasons


def available(device: str) -> list[str]:
    return [name for name in NAMES if name not in missing(device)]


def named(segmenters: Any) -> dict[str, Any]:
    """The user's segmenters by name, from a mapping, a name, a function or a list of those."""
    if not isinstance(segmenters, Mapping):
        listed = segmenters if isinstance(segmenters, list | tuple) else [segmenters]
        names = (
            each if isinstance(each, str) else getattr(each, "__name__", "own") for each in listed
        )
        segmenters = dict(zip(names, listed, strict=True))
        if len(segmenters) < len(listed):
            raise SeglabError("words.same_name")
    for each in segmenters.values():
        if not (callable(each) or isinstance(each, Segmenter) or str(each) in NAMES):
            raise SeglabError("words.not_a_segmenter", given=repr(each)[:60])
    return {str(name): each for name, each in segmenters.items()}


def find_segmenters(chosen: Any, device: str, **options: Any) -> dict[str, CutBatch]:
    """A batch function for each chosen segmenter: by default, the built-in ones that can run.

    `options` are for monpa and its draft.
    """
    absent = missing(device)
    found: dict[str, CutBatch] = {}
    for name, each in named(available(device) if chosen is None else chosen).items():
        if isinstance(each, str) and each in absent:
            raise SeglabError(absent[each].key)
        if each in ("monpa", "draft"):
            each = Segmenter(device=device, draft=each == "draft", **options)
        if isinstance(each, Segmenter):
            found[name] = each.cut_batch
        else:
            found[name] = partial(_cut_each, name, _jieba() if each == "jieba" else each)
    if not found:
        raise SeglabError("words.not_a_segmenter", given=repr(chosen))
    return found


def _cut_each(name: str, cut: Callable[[str], Any], texts: Sequence[str]) -> list[Words]:
    found: list[list[Any]] = []
    for text in texts:
        try:
            result = cut(text)
            is_listed = isinstance(result, Iterable) and not isinstance(result, str)
            found.append(list(result) if is_listed else [None])
        except Exception as error:  # whatever the user's own function does
            cause = f"{type(error).__name__}: {error}"
            raise SeglabError("words.failed", name=name, text=text[:60], cause=cause) from error
        if not all(isinstance(word, str) for word in found[-1]):
            raise SeglabError("words.not_words", name=name, result=repr(result)[:60])
    return found


def require_same_text(name: str, row: object, text: str, words: Words) -> None:
    """Raises unless the words spell the text, blanks aside, as they must to be compared."""
    given, joined = content(text), content("".join(words))
    if given != joined:
        pairs = enumerate(zip_longest(given, joined))
        start = max(0, next(at for at, (one, other) in pairs if one != other) - 20)
        given, joined = given[start : start + 40], joined[start : start + 40]
        place = Message("words.typed" if row is None else "words.in_row", row=str(row))
        raise SeglabError("words.changed", name=name, place=place, text=given, joined=joined)


@cache
def _jieba() -> Callable[[str], Words]:
    """A private jieba tokenizer, so that words the user has added to theirs do not count."""
    with warnings.catch_warnings(action="ignore"):
        import jieba
    logger, tokenizer = logging.getLogger("jieba"), jieba.Tokenizer()
    was_disabled, logger.disabled = logger.disabled, True
    try:
        tokenizer.initialize()
    finally:
        logger.disabled = was_disabled
    return cast(Callable[[str], Words], tokenizer.lcut)
