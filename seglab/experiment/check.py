"""A run's words against the real `monpa.cut`, and why a sentence differs."""

from collections import Counter
from collections.abc import Sequence

from seglab.engine.monpa_door import real_monpa
from seglab.engine.tagger import tagger_for
from seglab.experiment.bench import MEASURING, Bench
from seglab.experiment.records import Check, Difference, SentenceWords
from seglab.experiment.reference import reference
from seglab.experiment.settings import CheckRows
from seglab.progress import Progress, Steps
from seglab.text.characters import content
from seglab.text.rows import Rows
from seglab.wording import Message

AUTO_CHARACTERS = 40_000  # about 20 seconds of monpa.cut on two cores


def check_words(
    rows: Rows, words: Sequence[SentenceWords], bench: Bench, check_rows: CheckRows
) -> Steps[tuple[Check, float | None]]:
    """The check, and `monpa.cut`'s characters a second on the rows checked."""
    chosen = _rows_to_check(rows, words, check_rows)
    numbers = [number for row in chosen for number in rows.spans[row]]
    cuts = yield from reference([rows.sentences[number] for number in numbers], bench)

    differences = []
    for number in numbers:
        sentence, row = rows.sentences[number], rows.row_of_sentence[number]
        ours, theirs = words[number], cuts[sentence].words
        required = [word for word, tag in bench.dictionary.split(sentence) if tag]
        if verdict := judge(sentence, ours, theirs, required):
            yield Progress(Message("run.explaining"))
            cause = _cause(verdict, sentence, ours, bench)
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
) -> str | None:
    """None where all is well.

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


def _cause(verdict: str, sentence: str, words: SentenceWords, bench: Bench) -> str:
    if verdict != "differs":
        return "repeated" if verdict == "cut_repeated" else "dropped"
    with MEASURING:
        if any(tag for _, tag in bench.dictionary.split(sentence)):
            with real_monpa(bench.device) as monpa:
                if tuple(monpa.cut(sentence)) == words:
                    return "dictionary"
        if len(_joined(words)) < len(content(sentence)):
            return "dropped"
        return "near_tie" if tagger_for(bench.device).is_near_tie(sentence) else "unknown"


def _joined(words: SentenceWords) -> str:
    return content("".join(words))
