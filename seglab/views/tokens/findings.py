"""What a tokenizer did to a text, in sentences and a table for a page or a terminal."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from markupsafe import Markup

from seglab.files.writing.writer import distinct_names
from seglab.tokens.pipeline import Piece, Stages, Token
from seglab.tokens.snapshots import IdCheck
from seglab.tokens.words import Alignment, Coverage
from seglab.views.formatting import MARKS, percent, printable, text_table
from seglab.views.html import join, muted, note, table
from seglab.wording import say

Verdict = tuple[str, str | None]  # a sentence and its tone

_MOST_DIFFERENCES = 1000
_CONTEXT = 16  # characters on each side of a difference
_TRIP_TONES = {"equal": "good", "unknown": "bad", "differs": "bad"}  # any other is a warning


@dataclass(frozen=True)
class Findings:
    verdicts: Sequence[Verdict] = ()
    head: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    numeric: Collection[int] = ()
    remarks: Sequence[str] = ()

    def html(self, figure: Markup | None = None) -> Markup:
        rows = [list(map(printable, row)) for row in self.rows]
        return join(
            [
                *(note(*verdict) for verdict in self.verdicts),
                figure,
                table(self.head, rows, numeric=self.numeric) if rows else None,
                muted(" ".join(self.remarks)) if self.remarks else None,
            ]
        )

    def text(self) -> str:
        lines = [list(map(printable, line)) for line in (self.head, *self.rows) if line]
        grid = [text_table(lines[0], lines[1:], numeric=self.numeric)] if self.rows else []
        sentences = [text for text, _ in self.verdicts] + list(self.remarks)
        return "\n".join([*grid, *map(printable, sentences)])


def names(lang: str, *keys: str) -> list[str]:
    return [say(f"token_views.{key}", lang) for key in keys]


def stage_names(lang: str) -> list[str]:
    return names(lang, "text", "normalized", "pre_tokens", "tokens", "processed", "decoded")


def stages_findings(stages: Stages, lang: str) -> Findings:
    key, tone = f"token_views.trip_{stages.round_trip}", _TRIP_TONES.get(stages.round_trip, "warn")
    cells = [
        stages.text,
        stages.normalized,
        _listed(stages.pre_tokens),
        " ".join(f"{_listed([token])}:{token.id}" for token in stages.tokens),
        " ".join(map(str, stages.ids)),
        stages.decoded,
    ]
    counts = say("token_views.counts", lang, characters=len(stages.text), tokens=len(stages.tokens))
    marks = (
        say(f"token_views.mark_{name.lower()}", lang, mark=printable(character))
        for character, name in MARKS.items()
        if character in stages.text
    )
    remarks = [counts]
    if any(token.kind == "bytes" for token in stages.tokens):
        remarks.append(say("token_views.about_bytes", lang))
    return Findings(
        [(say(key, lang), tone)],
        rows=list(zip(stage_names(lang), cells, strict=True)),
        remarks=[*remarks, *marks],
    )


def alignment_findings(alignment: Alignment, lang: str) -> Findings:
    words = " ".join(alignment.text[start:end] for start, end in alignment.words)
    finding = say(
        "token_views.aligned",
        lang,
        words=len(alignment.words),
        tokens=len(alignment.tokens),
        whole=alignment.whole_words,
        crossing=len(alignment.crossing),
    )
    rows = [("monpa", words), (say("token_views.token_row", lang), _listed(alignment.tokens))]
    return Findings([(finding, None)], rows=rows)


def coverage_findings(coverages: Sequence[Coverage], lang: str) -> Findings:
    head = "tokenizer", "per_character", "unknown", "in_bytes", "lost", "whole_words", "crossing"
    rows = [
        (
            name,
            f"{each.tokens_per_character:.2f}",
            *map(percent, (each.unknown_share, each.byte_share, each.lost_share)),
            *map(percent, (each.whole_word_share, each.crossing_share)),
        )
        for name, each in zip(distinct_names(c.name for c in coverages), coverages, strict=True)
    ]

    def scope(coverage: Coverage) -> str:
        is_whole = coverage.segmented_characters == coverage.characters
        key = "token_views.covered" if is_whole else "token_views.part_covered"
        return say(key, lang, all=coverage.characters, some=coverage.segmented_characters)

    scopes = dict.fromkeys(map(scope, coverages))
    return Findings([], names(lang, *head), rows, range(1, 7), list(scopes))


def check_findings(check: IdCheck, lang: str) -> Findings:
    before, after = check.expected_version, check.found_version
    versions = after if before in (None, after) else f"{before} → {after}"
    words = partial(say, texts=check.checked_texts, count=len(check.differences), versions=versions)
    if check.identical:
        return Findings([(words("token_views.identical", lang), "good")])

    def spelled(id: int | None, token: str | None) -> str:
        if id is None:
            return say("token_views.ended", lang)
        return f"ID {id}" if token is None else f"{token.replace(' ', '␣')} (ID {id})"

    head = "place", "position", "before", "after"
    rows = [
        (
            _in_context(each.text, each.offset),
            str(each.position + 1),
            spelled(each.expected_id, each.expected_token),
            spelled(each.found_id, each.found_token),
        )
        for each in check.differences[:_MOST_DIFFERENCES]
    ]
    remarks = []
    if len(check.differences) > len(rows):
        remarks.append(say("token_views.first_only", lang, count=len(rows)))
    return Findings(
        [(words("token_views.different", lang), "bad")],
        names(lang, *head),
        rows,
        range(1, 4),
        remarks,
    )


def _in_context(text: str, offset: int | None) -> str:
    """The text around an offset, with a pointer there. With no offset, its start."""
    at = offset or 0
    start, end = max(0, at - _CONTEXT), at + _CONTEXT * (1 if offset else 2)
    pointer = "" if offset is None else "▸"
    before = "…" if start > 0 else ""
    after = "…" if end < len(text) else ""
    return before + text[start:at] + pointer + text[at:end] + after


def _listed(pieces: Iterable[Token | Piece]) -> str:
    return " ".join(piece.label.replace(" ", "␣") for piece in pieces)
