"""One sentence's words and tags, with the boundaries that the model was unsure of."""

from seglab.engine.devices import resolve_device
from seglab.engine.rules import Rules
from seglab.engine.segmenter import segment_in_batches
from seglab.engine.tagger import tagger_for
from seglab.words.records import Word

# Model-written, apart from the last, which is an old riddle.
AMBIGUOUS = (
    "小明白天在家寫作業。",
    "學生會長期關心校園活動。",
    "他將來台北工作。",
    "這個門把手壞了。",
    "全台大停電造成大量損失。",
    "下雨天留客天留我不留",
)
_UNSURE = 3.0  # a boundary whose lead is within this of zero: about 1 place in 40


def explain(text: str, rules: Rules, device: str) -> list[Word]:
    tagger, found = tagger_for(resolve_device(device)), []
    for batch in segment_in_batches([text], tagger, rules, pos=True, leads=True):
        for _, words, tags, leads in batch:
            end, length = 0, sum(map(len, words))
            close = {
                at for at in range(1, length) if leads is not None and abs(leads[at]) < _UNSURE
            }
            for word, tag in zip(words, tags, strict=True):
                start, end = end, end + len(word)
                inside = tuple(at - start for at in range(start + 1, end) if at in close)
                found.append(Word(word, tag, end in close, inside))
    return found
