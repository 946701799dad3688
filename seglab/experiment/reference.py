"""`monpa.cut`'s own words and time for each sentence, computed once and remembered."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import torch

from seglab.engine.monpa_door import real_monpa
from seglab.experiment.bench import MEASURING, Bench
from seglab.experiment.records import SentenceWords
from seglab.experiment.settings import BASELINE
from seglab.experiment.strategies import warm_up
from seglab.progress import Progress, Steps
from seglab.wording import Message

_MOST_REMEMBERED = 200_000  # sentences


class Cut(NamedTuple):
    words: SentenceWords
    seconds: float


def reference(sentences: Sequence[str], bench: Bench) -> Steps[dict[str, Cut]]:
    known = _memory_for(bench)
    found = {sentence: known[sentence] for sentence in sentences if sentence in known}
    missing = [sentence for sentence in dict.fromkeys(sentences) if sentence not in found]
    if missing:
        warm_up(BASELINE, bench)
    done, total, seconds = 0, sum(map(len, missing)), 0.0
    for sentence in missing:
        yield Progress(Message("run.checking"), done, total, seconds)
        with MEASURING, real_monpa(bench.device, bench.dictionary) as monpa:
            started = bench.clock()
            found[sentence] = cut = Cut(tuple(monpa.cut(sentence)), bench.clock() - started)
        remember(bench, sentence, cut)
        done, seconds = done + len(sentence), seconds + cut.seconds
    return found


def remember(bench: Bench, sentence: str, cut: Cut) -> None:
    known = _memory_for(bench)
    if len(known) >= _MOST_REMEMBERED:
        known.clear()
    known[sentence] = cut


def _memory_for(bench: Bench) -> dict[str, Cut]:
    # The thread count changes both the time and, in a near tie, the words.
    return _memory(bench.device, bench.dictionary.fingerprint, torch.get_num_threads())


@lru_cache(maxsize=4)
def _memory(*conditions: object) -> dict[str, Cut]:
    return {}
