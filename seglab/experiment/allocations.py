"""The tensors that monpa and the engine make on a GPU, in order, as functions of a batch's shape.

Sizes are in bytes. Tests hold them equal to traces of the real code.
"""

from collections.abc import Sequence

from seglab.engine import gpu_batches
from seglab.experiment.allocator import Allocator, Block

# Bytes a token, at 4 a float.
_EMBEDDED, _HIDDEN, _EXPANDED, _TAGS = 4 * 128, 4 * 300, 4 * 1200, 4 * 222
_HEADS, _LAYERS = 12, 8
_PADDED_HEADS = 4 * _HEADS * 32  # the engine widens each head from 25
_ENDINGS, _INNER = 123, 99  # the engine's two kinds of tag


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
    8 * (_ENDINGS + 3 * _INNER),
    4 * _ENDINGS**2,
    12 * _INNER,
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


def monpa_batch(pool: Allocator, sentences: int, length: int) -> None:
    """`monpa.cut_batch` on sentences padded to `length` tokens. Single numbers are left out."""
    new, tokens = pool.allocate, sentences * length

    def norm(width: int, source: Block) -> Block:
        result = new(tokens * width)
        pool.free(new(4 * tokens), new(4 * tokens), source)  # each token's mean and deviation
        return result

    inputs = [new(8 * tokens) for _ in range(3)]
    as_floats = new(4 * tokens)
    mask = _step(pool, 4 * tokens, as_floats, new(4 * tokens))
    parts = [new(8 * length), *(new(tokens * _EMBEDDED) for _ in range(3))]
    embedded = norm(_EMBEDDED, _step(pool, tokens * _EMBEDDED, new(tokens * _EMBEDDED)))
    pool.free(*parts)

    wide, square = tokens * _HIDDEN, 4 * tokens * _HEADS * length
    copies = int(sentences > 1)  # of the operands of a product by head
    hidden = new(wide)
    for _ in range(_LAYERS):
        query_key_value = [new(wide) for _ in range(3)]
        scores = _step(pool, square, *(new(wide) for _ in range(2 * copies)))
        scores = _step(pool, square, _step(pool, square, scores))  # scaled, then masked
        probabilities = new(square)
        context = _step(pool, wide, _step(pool, wide, *(new(wide) for _ in range(copies))))
        projected = _step(pool, wide, _step(pool, wide, new(wide), new(300 * _HIDDEN)))
        attended = norm(_HIDDEN, new(wide))
        pool.free(*query_key_value, scores, probabilities, context, projected)
        output = _step(pool, wide, _step(pool, tokens * _EXPANDED, new(tokens * _EXPANDED)))
        previous, hidden = hidden, norm(_HIDDEN, new(wide))
        pool.free(attended, output, previous)
    pooled = _step(pool, sentences * _HIDDEN, new(sentences * _HIDDEN))
    pool.free(mask, embedded)
    kept = [*inputs, hidden, pooled, new(tokens * _TAGS), new(tokens)]

    # The Viterbi makes two [tags, tags] tables a sentence at each step, and keeps its choices.
    row, free = sentences * _TAGS, pool.free
    best: list[Block] = []
    totals = [new(row)]
    for _ in range(length - 1):
        free(*totals[:-1])
        summed = new(222 * row)
        table = new(222 * row)
        free(summed, *best)
        best = [new(row)]
        kept.append(new(2 * row))
        free(table)
        totals = [totals[-1], new(row)]
    ends = _step(pool, 8 * sentences, _step(pool, 8 * sentences, new(8 * tokens)))
    free(*kept, *best, *totals, ends)


def engine_batch(pool: Allocator, lengths: Sequence[int], capacity: int, draft: bool) -> None:
    """The engine on sentences of these many tokens, longest first.

    Indices, masks and other tensors of a few bytes a token are left out.
    """
    new, parts, shrink = pool.allocate, [], 2 if draft else 1  # float16 is half the size
    for batch in gpu_batches.encoder_batches(lengths, capacity, draft):
        tokens = batch.rows * batch.length // shrink
        wide = tokens * _HIDDEN
        embedded = _step(pool, tokens * _EMBEDDED, new(tokens * _EMBEDDED))
        hidden, before = _step(pool, wide, new(tokens * _EMBEDDED)), list[Block]()
        for _ in range(_LAYERS - draft):
            pool.free(*before)
            before = [hidden]
            attention = new(3 * tokens * _PADDED_HEADS), new(tokens * _PADDED_HEADS)
            hidden = _step(pool, wide, _step(pool, wide, *attention))
            hidden = _step(pool, wide, hidden, _step(pool, wide, new(tokens * _EXPANDED)))
        padded = _step(pool, tokens * _TAGS, embedded, hidden, *before)
        parts.append(_step(pool, sum(lengths[batch.sentences]) * _TAGS // shrink, padded))
    emissions = _step(pool, sum(lengths) * _TAGS // shrink, *parts)
    if draft:
        emissions = _step(pool, sum(lengths) * _TAGS, emissions)
    if len(lengths) > gpu_batches.MOST_DECODED_ON_HOST:
        _engine_viterbi(pool, lengths)
    pool.free(emissions)


def _engine_viterbi(pool: Allocator, lengths: Sequence[int]) -> None:
    new, whole = pool.allocate, sum(lengths) * _TAGS
    widths, reaching = [], len(lengths)  # how many sentences reach each position
    for position in range(lengths[0]):
        while lengths[reaching - 1] <= position:
            reaching -= 1
        widths.append(reaching)
    by_position = [new(whole), new(whole)]  # the emissions and the scores
    last: list[list[Block]] = [[], [], []]
    for width in widths[1:]:
        sources = _step(pool, 4 * width * (_ENDINGS + 3 * _INNER), *last[0])
        starting = _step(pool, 4 * width * _ENDINGS, new(4 * width * _ENDINGS**2), *last[1])
        inner = _step(pool, 4 * width * _INNER, new(12 * width * _INNER), *last[2])
        pool.free(new(width * _TAGS), new(width * _TAGS))
        last = [[sources], [starting], [inner]]
    pool.free(*last[0], *last[1], *last[2])
    arrivals = new(whole)
    for width in reversed(widths):
        pool.free(new(width * _TAGS))
    pool.free(arrivals)
    pool.free(new(whole), *by_position)
