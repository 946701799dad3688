"""Each strategy as an iterator that segments one batch whenever it is advanced."""

from collections.abc import Iterable, Iterator, Sequence

from seglab.engine.batches import DEFAULT_MEMORY_LIMIT, segment_in_batches
from seglab.engine.devices import is_out_of_memory
from seglab.engine.monpa_door import import_seconds, real_monpa
from seglab.engine.tagger import tagger_for
from seglab.errors import SeglabError
from seglab.experiment.bench import MEASURING, Bench
from seglab.experiment.settings import BASELINE, Settings

# Sentence numbers with their words. The engine may give one sentence in several parts.
Segmented = list[tuple[int, list[str]]]

_WARM_UP = ["實驗室先用這幾句話暖機，載入模型與啟動裝置的時間才不會算進測量結果。"] * 4
_cold_starts: dict[tuple[bool, str], float] = {}


def segment(
    sentences: Sequence[str], batches: Iterable[list[int]], settings: Settings, bench: Bench
) -> Iterator[Segmented]:
    """`fast` chooses its own batches, and does not look at `batches`."""
    if settings.strategy == "fast":
        limit = min(settings.memory_limit or DEFAULT_MEMORY_LIMIT, DEFAULT_MEMORY_LIMIT)
        tagger = tagger_for(bench.device)
        for parts in segment_in_batches(
            sentences, tagger, bench.dictionary, pos=False, memory_limit=limit
        ):
            yield [(part.cell, part.words) for part in parts]
        return
    for numbers in batches:
        texts = [sentences[number] for number in numbers]
        with real_monpa(bench.device, bench.dictionary) as monpa:
            baseline = settings.strategy == BASELINE
            words = [monpa.cut(text) for text in texts] if baseline else monpa.cut_batch(texts)
        yield list(zip(numbers, words, strict=True))


def warm_up(strategy: str, bench: Bench) -> float:
    """Ready the model, and return what doing so cost the first time: the cold start."""
    batches = [list(range(len(_WARM_UP)))] if strategy != BASELINE else [[0]]
    with MEASURING:
        loading, started = import_seconds(), bench.timer()
        try:
            list(segment(_WARM_UP, batches, Settings(strategy), bench))
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        else:
            return _cold_starts.setdefault(
                (strategy == "fast", str(bench.device)), loading + bench.clock() - started
            )
    raise SeglabError("engine.out_of_memory", device=str(bench.device))
