"""Segmenters' words against gold words, or against monpa's: precision, recall, F1 and speed."""

import time
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from seglab.engine.userdict import UserDict, load_dictionary
from seglab.progress import Progress, Steps, finish_with_bar
from seglab.text.batches import filled
from seglab.wording import Message
from seglab.words.gold import gold_name, read_gold
from seglab.words.records import Score, Words, made_from, scores_frame
from seglab.words.segmenters import CutBatch, find_segmenters, require_same_text

_TURN = 12_000  # characters for one segmenter, before the next takes over


def score(
    gold: Any,
    segmenters: Any = None,
    *,
    column: Hashable | None = None,
    userdict: UserDict = None,
    match: str = "gentle",
    device: str = "auto",
) -> pd.DataFrame:
    """Each segmenter's word precision, recall and F1, from 0 to 1, and its speed.

    >>> float(score(["今天 天氣 很好"], {"by character": list}).f1.iloc[0])
    0.0

    Args:
        gold: A CoNLL-U file, a file or a list of lines with spaces between the words, or a table
            with a column of word lists.
        segmenters: By name, each a function from a text to its words, a `Segmenter`, "monpa",
            "draft" or "jieba". By default, those of the last three that can run here.
        column: The table's column of words.
        userdict, match, device: For "monpa" and "draft", as for `Segmenter`.
    """
    sentences = read_gold(gold, column)
    dictionary = load_dictionary(userdict, match=match)
    found = find_segmenters(segmenters, device, userdict=dictionary, match=match)
    scores = finish_with_bar(scoring(found, *sentences))
    return scores_frame(scores, **made_from(gold_name(gold), dictionary, match))


def scoring(
    segmenters: Mapping[str, CutBatch],
    texts: Sequence[str],
    gold: Sequence[Words] | None,
    rows: Sequence[object],
) -> Steps[dict[str, Score]]:
    """Scores each segmenter against `gold` or else the first. `rows` has each text's label.

    The segmenters take turns, as a machine's speed drifts.
    """
    scores = {name: Score() for name in segmenters}
    for cut_batch in segmenters.values():
        yield Progress(Message("words.loading"))
        cut_batch(texts[:2])  # to warm up
    done, total, began = 0, sum(map(len, texts)), time.monotonic()
    for turn in in_turns(texts):
        expected = gold[turn] if gold else None
        characters = sum(map(len, texts[turn]))
        for name, cut_batch in segmenters.items():
            yield Progress(
                Message("words.scoring", name=name), done, total, time.monotonic() - began
            )
            started, own = time.perf_counter(), scores[name]
            found = cut_batch(texts[turn])
            own.seconds += time.perf_counter() - started
            own.characters += characters
            expected = expected or found
            for row, text, right, words in zip(
                rows[turn], texts[turn], expected, found, strict=True
            ):
                require_same_text(name, row, text, words)
                own.add(row, right, words)
        done += characters
    return scores


def in_turns(texts: Sequence[str]) -> list[slice]:
    """Slices of the texts that each take a second or two to segment."""
    return filled(map(len, texts), _TURN)
