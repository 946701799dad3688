"""What a tokenizer did to a text, in words."""

from collections.abc import Iterable, Sequence
from functools import partial

from seglab.tokens.pieces import Token
from seglab.tokens.pipeline import Piece, Stages
from seglab.tokens.snapshots import Check
from seglab.tokens.words import Alignment, Coverage
from seglab.views.tokens.sheet import Sheet
from seglab.views.units import percent, shorten
from seglab.wording import say

_MOST_DIFFERENCES = 8
_ROUND_TRIPS = {
    "equal": ("token_views.trip_equal", "good"),
    "spacing": ("token_views.trip_spacing", "warn"),
    "cut": ("token_views.trip_cut", "warn"),
    "added": ("token_views.trip_added", "warn"),
    "unknown": ("token_views.trip_unknown", "bad"),
    "differs": ("token_views.trip_differs", "bad"),
}


def stage_names(lang: str) -> list[str]:
    keys = (
        "token_views.text",
        "token_views.normalized",
        "token_views.pre_tokens",
        "token_views.tokens",
        "token_views.processed",
        "token_views.decoded",
    )
    return [say(key, lang) for key in keys]


def stages_sheet(stages: Stages, lang: str) -> Sheet:
    key, tone = _ROUND_TRIPS[stages.round_trip]
    cells = [
        stages.text,
        stages.normalized,
        _listed(stages.pre_tokens),
        " ".join(f"{_listed([token])}:{token.id}" for token in stages.tokens),
        " ".join(map(str, stages.ids)),
        stages.decoded,
    ]
    counts = say("token_views.counts", lang, characters=len(stages.text), tokens=len(stages.tokens))
    in_bytes = any(token.kind == "bytes" for token in stages.tokens)
    return Sheet(
        [(say(key, lang), tone)],
        rows=list(zip(stage_names(lang), cells, strict=True)),
        remarks=[counts, *[say("token_views.about_bytes", lang)] * in_bytes],
    )


def alignment_sheet(alignment: Alignment, lang: str) -> Sheet:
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
    return Sheet([(finding, None)], rows=rows)


def coverage_sheet(coverages: Sequence[Coverage], lang: str) -> Sheet:
    head = (
        "token_views.tokenizer",
        "token_views.per_character",
        "token_views.unknown",
        "token_views.in_bytes",
        "token_views.whole_words",
        "token_views.crossing",
    )
    rows = [
        (
            each.name,
            f"{each.tokens_per_character:.2f}",
            *map(percent, (each.unknown_share, each.byte_share)),
            *map(percent, (each.whole_word_share, each.crossing_share)),
        )
        for each in coverages
    ]
    scopes = dict.fromkeys(
        say(
            "token_views.covered"
            if each.segmented_characters == each.characters
            else "token_views.part_covered",
            lang,
            all=each.characters,
            some=each.segmented_characters,
        )
        for each in coverages
    )
    return Sheet([], [say(key, lang) for key in head], rows, range(1, 6), list(scopes))


def check_sheet(check: Check, lang: str) -> Sheet:
    before, after = check.expected_version, check.found_version
    versions = after if before in (None, after) else f"{before} → {after}"
    words = partial(say, texts=check.checked_texts, count=len(check.differences), versions=versions)
    if check.identical:
        return Sheet([(words("token_views.identical", lang), "good")])

    def spelled(id: int | None, token: str | None) -> str:
        if id is None:
            return say("token_views.ended", lang)
        return f"ID {id}" if token is None else f"{token.replace(' ', '␣')} (ID {id})"

    head = ("token_views.text", "token_views.position", "token_views.before", "token_views.after")
    rows = [
        (
            shorten(each.text, 30),
            str(each.position + 1),
            spelled(each.expected_id, each.expected_token),
            spelled(each.found_id, each.found_token),
        )
        for each in check.differences[:_MOST_DIFFERENCES]
    ]
    more = len(check.differences) > len(rows)
    return Sheet(
        [(words("token_views.different", lang), "bad")],
        [say(key, lang) for key in head],
        rows,
        range(1, 4),
        [say("token_views.first_only", lang, count=len(rows))] * more,
    )


def _listed(pieces: Iterable[Token | Piece]) -> str:
    return " ".join(piece.label.replace(" ", "␣") for piece in pieces)
