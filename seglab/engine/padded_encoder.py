"""The encoder for a GPU: padded batches of sentences of similar length, in a few large kernels."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from seglab.engine.alphabet import PADDING, Ids
from seglab.engine.gpu_batches import EncoderBatch, encoder_batches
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
# Not cuDNN's, which plans anew for each shape, and whose rounding could then vary with the batch.
_ATTENTION_KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class PaddedEncoder:
    """Computes tag scores. With `draft`, it works in float16 and leaves out the last layer."""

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
        batches, arrays = lay_out(sentences, capacity, self.draft)
        # In one copy, since each waits for the device's queue.
        whole = torch.from_numpy(np.concatenate(arrays)).to(self.device)
        parts = whole.split([len(each) for each in arrays])
        inputs = zip(batches, parts[::3], parts[1::3], parts[2::3], strict=True)
        with sdpa_kernel(_ATTENTION_KERNELS):
            return torch.cat(
                [
                    self._encode(ids, positions, batch.groups).index_select(0, real)
                    for batch, ids, positions, real in inputs
                ]
            ).float()

    def _encode(self, ids: Tensor, positions: Tensor, groups: list[tuple[int, int]]) -> Tensor:
        mask = self.characters.new_zeros(len(ids)).masked_fill_(ids == PADDING, -torch.inf)
        embedded = self.characters[ids].add_(self.positions[positions])
        hidden = F.linear(normalise(embedded, self.embedding_norm), *self.projection)
        for _ in range(DRAFT_LAYERS if self.draft else LAYERS):
            before = hidden  # [tokens, 300]
            hidden = normalise(self._attend(hidden, mask, groups).add_(hidden), self.attention_norm)
            hidden = normalise(self._feed_forward(hidden).add_(hidden), self.output_norm)
        return F.linear(extrapolate(before, hidden) if self.draft else hidden, *self.classifier)

    def _attend(self, hidden: Tensor, mask: Tensor, groups: list[tuple[int, int]]) -> Tensor:
        qkv, contexts, end = F.linear(hidden, *self.qkv), [], 0
        for rows, length in groups:
            start, end = end, end + rows * length
            heads = qkv[start:end].view(rows, length, 3, HEADS, _HEAD_WIDTH)
            query, key, value = heads.permute(2, 0, 3, 1, 4)  # each [rows, heads, length, 32]
            keys_mask = mask[start:end].view(rows, 1, 1, length)
            context = F.scaled_dot_product_attention(query, key, value, keys_mask, scale=1.0)
            contexts.append(context.transpose(1, 2).reshape(end - start, -1))
        if self.draft:  # nothing reads the positions past the last group, so any values will do
            contexts = [torch.cat([*contexts, qkv.view(3 * len(qkv), -1)[: len(qkv) - end]])]
        return F.linear(contexts[0], *self.attention_output)

    def _feed_forward(self, hidden: Tensor) -> Tensor:
        return F.linear(F.linear(hidden, *self.expand).relu_(), *self.contract)


def lay_out(
    sentences: Sequence[Ids], capacity: int, draft: bool
) -> tuple[list[EncoderBatch], list[Ids]]:
    """The encoder's batches, and the three `_inputs` of each."""
    batches = list(encoder_batches([len(ids) for ids in sentences], capacity, draft))
    arrays = [each for batch in batches for each in _inputs(sentences[batch.sentences], batch)]
    return batches, arrays


def _inputs(sentences: Sequence[Ids], batch: EncoderBatch) -> tuple[Ids, Ids, Ids]:
    """Each token's ID and position in its sentence, and which tokens are not padding."""
    widths = [length for rows, length in batch.groups for _ in range(rows)]
    own = np.concatenate([np.arange(len(each)) for each in sentences])
    real = own + np.repeat(np.cumsum([0, *widths[:-1]]), [len(each) for each in sentences])
    ids, positions = np.full(batch.tokens, PADDING), np.zeros(batch.tokens, np.int64)
    ids[real], positions[real] = np.concatenate(sentences), own
    return ids, positions, real
