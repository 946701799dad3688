"""The speed test, on the installed version of the library."""

import time
from dataclasses import replace
from statistics import median

from seglab.device_kinds import KINDS
from seglab.errors import SeglabError, whole_number
from seglab.progress import Progress, Steps, finish_with_bar
from seglab.tokens.records import Speed, Wait, keep_speed, speed_of
from seglab.tokens.stopwatch import time_round
from seglab.tokens.texts import Texts, distinct, head
from seglab.tokens.tokenizer import Tokenizer, as_tokenizer, library_errors
from seglab.wording import Message

DEFAULT_REPEATS = 5
_TIMED_CHARACTERS = 500_000


def speed(
    tokenizer: Tokenizer,
    texts: Texts,
    *,
    repeats: int = DEFAULT_REPEATS,
    model: bool = True,
    device: str = "auto",
) -> Speed:
    """Time `encode` in a loop, `encode_batch` and `decode_batch`, and keep it in the history.

    Args:
        texts: A column or a list. Each distinct text counts once, up to 500,000 characters.
        repeats: Rounds, of which the median is reported.
        model: Whether to time monpa's model on the same text too, for `wait`.
        device: Where the model runs.
    """
    if model not in (True, False, None):
        raise SeglabError("tokens.model_is_a_flag", value=model)
    where = device if model else None
    return finish_with_bar(timing(as_tokenizer(tokenizer), texts, repeats, where))


def timing(tokenizer: Tokenizer, texts: Texts, repeats: int, device: str | None) -> Steps[Speed]:
    corpus = timed_texts(texts, repeats)
    rounds = []
    for progress in round_by_round(repeats):
        yield progress
        with library_errors(tokenizer.name):
            rounds.append(time_round(tokenizer.unpadded.spec, corpus))
    result = speed_of(tokenizer.name, corpus, rounds)
    keep_speed(tokenizer, result)
    if device is None:
        return result
    return replace(result, wait=(yield from _beside_model(tokenizer, corpus, device)))


def timed_texts(texts: Texts, repeats: int) -> list[str]:
    """Check `repeats`, and pick distinct texts to time, as a repeat would hit the cache."""
    whole_number("repeats", repeats)
    return head(distinct(texts), _TIMED_CHARACTERS)


def round_by_round(repeats: int) -> Steps[None]:
    started = time.perf_counter()
    for done in range(repeats):
        stage = Message("tokens.round", round=done + 1, rounds=repeats)
        yield Progress(stage, done, repeats, time.perf_counter() - started)


def _beside_model(tokenizer: Tokenizer, texts: list[str], device: str) -> Steps[Wait]:
    yield Progress(Message("tokens.timing_model"))
    from seglab.engine.devices import resolve_device  # only this needs torch
    from seglab.engine.segmenter import Segmenter

    kind = KINDS[resolve_device(device).type]
    sample = head(texts, kind.engine_characters)
    segmenter = Segmenter(device=device)
    segmenter.cut_batch(head(sample, kind.engine_characters // 10))  # warms it up
    yield Progress(Message("tokens.timing_model"))
    started = time.perf_counter()
    segmenter.cut_batch(sample)  # returns words, so the device has finished
    model_seconds = time.perf_counter() - started
    rounds = [time_round(tokenizer.unpadded.spec, sample) for _ in range(3)]
    tokenizer_seconds = median(each["seconds"]["encode_batch"][0] for each in rounds)
    return Wait(sum(map(len, sample)), tokenizer_seconds, model_seconds, kind.place)
