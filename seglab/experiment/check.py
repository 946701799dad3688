"""A run's words against the real `monpa.cut`, and why a sentence differs."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import torch

from seglab.engine.monpa_adapter import real_monpa
from seglab.engine.tagger import tagger_for
from seglab.experiment.context import MEASURING, RunContext
from seglab.experiment.records import Cause, Check, Difference, SentenceWords, Verdict
from seglab.experiment.settings import CheckRows
from seglab.experiment.strategies import BASELINE
from seglab.experiment.timing import warm_up
from seglab.progress import Progress, Steps
from seglab.text.characters import content
from seglab.text.rows import Rows
from seglab.wording import Message

AUTO_CHARACTERS = 40_000  # about 20 seconds of monpa.cut on two cores

_MOST_REMEMBERED = 200_000  # sentences


def check_words(
    rows: Rows, words: Sequence[SentenceWords], context: RunContext, check_rows: CheckRows
) -> Steps[tuple[Check, float | None]]:
    """The check, and `monpa.cut`'s characters a second on the rows checked."""
    chosen = _rows_to_check(rows, words, check_rows)
    numbers = [number for row in chosen for number in rows.spans[row]]
    cuts = yield from reference([rows.sentences[number] for number in numbers], context)

    differences = []
    for number in numbers:
        sentence, row = rows.sentences[number], rows.row_of_sentence[number]
        ours, theirs = words[number], cuts[sentence].words
        required = [word for word, tag in context.dictionary.split(sentence) if tag]
        if verdict := judge(sentence, ours, theirs, required):
            yield Progress(Message("run.explaining"))
            cause = _cause(verdict, sentence, ours, context)
            label = rows.index[row : row + 1].tolist()[0]
            differences.append(Difference(label, row, sentence, ours, theirs, verdict, cause))

    seconds = sum(cuts[rows.sentences[number]].seconds for number in numbers)
    speed = int(rows.lengths[numbers].sum()) / seconds if seconds else None
    return Check(len(rows), len(chosen), tuple(differences)), speed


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
        return None if kept == text else "both_lost" if len(kept) < len(text) else "cut_repeated"
    if kept != text or cut_kept == text:
        return "differs"
    # cut's fault excuses only the words that it spoiled.
    repeated = Counter(cut_kept) - Counter(text)
    remaining = iter(words)
    if not all(word in remaining for word in (dictionary_words if repeated else cut_words)):
        return "differs"
    return "cut_repeated" if repeated else "cut_lost"


def _rows_to_check(rows: Rows, words: Sequence[SentenceWords], check_rows: CheckRows) -> list[int]:
    if check_rows == "all":
        return list(range(len(rows)))
    if check_rows == 0:
        return []
    sample = (
        rows.sample(characters=AUTO_CHARACTERS)
        if check_rows == "auto"
        else rows.sample(rows=check_rows)
    )
    # Lost text shows without monpa's help, so no sample is allowed to miss it.
    damaged = (
        row
        for row, sentence, found in zip(rows.row_of_sentence, rows.sentences, words, strict=True)
        if _joined(found) != content(sentence)
    )
    return sorted({*sample, *damaged})


def _cause(verdict: Verdict, sentence: str, words: SentenceWords, context: RunContext) -> Cause:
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


class Reference(NamedTuple):
    words: SentenceWords
    seconds: float


def reference(sentences: Sequence[str], context: RunContext) -> Steps[dict[str, Reference]]:
    """`monpa.cut`'s words and time for each sentence, computed once and remembered."""
    known = _references_for(context)
    found = {sentence: known[sentence] for sentence in sentences if sentence in known}
    missing = [sentence for sentence in dict.fromkeys(sentences) if sentence not in found]
    if missing:
        warm_up(BASELINE, context)
    done, total, seconds = 0, sum(map(len, missing)), 0.0
    for sentence in missing:
        yield Progress(Message("run.checking"), done, total, seconds)
        with MEASURING, real_monpa(context.device, context.dictionary) as monpa:
            started = context.clock()
            found[sentence] = cut = Reference(tuple(monpa.cut(sentence)), context.clock() - started)
        remember(context, sentence, cut)
        done, seconds = done + len(sentence), seconds + cut.seconds
    return found


def remember(context: RunContext, sentence: str, cut: Reference) -> None:
    known = _references_for(context)
    if len(known) >= _MOST_REMEMBERED:
        known.clear()
    known[sentence] = cut


def _references_for(context: RunContext) -> dict[str, Reference]:
    # The thread count changes both the time and, in a near tie, the words.
    return _references(context.device, context.dictionary.fingerprint, torch.get_num_threads())


@lru_cache(maxsize=4)
def _references(*conditions: object) -> dict[str, Reference]:
    return {}
