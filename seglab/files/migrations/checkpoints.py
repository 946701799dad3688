"""Which checkpoints of earlier releases a job may resume.

A checkpoint holds a hash of the settings that decide its words, and is never rewritten. A job
resumes it only if it computes the same hash. So the hash must stay the same wherever the words
do, and must change wherever a release has changed them.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence

from seglab.text.cleaning import NUMBER_MARK, WIDE_DIGIT
from seglab.text.filters import WordFilter
from seglab.text.sentences import MAX_SENTENCE

TaggedEntries = Sequence[tuple[str, str]]  # a dictionary's words and tags, in order of precedence

# The last release that changed the words of every job. Raising it restarts all stopped jobs.
_WORDS_SINCE = "0.1.0"


def settings_hash(
    *,
    pos: bool,
    clean: bool,
    entries: TaggedEntries,
    draft: bool,
    gentle: bool,
    wrapped: bool,
    keep: WordFilter | None,
    revisions: Iterable[str],
) -> str:
    """The hash that a checkpoint stores. `revisions` come from `revised_rules`."""
    # These are left out unless set, so that a checkpoint from before they existed still matches.
    optional: list[object] = []
    if draft:
        optional.append("draft")
    if gentle:
        optional.append("gentle")
    if wrapped:
        optional.append("wrapped")
    if keep:
        optional += [sorted(keep.stop_words), keep.punctuation, keep.tags]
    if clean and not optional:
        # Without this mark, the hash is also that of a checkpoint cleaned by other rules.
        optional.append("second cleaning")
    settings = [_WORDS_SINCE, pos, clean, entries, *optional, *sorted(revisions)]
    return hashlib.sha256(json.dumps(settings).encode()).hexdigest()


def revised_rules(
    text: str, *, clean: bool, forced: bool, parted_entries: bool, raw_punctuation: bool
) -> set[str]:
    """The names of the changed rules that may give this text other words than it once got.

    They go into the hash, so only the jobs that a change affects start over.

    Args:
        forced: Whether the job has a dictionary, and forces its entries.
        parted_entries: Whether it gently matches entries that cleaning would split.
        raw_punctuation: Whether it leaves punctuation out of words that are not cleaned.
    """
    names = set()
    if clean:
        if WIDE_DIGIT.search(text):
            names.add("wide digits")
        if NUMBER_MARK.search(text):
            names.add("marked numbers")
        if parted_entries:
            names.add("parted entries")
    elif forced and len(text) > MAX_SENTENCE:
        names.add("sentences first")
    if raw_punctuation and NUMBER_MARK.search(text):
        names.add("marks kept")
    return names


def in_earlier_order(
    tags: Mapping[str, str], listed: Iterable[tuple[str, float | None]]
) -> TaggedEntries:
    """A dictionary as older checkpoints hashed it: by frequency, then as listed, not by length.

    Args:
        tags: Each word's tag.
        listed: Each word and its frequency, as the user listed them.
    """
    by_frequency = sorted(listed, key=lambda entry: -(entry[1] or 0))
    return list({word: tags[word] for word, _ in by_frequency}.items())
