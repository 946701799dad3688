"""The kernels that a user's model launches, and its waits, from its profile.

Until a batch's shape is known, every amount here is a `Formula`'s six coefficients.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from seglab.simulation.attention import BYTES, kernel_for
from seglab.simulation.cards import Capability
from seglab.simulation.profile import AttentionOptions, Operation, Path, Profile, terms
from seglab.simulation.schedule import Floats, KernelKind, Kernels, Schedule, Shapes, Stage
from seglab.text.batches import Padding

_LAYER = 24  # operations, which are few enough to be taken as evenly mixed
_MOST_STAGES = 16  # that a deep model is cut into, besides those that its reads end
_BATCHED = {"bmm", "baddbmm", "addbmm"}
_SIZED_BY_VALUES = {"nonzero", "masked_select", "_unique2", "unique_dim", "unique_consecutive"}
# No batch that fits comes near these. With more, a sum of times would lose its smallest parts.
_MOST_WORK, _MOST_COUNT = 2**56, 2**31
_ZERO, _ONE = np.zeros(6), np.array([1.0, 0, 0, 0, 0, 0])
_WIDTHS_FOR_A_CURVE = 3  # with fewer, a profile's formulas hold at those widths only


class ProfileSchedule:
    """A profile's stages on GPUs of one compute capability."""

    def __init__(self, profile: Profile, capability: Capability) -> None:
        self._widths = profile.widths
        self._paths = {
            False: list(_stages(profile.padded, capability)),
            True: list(_stages(profile.unpadded, capability)),
        }
        self._takes_tokens = profile.takes_tokens

    def of(self, padding: Padding) -> list[Schedule]:
        is_unpadded = self._widths.is_unpadded(padding)
        return [
            self._schedule(stages, Shapes.of(padding, chosen))
            for path, stages in self._paths.items()
            if (chosen := is_unpadded == path).any()
        ]

    def _schedule(self, stages: Sequence[Stage], shapes: Shapes) -> Schedule:
        width = np.maximum(1, self._widths.of(shapes.longest))
        real = np.clip(self._unpadded_width(shapes), 1, width)
        basis = terms(shapes.sizes, width)
        whole = _merged(kernels for stage in stages for kernels in stage.kernels)
        if len(set(self._widths.widths)) >= _WIDTHS_FOR_A_CURVE:
            unpadded = [_at(each, terms(shapes.sizes, real)) for each in whole]
        else:
            unpadded = [_shrunk(each, basis, real / width) for each in whole]
        padded = []
        for stage in stages:
            waits = _count(stage.waits, basis) if np.any(stage.waits) else 0
            padded.append(Stage([_at(each, basis) for each in stage.kernels], waits))
        return Schedule(padded, [Stage(unpadded)], shapes.repeats)

    def _unpadded_width(self, shapes: Shapes) -> Floats:
        """What the model would be given for each shape's mean text, if it padded nothing."""
        widths = self._widths
        if not self._takes_tokens:  # its features may have any number for each character
            return np.asarray(np.interp(shapes.mean_length, widths.lengths, widths.widths))
        return shapes.mean_length + widths.added_tokens


def _stages(path: Path, capability: Capability) -> Iterator[Stage]:
    operations = _without_tokenizing(path.operations)
    made_on_host = [each.count for each in operations if _is_copied_in(each)]
    yield Stage(waits=np.sum(made_on_host, 0) if made_on_host else _ONE)  # it copies the inputs in

    operations = [each for each in operations if each.kind != "allocation"]
    length, kernels = max(_LAYER, len(operations) / _MOST_STAGES), list[Kernels]()
    for operation in operations:
        kernels += _kernels(operation, capability)
        if operation.kind == "read" or operation.name in _SIZED_BY_VALUES:
            yield Stage(_merged(kernels), waits=np.array(operation.count))
            kernels = []
        elif len(kernels) >= length:
            yield Stage(_merged(kernels))
            kernels = []
    if kernels:
        yield Stage(_merged(kernels))


def _without_tokenizing(operations: Sequence[Operation]) -> list[Operation]:
    """Leaves out what is done for each text before the model starts, such as `pad_sequence`.

    A profile that was made on a CPU does not say where that runs, and it is usually on the host.
    """
    start = next((at for at, each in enumerate(operations) if _is_a_layer(each)), 0)
    once_a_batch = (each for each in operations[:start] if not any(each.count[3:]))
    return [*once_a_batch, *operations[start:]]


def _is_a_layer(operation: Operation) -> bool:
    return operation.kind in ("matmul", "convolution") or "embedding" in operation.name


def _is_copied_in(operation: Operation) -> bool:
    """Whether it makes a tensor from Python's values. An empty one needs no copy."""
    return operation.name == "lift_fresh" and any(any(each.size) for each in operation.tensors)


def _kernels(operation: Operation, capability: Capability) -> list[Kernels]:
    count, moved, flops = np.array([operation.count, operation.bytes_moved, operation.flops], float)
    if operation.attention:
        options = operation.attention.options
        call = Kernels(count, moved, flops, "attention", options.dtype)
        return _attention(call, options, capability)
    match operation.kind:
        case "matmul" if operation.name in _BATCHED:
            return [Kernels(count, moved, flops, "batched_matmul", operation.dtype)]
        case "matmul" | "convolution":
            return [Kernels(count, moved, flops, operation.kind, operation.dtype)]
        case "read":
            return []
    return [_plain(count, moved)]


def _attention(call: Kernels, options: AttentionOptions, capability: Capability) -> list[Kernels]:
    """The kernels of `attention.attend`, whose sizes follow from the call's arithmetic."""
    count, number = call.launches, BYTES[options.dtype]
    cells = call.flops / (2 * (options.head_width + options.value_width))
    kernel, mask_cells, kernels = kernel_for(options, capability), cells / options.heads, []
    if options.mask == "bool":  # every kernel adds a mask of floats
        kernels.append(_plain(3 * count, (1 + number) * mask_cells))
    if kernel == "efficient" and options.mask != "none":  # it aligns the mask, at most widths
        kernels.append(_plain(2 * count, 3 * number * mask_cells))
    if kernel != "math":
        return [*kernels, call]

    exact, is_half = max(4, number), number == 2
    scores = exact * cells
    operand = call.bytes_moved / 4 * exact / number  # the query, key, value or result, roughly
    copies = sum(options.strided) if options.heads == options.key_heads else 2 + options.strided[0]
    dtype = "float32" if is_half else options.dtype
    kernels += [
        _plain((2 + copies) * count, (2 + copies) * 2 * operand),  # it scales the query and key
        Kernels(2 * count, 2 * scores + 4 * operand, call.flops, "batched_matmul", dtype),
        _plain(count, 2 * scores),  # softmax
        _plain(4 * count, 3 * scores + 2 * cells),  # it clears the rows that are wholly masked
    ]
    if options.mask != "none" or options.is_causal:
        kernels.append(_plain(count, 2 * scores))
    if options.is_causal:  # it makes the mask
        kernels.append(_plain(5 * count, _ZERO))
    if options.has_dropout:
        kernels.append(_plain(count, 2 * scores + cells))
    if is_half:  # to float32, and back
        kernels.append(_plain(5 * count, 1.5 * (4 * operand + scores)))
    return kernels


def _plain(launches: float | Floats, bytes_moved: float | Floats) -> Kernels:
    """Kernels that only their bytes limit, such as an addition."""
    return Kernels(launches, bytes_moved, _ZERO)


def _merged(kernels: Iterable[Kernels]) -> list[Kernels]:
    """The kernels added up, with one entry for each kind and type."""
    sums: dict[tuple[KernelKind, str], Floats] = {}
    for launches, moved, flops, kind, dtype in kernels:
        sums[kind, dtype] = np.array([launches, moved, flops]) + sums.get((kind, dtype), 0)
    return [Kernels(each[0], each[1], each[2], *key) for key, each in sums.items()]


def _at(kernels: Kernels, basis: Floats) -> Kernels:
    """The kernels' amounts for some shapes of batch, whose `terms` are the `basis`."""
    return kernels._replace(
        launches=_count(kernels.launches, basis),
        bytes_moved=_value(kernels.bytes_moved, basis),
        flops=_value(kernels.flops, basis),
    )


def _shrunk(kernels: Kernels, basis: Floats, share: Floats) -> Kernels:
    """Like `_at`, with each text's work times `share`, or for attention its square."""
    power = 2 if kernels.kind in ("attention", "batched_matmul") else 1
    shrunk = _at(kernels, np.concatenate([basis[:3], basis[3:] * share**power]))
    return shrunk._replace(launches=_count(kernels.launches, basis))


def _value(formula: float | Floats, basis: Floats) -> Floats:
    """Its value within bounds, since it can be negative at a size that it was not solved from."""
    return np.asarray(np.clip(np.dot(formula, basis), 0, _MOST_WORK))


def _count(formula: float | Floats, basis: Floats) -> Floats:
    """A number of launches or waits. Whatever is in a profile ran at least once."""
    return np.clip(_value(formula, basis), 1, _MOST_COUNT)
