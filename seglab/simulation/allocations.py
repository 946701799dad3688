"""The tensors that monpa and the engine make on a GPU, in order, as functions of a batch's shape.

Sizes are in bytes. Tests hold them equal to the record that torch's own allocator keeps.
"""

from collections.abc import Callable, Sequence

from seglab.engine import gpu_batches
from seglab.simulation.allocator import Allocator, Block
from seglab.simulation.monpa_sizes import (
    EMBEDDED,
    ENDINGS,
    EXPANDED,
    FLOAT,
    HEADS,
    HIDDEN,
    INNER,
    LAYERS,
    TAGS,
    WIDE_HEADS,
)

# Each width as bytes a token.
_EMBEDDED, _HIDDEN, _EXPANDED, _TAGS, _WIDE_HEADS = (
    FLOAT * width for width in (EMBEDDED, HIDDEN, EXPANDED, TAGS, WIDE_HEADS)
)


def _linear(inputs: int, outputs: int) -> tuple[int, int]:
    return 4 * inputs * outputs, 4 * outputs


_CHARACTERS, _POSITIONS = 7240 * _EMBEDDED, 400 * _EMBEDDED
_NORM = _HIDDEN, _HIDDEN
MONPA_WEIGHTS = (
    *(_CHARACTERS, _POSITIONS, 2 * _EMBEDDED, _EMBEDDED, _EMBEDDED, *_linear(128, 300), *_NORM),
    *(*_linear(300, 300) * 4, *_NORM, *_linear(300, 1200), *_linear(1200, 300)),
    *(*_linear(300, 300), *_linear(300, 222), _TAGS, _TAGS, 222 * _TAGS),
)
_TRANSITIONS = (
    _TAGS,
    8 * (ENDINGS + 3 * INNER),
    4 * ENDINGS**2,
    12 * INNER,
    2 * _TAGS,
    223 * _TAGS,
)
_ENCODER = (
    *(_CHARACTERS, _POSITIONS, _EMBEDDED, _EMBEDDED, *_linear(128, 300), *_linear(300, 1152)),
    *(*_linear(384, 300), *_NORM, *_linear(300, 1200), *_linear(1200, 300), *_NORM),
    *_linear(300, 222),
)
ENGINE_WEIGHTS = *_TRANSITIONS, *_ENCODER, *MONPA_WEIGHTS  # monpa's own settle near ties
DRAFT_WEIGHTS = *_TRANSITIONS, *(size // 2 for size in _ENCODER)


def _step(pool: Allocator, size: int, *inputs: Block) -> Block:
    """One operation: its result is made, and then the inputs that nothing else needs are freed."""
    result = pool.allocate(size)
    pool.free(*inputs)
    return result


def monpa_batch(
    pool: Allocator,
    sentences: int,
    length: int,
    after_inputs: Callable[[], object] = lambda: None,
    after_multiplying: Callable[[], object] = lambda: None,
) -> None:
    """Replays the allocations of `monpa.cut_batch` on sentences padded to `length` tokens.

    Its first call also moves the weights `after_inputs`, and takes a workspace `after_multiplying`.
    """
    new, free, tokens = pool.allocate, pool.free, sentences * length

    def norm(width: int, source: Block) -> Block:
        result = new(tokens * width)
        free(new(4 * tokens), new(4 * tokens), source)  # each token's mean and deviation
        return result

    def copies(*sizes: int) -> list[Block]:
        """Copies that make operands contiguous. Those of a single sentence already are."""
        return [new(size) for size in sizes] if sentences > 1 else []

    inputs = [new(8 * tokens) for _ in range(3)]
    after_inputs()
    mask = _step(pool, 4 * tokens, new(4 * tokens), new(4 * tokens))
    parts = [new(8 * length), new(tokens * _EMBEDDED)]
    parts.append(_step(pool, tokens * _EMBEDDED, *copies(8 * tokens)))
    parts.append(new(tokens * _EMBEDDED))
    embedded = norm(_EMBEDDED, _step(pool, tokens * _EMBEDDED, new(tokens * _EMBEDDED)))
    free(*parts)

    wide, square = tokens * _HIDDEN, 4 * tokens * HEADS * length
    hidden = new(wide)
    after_multiplying()
    for _ in range(LAYERS):
        query_key_value = new(wide), new(wide), new(wide)
        scores = _step(pool, square, *copies(wide, wide))
        scores = _step(pool, square, _step(pool, square, scores))  # scaled, then masked
        probabilities = new(square)
        context = _step(pool, wide, _step(pool, wide, *copies(wide)))
        projected = _step(pool, wide, _step(pool, wide, new(wide), new(300 * _HIDDEN)))
        attended = norm(_HIDDEN, new(wide))
        free(*query_key_value, scores, probabilities, context, projected)
        output = _step(pool, wide, _step(pool, tokens * _EXPANDED, new(tokens * _EXPANDED)))
        previous, hidden = hidden, norm(_HIDDEN, new(wide))
        free(attended, output, previous)
    pooled = _step(pool, sentences * _HIDDEN, new(sentences * _HIDDEN))
    free(mask, embedded)
    kept = [*inputs, hidden, pooled, new(tokens * _TAGS), new(tokens)]
    for _ in range(2):  # it checks the mask
        free(new(1))

    # The Viterbi makes two [tags, tags] tables a sentence at each step, and keeps its choices.
    row, best = sentences * _TAGS, list[Block]()
    totals = [new(row)]
    for _ in range(length - 1):
        free(*totals[:-1])
        summed, table = new(222 * row), new(222 * row)
        free(summed, *best)
        best = [new(row)]
        kept.append(new(2 * row))
        free(table)
        totals = [totals[-1], new(row)]
    ends = _step(pool, 8 * sentences, _step(pool, 8 * sentences, new(8 * tokens)))
    last: list[Block] = []
    for _ in range(min(sentences, 3)):  # each sentence's best score and tag; more add nothing
        score, tag = new(4), new(8)
        free(tag, *last)
        last = [score]
    free(*kept, *best, *totals, ends, *last)


def engine_encoder(
    pool: Allocator,
    lengths: Sequence[int],
    capacity: int,
    draft: bool,
    after_multiplying: Callable[[], object] = lambda: None,
) -> Block:
    """Replays the engine's encoder on sentences of these lengths, longest first.

    Returns the block of its result. Here and in the Viterbi, short-lived tensors of a few bytes a
    token are left out.
    """
    new, free, parts = pool.allocate, pool.free, []
    shrink = 2 if draft else 1  # for float16
    layers = LAYERS - 1 if draft else LAYERS
    batches = list(gpu_batches.encoder_batches(lengths, capacity, draft))
    indices = new(8 * sum(lengths) + 16 * sum(batch.tokens for batch in batches))
    for batch in batches:
        tokens = batch.tokens // shrink
        wide, heads = tokens * _HIDDEN, tokens * _WIDE_HEADS
        mask, embedded = new(4 * tokens), new(tokens * _EMBEDDED)
        free(new(tokens * _EMBEDDED))
        normalised, hidden, before = new(tokens * _EMBEDDED), new(wide), list[Block]()
        after_multiplying()
        free(normalised)
        for _ in range(layers):
            free(*before)
            before, attention = [hidden], [new(3 * heads)]
            attention += [new(rows * each * _WIDE_HEADS // shrink) for rows, each in batch.groups]
            if draft:  # joins the groups
                attention[1:-1] = [_step(pool, heads, *attention[1:-1])]
            hidden = _step(pool, wide, _step(pool, wide, *attention))
            hidden = _step(pool, wide, hidden, _step(pool, wide, new(tokens * _EXPANDED)))
        padded = _step(pool, tokens * _TAGS, mask, embedded, hidden, *before)
        parts.append(_step(pool, sum(lengths[batch.sentences]) * _TAGS // shrink, padded))
    emissions = _step(pool, sum(lengths) * _TAGS // shrink, *parts)
    if draft:
        emissions = _step(pool, sum(lengths) * _TAGS, emissions)
    free(indices)
    return emissions


def engine_batch(pool: Allocator, lengths: Sequence[int], capacity: int, draft: bool) -> None:
    if gpu_batches.decodes_on_host(lengths):
        pool.free(engine_encoder(pool, lengths, capacity, draft))
    else:
        order = pool.allocate(8 * sum(lengths))
        emissions = engine_encoder(pool, lengths, capacity, draft)
        _engine_viterbi(pool, lengths)
        pool.free(order, emissions)


def _engine_viterbi(pool: Allocator, lengths: Sequence[int]) -> None:
    new, free, whole, indices = pool.allocate, pool.free, sum(lengths) * _TAGS, 8 * sum(lengths)
    widths, reaching = [], len(lengths)  # how many sentences reach each position
    for position in range(lengths[0]):
        while lengths[reaching - 1] <= position:
            reaching -= 1
        widths.append(reaching)
    scores = new(whole)
    last: list[list[Block]] = [[], [], []]
    for width in widths[1:]:
        sources = new(4 * width * (ENDINGS + 3 * INNER))
        starting = _step(pool, 4 * width * ENDINGS, new(4 * width * ENDINGS**2), *last[1])
        free(*last[0])  # which a view kept alive
        inner = _step(pool, 4 * width * INNER, new(12 * width * INNER), *last[2])
        free(new(width * _TAGS))
        last = [[sources], [starting], [inner]]
    free(*last[0], *last[1], *last[2])
    arrivals = new(whole)
    free(new(len(lengths) * _TAGS))  # the largest of those that each position makes
    path = _step(pool, indices, arrivals)
    free(new(indices), new(whole), path, scores)  # by sentence again
