"""A text and its tokens as chips. Pointing at one lights up all that shares its characters.

Whatever came from character 3 has the class `sl-c3`, and one CSS rule ties them together.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from markupsafe import Markup

from seglab.tokens.pipeline import Span, Stages, Token, TokenGroup, groups_of
from seglab.tokens.words import Alignment
from seglab.views.boundaries import aligned_rows
from seglab.views.formatting import printable
from seglab.views.html import chip, chips, join, muted, tag
from seglab.views.tokens.findings import stage_names
from seglab.wording import say

_HUES = 5
_ONLY_BYTES = re.compile(r"^‹(\w+)›$")  # their chip already sets them apart


def stages_table(stages: Stages, lang: str) -> Markup:
    text, outline = stages.text, stages.tokenizer.outline
    groups = groups_of(stages.tokens)
    hues = _hues(groups)
    cells = [
        _run([_letter(each, (at, at + 1), hues) for at, each in enumerate(text)]),
        _run(
            [
                _letter(each.label, each.span, hues, changed=text[slice(*each.span)] != each.token)
                for each in stages.characters
            ]
        ),
        chips(
            [_traced(_chip(each.label, title=each.token), each.span) for each in stages.pre_tokens]
        ),
        chips([_group(group, text, hues) for group in groups]),
        chips(list(_ids(stages.processed, hues))),
        _run([printable(stages.decoded)]),
    ]
    model = type(stages.tokenizer.library.model).__name__
    steps = [(), outline.normalizers, outline.pre_tokenizers, [model], outline.post_processors, ()]
    rows = (
        tag("tr", tag("th", name, muted(*used), scope="row"), tag("td", cell))
        for name, used, cell in zip(stage_names(lang), steps, cells, strict=True)
    )
    return _tracing(text, tag("table", tag("tbody", *rows), cls="sl-token-stages"))


def aligned(alignment: Alignment, lang: str) -> Markup:
    """Words above tokens."""
    text, groups = alignment.text, groups_of(alignment.tokens)
    hues, crossing = _hues(groups), set(alignment.crossing)
    upper = [(word, _traced(_chip(text[slice(*word)]), word)) for word in alignment.words]

    def cell(group: TokenGroup) -> Markup:
        drawn = (_token(token, hues, token in crossing) for token in group.tokens)
        return tag("span", join(drawn, " "), cls="sl-chips")  # in line, even with no stylesheet

    lower = [(each.span, cell(each)) for each in groups if each.span[0] < each.span[1]]
    return _tracing(text, aligned_rows({"monpa": upper, say("token_views.token_row", lang): lower}))


def _tracing(text: str, drawing: Markup) -> Markup:
    lit = ",".join(
        f".sl-trace:has(.sl-c{at}:is(:hover,:focus)) .sl-c{at}" for at in range(len(text))
    )
    rule = tag("style", f"{lit}{{--sl-lit:var(--sl-ink)}}") if text else None
    return tag("div", rule, drawing, cls="sl-trace")


def _hues(groups: Sequence[TokenGroup]) -> dict[int, int]:
    """The hue of each character's token group, by the character's position."""
    return {at: order % _HUES for order, each in enumerate(groups) for at in range(*each.span)}


def _traced(
    content: object, span: Span, *classes: str, hue: int | None = None, focus: bool = True
) -> Markup:
    names = ["sl-traced", *classes, *(f"sl-c{at}" for at in range(*span))]
    if hue is not None:
        names.append(f"sl-hue{hue}")
    return tag("span", content, cls=" ".join(names), tabindex=0 if focus else None)


def _letter(letter: str, span: Span, hues: dict[int, int], *, changed: bool = False) -> Markup:
    classes = ["sl-letter"]
    if changed:
        classes.append("sl-normalized")
    return _traced(printable(letter), span, *classes, hue=hues.get(span[0]), focus=False)


def _chip(label: str, below: object = None, *, cls: str = "", title: object = None) -> Markup:
    return chip(printable(label), below, cls=cls, title=title)


def _token(
    token: Token, hues: dict[int, int], marked: bool = False, id: int | None = None
) -> Markup:
    cls = f"sl-{token.kind}-token"
    if marked or token.kind == "unknown":
        cls += " sl-marked"
    label = _ONLY_BYTES.sub(r"\1", token.label) if token.kind == "bytes" else token.label
    drawn = _chip(label, None if id is None else f" {id}", cls=cls, title=token.token)
    return _traced(drawn, token.span, hue=hues.get(token.span[0]))


def _group(group: TokenGroup, text: str, hues: dict[int, int]) -> Markup:
    """A group's chips. Byte and unknown tokens go under the characters that they spell."""
    drawn = join([_token(token, hues, id=token.id) for token in group.tokens], " ")
    if all(token.kind in ("text", "added") for token in group.tokens):
        return drawn
    owner = tag("span", printable(text[slice(*group.span)]), cls="sl-owner")
    return tag("span", owner, " ", tag("span", drawn, cls="sl-chips"), cls="sl-cluster")


def _ids(tokens: Sequence[Token], hues: dict[int, int]) -> Iterator[Markup]:
    """A chip for each ID. Added tokens are named, and a run of padding is one counted chip."""
    for token, run in groupby(tokens):
        count = len(list(run))
        if token.span == (0, 0):
            times = f"×{count}" if count > 1 else ""
            yield _chip(f"{token.label}={token.id}{times}", cls="sl-added-token")
        else:
            number, hue = _chip(str(token.id), cls="sl-id"), hues.get(token.span[0])
            yield from [_traced(number, token.span, hue=hue, focus=False)] * count


def _run(parts: Sequence[object]) -> Markup:
    return tag("div", *parts, cls="sl-letters")
