"""The encoder for a CPU: sentences laid end to end, none padded to another's length."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from seglab.engine import kernels
from seglab.engine.alphabet import Ids
from seglab.engine.weights import (
    DRAFT_LAYERS,
    HEAD_WIDTH,
    HEADS,
    WIDTH,
    Affine,
    Weights,
    extrapolate,
    normalise,
    stack,
    widen_heads,
)

# The share of ReLU outputs above zero on prose, layer by layer. It only steers kernel choice.
_DENSITIES = (0.12, 0.15, 0.17, 0.19, 0.23, 0.27, 0.30, 0.31)
# Softmax denominators between these were summed without overflow or loss of precision.
_SAFE_TOTALS = 2.0**-80, 2.0**100


class PackedEncoder:
    """Computes tag scores. With `draft`, it multiplies in int8 and leaves out the last layer."""

    def __init__(self, weights: Weights, *, draft: bool = False) -> None:
        self.weights, self.draft = weights, draft
        self.kernel = kernel = kernels.int8 if draft else kernels.fastest_kernel(weights.expand)
        # Queries in base 2, as exp2 is the cheaper function. A constant 1 beside each head's
        # values makes multiplying by them sum the softmax denominator too.
        query = Affine(*(part * math.log2(math.e) for part in weights.query))
        qkv = stack(query, weights.key, widen_heads(weights.value, HEAD_WIDTH + 1, fill=1.0))
        self.qkv = kernel(qkv)
        self.first_qkv = kernel(_compose(qkv, weights.projection))  # 128 inputs instead of 300
        self.projection = kernel(weights.projection)
        self.attention_output = kernel(weights.attention_output)
        self.classifier = kernel(weights.classifier)
        if draft:
            self.expand, contract = kernels.int8_feed_forward(weights.expand, weights.contract)
            self.contracts = [contract] * DRAFT_LAYERS
        else:
            self.expand = kernel(weights.expand)
            self.contracts = kernels.fastest_after_relu(weights.contract, kernel, _DENSITIES)

    def __call__(self, sentences: Sequence[Ids]) -> Tensor:
        """Tag scores [tokens, tags] for the sentences in order."""
        tokens = sum(map(len, sentences))
        # oneDNN keeps up to half a MiB for each shape that it meets, so a filler makes them few.
        if filler := -tokens % (8 if tokens < 64 else 32):
            sentences = [*sentences, np.resize(sentences[0], filler)]
        return self._encode(sentences)[:tokens]

    def _encode(self, sentences: Sequence[Ids]) -> Tensor:
        weights = self.weights
        lengths = [len(ids) for ids in sentences]
        ids = torch.from_numpy(np.concatenate(sentences))
        positions = torch.cat([weights.positions[:length] for length in lengths])
        embedded = normalise(positions.add_(weights.characters[ids]), weights.embedding_norm)
        hidden = self.projection(embedded)  # [tokens, 300]
        attention = _Attention(lengths)
        for layer, contract in enumerate(self.contracts):
            before = hidden
            context = attention(self.qkv(hidden) if layer else self.first_qkv(embedded))
            hidden = normalise(self.attention_output(context).add_(hidden), weights.attention_norm)
            hidden = normalise(hidden.add_(contract(self.expand(hidden))), weights.output_norm)
        return self.classifier(extrapolate(before, hidden) if self.draft else hidden)


class _Attention:
    """Attention within each sentence of one pack, through buffers that every layer reuses."""

    def __init__(self, lengths: list[int]) -> None:
        self.lengths = lengths
        scratch = torch.empty(HEADS * max(lengths) ** 2, dtype=torch.float32, device="cpu")
        self.scores = [scratch[: HEADS * n * n].view(HEADS, n, n) for n in lengths]  # [key, query]
        self.sums = [scratch.new_empty(HEADS, HEAD_WIDTH + 1, n) for n in lengths]

    def __call__(self, qkv: Tensor) -> Tensor:
        by_head = qkv.T.tensor_split([WIDTH, 2 * WIDTH])
        queries, keys, values = (part.unflatten(0, (HEADS, -1)) for part in by_head)
        sentences = [
            *zip(
                queries.split(self.lengths, dim=2),  # [heads, 25, length]
                keys.mT.split(self.lengths, dim=1),  # [heads, length, 25]
                values.split(self.lengths, dim=2),  # [heads, 26, length]
                self.scores,
                self.sums,
                strict=True,
            )
        ]
        # Skipping softmax's subtraction of the maximum saves two passes over the scores.
        for query, key, value, scores, own in sentences:
            torch.bmm(value, torch.bmm(key, query, out=scores).exp2_(), out=own)
        sums = torch.cat(self.sums, dim=2)  # [heads, 26, tokens]
        if not _is_safe(sums):
            for query, key, value, scores, own in sentences:
                if not _is_safe(own):  # the others keep their rounding
                    torch.bmm(key, query, out=scores).sub_(scores.amax(dim=1, keepdim=True))
                    torch.bmm(value, scores.exp2_(), out=own)
            sums = torch.cat(self.sums, dim=2)
        return (sums[:, :HEAD_WIDTH] / sums[:, HEAD_WIDTH:]).view(WIDTH, -1).T  # [tokens, 300]


def _is_safe(sums: Tensor) -> bool:
    least, most = sums[:, HEAD_WIDTH].aminmax()
    return _SAFE_TOTALS[0] < least.item() <= most.item() < _SAFE_TOTALS[1]


def _compose(outer: Affine, inner: Affine) -> Affine:
    weight = outer.weight.double()
    return Affine(
        (weight @ inner.weight.double()).float(),
        (weight @ inner.bias.double() + outer.bias).float(),
    )
