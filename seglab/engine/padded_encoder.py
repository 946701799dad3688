"""The encoder for a GPU: padded batches of sentences of similar length, in a few large kernels."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from seglab.engine.alphabet import PADDING, Ids
from seglab.engine.gpu_batches import encoder_batches
from seglab.engine.weights import (
    DRAFT_LAYERS,
    HEADS,
    LAYERS,
    Affine,
    Weights,
    extrapolate,
    normalise,
    stack,
    widen_heads,
)

# CUDA's fused attention wants a head width that is a multiple of 8. Zeros make up the rest.
_HEAD_WIDTH = 32


class PaddedEncoder:
    """A draft works in float16, and leaves out a layer."""

    def __init__(self, weights: Weights, device: torch.device, *, draft: bool = False) -> None:
        dtype = torch.float16 if draft else torch.float32

        def placed(affine: Affine) -> Affine:
            return Affine(*(part.contiguous().to(device, dtype) for part in affine))

        heads = [
            widen_heads(part, _HEAD_WIDTH) for part in (weights.query, weights.key, weights.value)
        ]
        output = weights.attention_output
        wide_inputs = widen_heads(Affine(output.weight.T, output.bias), _HEAD_WIDTH).weight.T

        self.device, self.draft = device, draft
        self.characters = weights.characters.to(device, dtype)
        self.positions = weights.positions.to(device, dtype)
        self.embedding_norm = placed(weights.embedding_norm)
        self.projection = placed(weights.projection)
        self.qkv = placed(stack(*heads))
        self.attention_output = placed(Affine(wide_inputs, output.bias))
        self.attention_norm = placed(weights.attention_norm)
        self.expand = placed(weights.expand)
        self.contract = placed(weights.contract)
        self.output_norm = placed(weights.output_norm)
        self.classifier = placed(weights.classifier)

    def __call__(self, sentences: Sequence[Ids], capacity: int) -> Tensor:
        """Tag scores [tokens, tags] for sentences that come longest first."""
        padded, kept = [], []
        for batch in encoder_batches([len(ids) for ids in sentences], capacity, self.draft):
            own = sentences[batch.sentences]
            present = np.arange(batch.length) < np.array([len(ids) for ids in own])[:, None]
            ids = np.full(present.shape, PADDING)
            ids[present] = np.concatenate(own)
            padded.append(np.resize(ids, (batch.rows, batch.length)))  # repeats rows to fill it
            kept.append(np.flatnonzero(present))
        batches = zip(self._to_device(padded), self._to_device(kept), strict=True)
        return torch.cat(
            [self._encode(ids).flatten(0, 1).index_select(0, real) for ids, real in batches]
        ).float()

    def _to_device(self, arrays: list[Ids]) -> list[Tensor]:
        """In one copy, since each waits for the device's queue."""
        whole = torch.from_numpy(np.concatenate(arrays, axis=None)).to(self.device)
        parts = whole.split([array.size for array in arrays])
        return [part.view(array.shape) for part, array in zip(parts, arrays, strict=True)]

    def _encode(self, ids: Tensor) -> Tensor:
        attended = (ids != PADDING)[:, None, None]  # [batch, 1, 1, length]
        embedded = self.characters[ids] + self.positions[: ids.shape[1]]
        hidden = F.linear(normalise(embedded, self.embedding_norm), *self.projection)
        for _ in range(DRAFT_LAYERS if self.draft else LAYERS):
            before = hidden  # [batch, length, 300]
            hidden = normalise(self._attend(hidden, attended).add_(hidden), self.attention_norm)
            hidden = normalise(self._feed_forward(hidden).add_(hidden), self.output_norm)
        return F.linear(extrapolate(before, hidden) if self.draft else hidden, *self.classifier)

    def _attend(self, hidden: Tensor, attended: Tensor) -> Tensor:
        qkv = F.linear(hidden, *self.qkv).unflatten(2, (3, HEADS, _HEAD_WIDTH))
        query, key, value = qkv.permute(2, 0, 3, 1, 4)  # each [batch, heads, length, 32]
        context = F.scaled_dot_product_attention(query, key, value, attended, scale=1.0)
        return F.linear(context.transpose(1, 2).flatten(2), *self.attention_output)

    def _feed_forward(self, hidden: Tensor) -> Tensor:
        return F.linear(F.linear(hidden, *self.expand).relu_(), *self.contract)
