"""monpa's checkpoint, rearranged for inference. Its parameter names live only here."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

LAYERS = 8  # one set of weights, applied eight times
DRAFT_LAYERS = 7
HEADS = 12
HEAD_WIDTH = 25
WIDTH = HEADS * HEAD_WIDTH
_NORM_EPSILON = 1e-12
_LAYER = "albert.encoder.albert_layer_groups.0.albert_layers.0"


class Affine(NamedTuple):
    weight: Tensor  # [out, in] for a linear map, [width] for a norm
    bias: Tensor


@dataclass(frozen=True)
class Weights:
    characters: Tensor  # [vocabulary, 128]
    positions: Tensor  # [400, 128], with the one token type added in
    embedding_norm: Affine
    projection: Affine  # 128 -> 300
    query: Affine  # already divided by the square root of the head width
    key: Affine
    value: Affine
    attention_output: Affine
    attention_norm: Affine
    expand: Affine  # 300 -> 1200
    contract: Affine  # 1200 -> 300
    output_norm: Affine
    classifier: Affine  # 300 -> 222 tags
    start: Tensor  # [tags]
    transitions: Tensor  # [from, to]
    end: Tensor  # [tags]

    @classmethod
    def of(cls, network: torch.nn.Module) -> "Weights":
        state = network.state_dict()

        def affine(name: str, scale: float | None = None) -> Affine:
            weight, bias = state[f"{name}.weight"], state[f"{name}.bias"]
            return Affine(weight * scale, bias * scale) if scale else Affine(weight, bias)

        return cls(
            characters=state["albert.embeddings.word_embeddings.weight"],
            positions=state["albert.embeddings.position_embeddings.weight"]
            + state["albert.embeddings.token_type_embeddings.weight"][0],
            embedding_norm=affine("albert.embeddings.LayerNorm"),
            projection=affine("albert.encoder.embedding_hidden_mapping_in"),
            query=affine(f"{_LAYER}.attention.query", 1 / math.sqrt(HEAD_WIDTH)),
            key=affine(f"{_LAYER}.attention.key"),
            value=affine(f"{_LAYER}.attention.value"),
            attention_output=affine(f"{_LAYER}.attention.dense"),
            attention_norm=affine(f"{_LAYER}.attention.LayerNorm"),
            expand=affine(f"{_LAYER}.ffn"),
            contract=affine(f"{_LAYER}.ffn_output"),
            output_norm=affine(f"{_LAYER}.full_layer_layer_norm"),
            classifier=affine("classifier"),
            start=state["crf_layer.start_transitions"],
            transitions=state["crf_layer.transitions"],
            end=state["crf_layer.end_transitions"],
        )


def monpa_emissions(network: torch.nn.Module, ids: Tensor) -> Tensor:
    """One sentence's tag scores [length, tags], rounded bit for bit as in `monpa.cut`."""
    ids = ids[None]
    hidden = network.get_submodule("albert")(ids, torch.ones_like(ids), torch.zeros_like(ids))[0]
    emissions: Tensor = network.get_submodule("classifier")(hidden)
    return emissions[0]


def normalise(hidden: Tensor, norm: Affine) -> Tensor:
    return F.layer_norm(hidden, norm.weight.shape, norm.weight, norm.bias, _NORM_EPSILON)


def extrapolate(before: Tensor, after: Tensor) -> Tensor:
    """A draft's estimate of the last layer's output: the step of the layer before, repeated."""
    return torch.add(before.neg_(), after, alpha=2, out=before)


def stack(*maps: Affine) -> Affine:
    """Several linear maps of one input, as one multiplication."""
    return Affine(torch.cat([m.weight for m in maps]), torch.cat([m.bias for m in maps]))


def widen_heads(linear: Affine, width: int, fill: float = 0.0) -> Affine:
    """The same map with each head padded to `width` by outputs that are always `fill`."""
    extra = width - HEAD_WIDTH
    weight = F.pad(linear.weight.unflatten(0, (HEADS, -1)), (0, 0, 0, extra))
    bias = F.pad(linear.bias.unflatten(0, (HEADS, -1)), (0, extra), value=fill)
    return Affine(weight.flatten(0, 1), bias.flatten())
