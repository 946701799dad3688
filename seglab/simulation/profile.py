"""A model's profile: its operations and tensors, as functions of a batch's size and width.

A batch's width is the length that the model pads it to. A profile is plain data, and needs no
torch. `models/profiling` makes one from real calls of a user's function.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from seglab.files.stored import Count
from seglab.text.batches import Integers, Padding

Coefficient = Annotated[float, Field(gt=-(2**63), lt=2**63)]  # so never NaN
Positive = Annotated[int, Field(strict=True, gt=0, lt=2**31)]
# The coefficients of a + bL + cL² + B(d + eL + fL²), for a batch of size B and width L.
Formula = tuple[Coefficient, Coefficient, Coefficient, Coefficient, Coefficient, Coefficient]
Kind = Literal["matmul", "attention", "convolution", "read", "allocation", "other"]
# When a tensor is freed: within its call, during the next call, or never.
Lifetime = Literal["call", "next_call", "kept"]

ZERO: Formula = (0, 0, 0, 0, 0, 0)


def terms(size: int | Integers, width: int | Integers | NDArray[np.float64]) -> NDArray[np.float64]:
    """What a formula's coefficients multiply.

    >>> float(np.dot((0, 0, 0, 0, 4, 0), terms(2, 10)))
    80.0
    """
    b, w = np.asarray(size, float), np.asarray(width, float)
    return np.stack([np.ones_like(w), w, w * w, b, b * w, b * w * w])


@dataclass(frozen=True)
class Tensor:
    """One tensor's size and life. It is freed before the operation at `freed_before`."""

    size: Formula  # bytes
    freed_before: Count
    lifetime: Lifetime = "call"


@dataclass(frozen=True)
class AttentionOptions:
    """What torch looks at in a call of `scaled_dot_product_attention`, to choose a kernel.

    Attributes:
        strided: For the query, the key and the value, whether a matrix multiplication must copy it.
        can_fuse: Whether the tensors have the four dimensions and the strides of a fused kernel.
        allows_flash, allows_efficient: False where the user has turned that kernel off.
    """

    dtype: Annotated[str, Field(pattern="^(float(16|32|64)|bfloat16)$")]
    heads: Positive
    key_heads: Positive
    head_width: Positive
    value_width: Positive
    mask: Literal["none", "bool", "float"] = "none"
    is_causal: bool = False
    has_dropout: bool = False
    keeps_gradients: bool = False
    strided: tuple[bool, bool, bool] = (True, True, True)
    can_fuse: bool = True
    allows_flash: bool = True
    allows_efficient: bool = True


@dataclass(frozen=True)
class Attention:
    """One call of attention. The tensors inside it depend on the device, so none is listed."""

    options: AttentionOptions
    batch: Formula
    queries: Formula
    keys: Formula
    mask_rows: Formula

    @property
    def shape(self) -> tuple[Formula, ...]:
        return self.batch, self.queries, self.keys, self.mask_rows


@dataclass(frozen=True)
class Operation:
    """One call of a torch operator, or all the calls of one that is repeated for each text."""

    name: str
    kind: Kind
    dtype: str
    count: Formula
    flops: Formula
    bytes_moved: Formula
    tensors: tuple[Tensor, ...]  # that it makes
    attention: Attention | None = None


@dataclass(frozen=True)
class Path:
    """What the model does with one kind of batch."""

    operations: tuple[Operation, ...]
    result_bytes: Formula = ZERO  # of the arrays among its results

    def can_be_replayed(self) -> bool:
        """Whether each tensor is freed after it is made, and attention makes exactly one."""
        for at, operation in enumerate(self.operations):
            call = operation.attention
            if call and len(operation.tensors) != 1:
                return False
            if call and call.options.heads < call.options.key_heads:
                return False
            for tensor in operation.tensors:
                if not at < tensor.freed_before <= len(self.operations):
                    return False
        return True


@dataclass(frozen=True)
class Widths:
    """The width of a batch, by the length of its longest text. `lengths` rise.

    >>> Widths((3, 8, 11), (8, 8, 16)).is_unpadded(Padding(np.array([8, 8, 3]), np.array([0, 2])))
    array([ True, False])
    """

    lengths: tuple[Count, ...]
    widths: tuple[Count, ...]

    def of(self, lengths: int | Integers) -> Integers:
        return np.ceil(np.interp(lengths, self.lengths, self.widths)).astype(np.int64)

    @property
    def added_tokens(self) -> int:
        """What the model adds to every text that is no padding, such as [CLS]."""
        is_fixed = len(self.widths) > 1 and self.widths[0] == self.widths[-1]
        return 0 if is_fixed else self._least_added

    @property
    def _least_added(self) -> int:
        return min(width - length for length, width in zip(self.lengths, self.widths, strict=True))

    def is_full(self, lengths: int | Integers) -> NDArray[np.bool_]:
        """Whether the model pads a text of that length with nothing when it is alone."""
        return np.asarray(self.of(lengths) - lengths <= self._least_added)

    def is_unpadded(self, padding: Padding) -> NDArray[np.bool_]:
        return np.asarray((padding.shortest == padding.longest) & self.is_full(padding.longest))


@dataclass(frozen=True)
class Profile:
    """A model's weights and operations.

    A batch with no padding has its own path, since transformers then makes no mask.
    """

    weights: tuple[Count, ...]  # bytes
    widths: Widths
    padded: Path
    unpadded: Path

    @property
    def operations(self) -> tuple[Operation, ...]:
        return self.padded.operations + self.unpadded.operations

    @property
    def takes_tokens(self) -> bool:
        """Whether its width counts tokens, and not features such as a bag of words."""
        return any(each.name == "embedding" for each in self.operations)

    def checks(self) -> dict[str, bool]:
        """For each field of one that was read from a file, whether it can be used."""
        lengths = self.widths.lengths
        return {
            "widths": 0 < len(lengths) == len(self.widths.widths)
            and list(lengths) == sorted(lengths),
            "padded": self.padded.can_be_replayed(),
            "unpadded": self.unpadded.can_be_replayed(),
        }

    @property
    def keeps_tensors(self) -> bool:
        """Whether each call leaves more tensors alive."""
        return any(t.lifetime == "kept" for each in self.operations for t in each.tensors)
