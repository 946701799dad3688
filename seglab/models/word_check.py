"""A run's words against the real `monpa.cut`, and why a sentence differs."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import torch

from seglab.engine.monpa_adapter import real_monpa
from seglab.engine.tagger import tagger_for
from seglab.models.base import BaseModel
from seglab.models.check import Check, Difference, SentenceWords, Verdict, WordCause
from seglab.models.warm_up import warm_up
from seglab.probes.context import RunContext
from seglab.probes.turns import MEASURING
from seglab.progress import Progress, Steps
from seglab.text.characters import content
from seglab.text.rows import Rows
from seglab.wording import Message

_MOST_REMEMBERED = 200_000  # sentences
_LEAST_TIMED = 2_000  # characters; about a second on two cores


def check_words(
    rows: Rows,
    words: Sequence[SentenceWords],
    sample: list[int],
    context: RunContext,
    model: BaseModel,
    *,
    timed: bool = False,
) -> Steps[tuple[Check, float | None]]:
    """The check and, if `timed`, the characters a second of `monpa.cut` on these rows just now.

    A draft's words are counted, and their differences need no explaining.
    """
    chosen, exact = _with_damaged_rows(sample, rows, words), model.is_exact
    numbers = [number for row in chosen for number in rows.spans[row]]
    sentences = [rows.sentences[number] for number in numbers]
    cuts, seconds = yield from _cut(
        sentences, context, model.reference, _LEAST_TIMED if timed else 0
    )

    differences = []
    for number in numbers:
        sentence, row = rows.sentences[number], rows.row_of_sentence[number]
        ours, theirs = words[number], cuts[sentence]
        required = [word for word, tag in context.dictionary.split(sentence) if tag]
        if verdict := judge(sentence, ours, theirs, required):
            cause: WordCause = "draft"
            if exact or verdict != "differs":
                yield Progress(Message("run.explaining"))
                cause = _cause(verdict, sentence, ours, context)
            label = rows.label(row)
            differences.append(Difference(label, row, sentence, ours, theirs, verdict, cause))

    just_cut = [sentence for sentence in sentences if timed and sentence in seconds]
    total = sum(seconds[sentence] for sentence in just_cut)
    speed = sum(map(len, just_cut)) / total if total else None
    count = None if exact else sum(bool(content(word)) for each in sentences for word in cuts[each])
    return Check(len(rows), len(chosen), tuple(differences), count), speed


def judge(
    sentence: str,
    words: SentenceWords,
    cut_words: SentenceWords,
    dictionary_words: Sequence[str] = (),
) -> Verdict | None:
    """How a sentence's words stand against `monpa.cut`'s. None if equal and nothing is lost.

    >>> judge("原因之一", ("原因", "之一"), ("原因",)), judge("原因", ("原", "因"), ("原因",))
    ('cut_lost', 'differs')
    """
    text, kept, cut_kept = content(sentence), _joined(words), _joined(cut_words)
    if words == cut_words:
        if kept == text:
            return None
        return "both_lost" if len(kept) < len(text) else "cut_repeated"
    if kept != text or cut_kept == text:
        return "differs"
    # cut's fault excuses only the words that it spoiled.
    repeated = Counter(cut_kept) - Counter(text)
    remaining = iter(words)
    if not all(word in remaining for word in (dictionary_words if repeated else cut_words)):
        return "differs"
    return "cut_repeated" if repeated else "cut_lost"


def _with_damaged_rows(sample: list[int], rows: Rows, words: Sequence[SentenceWords]) -> list[int]:
    """The sample, and every row that lost text, which shows without monpa's help."""
    if not sample:
        return []
    damaged = (
        row
        for row, sentence, found in zip(rows.row_of_sentence, rows.sentences, words, strict=True)
        if _joined(found) != content(sentence)
    )
    return sorted({*sample, *damaged})


def _cause(verdict: Verdict, sentence: str, words: SentenceWords, context: RunContext) -> WordCause:
    if verdict != "differs":
        return "repeated" if verdict == "cut_repeated" else "dropped"
    with MEASURING:
        if any(tag for _, tag in context.dictionary.split(sentence)):
            with real_monpa(context.device) as monpa:
                if tuple(monpa.cut(sentence)) == words:
                    return "dictionary"
        if len(_joined(words)) < len(content(sentence)):
            return "dropped"
        return "near_tie" if tagger_for(context.device).is_near_tie(sentence) else "unknown"


def _joined(words: SentenceWords) -> str:
    return content("".join(words))


def _cut(
    sentences: Sequence[str], context: RunContext, reference: BaseModel, least_timed: int
) -> Steps[tuple[dict[str, SentenceWords], dict[str, float]]]:
    """`monpa.cut`'s words for each sentence, and its seconds for those that it ran on now.

    Words are remembered and times are not, since a machine's speed drifts. Remembered sentences
    are cut again where the new ones have under `least_timed` characters.
    """
    known = _references_for(context)
    found = {sentence: known[sentence] for sentence in sentences if sentence in known}
    due = [sentence for sentence in dict.fromkeys(sentences) if sentence not in found]
    if found and (wanted := least_timed - sum(map(len, due))) > 0:
        stride = max(1, sum(map(len, found)) // wanted)
        due += sorted(found, key=len)[min(stride, len(found)) // 2 :: stride]
    if due:
        warm_up(reference, context)
    seconds: dict[str, float] = {}
    done, total, spent = 0, sum(map(len, due)), 0.0
    for sentence in due:
        yield Progress(Message("run.checking"), done, total, spent)
        with MEASURING, real_monpa(context.device, context.dictionary) as monpa:
            started = context.clock()
            found[sentence] = tuple(monpa.cut(sentence))
            seconds[sentence] = context.clock() - started
        remember(context, sentence, found[sentence])
        done, spent = done + len(sentence), spent + seconds[sentence]
    return found, seconds


def remember(context: RunContext, sentence: str, cut_words: SentenceWords) -> None:
    known = _references_for(context)
    if len(known) >= _MOST_REMEMBERED:
        known.clear()
    known[sentence] = cut_words


def forget() -> None:
    """Let go of the sentences whose words are remembered."""
    _references.cache_clear()


def _references_for(context: RunContext) -> dict[str, SentenceWords]:
    # The thread count can change the words in a near tie.
    return _references(context.device, context.dictionary.fingerprint, torch.get_num_threads())


@lru_cache(maxsize=4)
def _references(*conditions: object) -> dict[str, SentenceWords]:
    return {}
