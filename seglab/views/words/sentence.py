"""One sentence: its words with their tags explained, and several segmenters' words aligned."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from markupsafe import Markup

from seglab.text.characters import content_spans
from seglab.views.boundaries import aligned_rows, differing
from seglab.views.html import chip, chips, folded, muted, stack, table, tag
from seglab.wording import entries, say
from seglab.words.records import Word

_UNSURE = tag("u")  # an unsure boundary. It has no class, as `chip` would draw its space as ␣


def meaning(name: str, lang: str) -> str:
    return say(f"tags.{name}" if name in entries("tags") else "words.other_tag", lang)


def tagged_chip(word: str, name: str, lang: str) -> Markup:
    """A word with its tag below it, explained in a tooltip. Punctuation's tags are shortened."""
    short = name.removesuffix("CATEGORY").lower() if name.endswith("CATEGORY") else name
    return chip(word, short, title=f"{name}: {meaning(name, lang)}")


def sentence_view(words: Sequence[Word], lang: str) -> Markup:
    parts = []
    for text, name, is_unsure, near_breaks in words:
        pieces = (text[start:end] for start, end in pairwise([0, *near_breaks, len(text)]))
        parts.append(tagged_chip(_UNSURE.join(pieces), name, lang))
        if is_unsure:
            parts.append(_UNSURE)
    return tag("div", chips(parts), muted(say("words.legend", lang)), cls="sl-sentence sl-stack")


def tags_table(words: Sequence[Word], lang: str) -> Markup:
    """The sentence's tags, and all of them folded away."""
    rows = (
        [
            tag("b", name),
            meaning(name, lang),
            chips(map(chip, dict.fromkeys(word.text for word in words if word.tag == name))),
        ]
        for name in dict.fromkeys(word.tag for word in words)
    )
    head = [say(f"words.head_{key}", lang) for key in ("tag", "meaning", "here")]
    every = (tag("div", tag("b", name), " ", meaning(name, lang)) for name in entries("tags"))
    others = folded(say("words.every_tag", lang), tag("div", *every, cls="sl-tag-list"))
    return stack(table(head, rows) if words else None, others)


def side_by_side_view(found: Mapping[str, Sequence[str]]) -> Markup:
    """Each segmenter's words in aligned rows, marked where they differ from the first's."""
    stripped = {name: [w.strip() for w in words if w.strip()] for name, words in found.items()}
    first, rows = next(iter(stripped.values())), {}
    for name, words in stripped.items():
        marked = differing(words, first)
        drawn = (
            chip(word, cls="sl-marked" if at in marked else "") for at, word in enumerate(words)
        )
        rows[name] = list(zip(content_spans(words), drawn, strict=True))
    return aligned_rows(rows)
