"""Recording each of torch's operations in a call, with the tensors that it makes and uses.

torch's modes belong to the thread that enters them, so no other thread is watched or slowed.
"""

import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from math import prod
from types import FrameType, FunctionType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from seglab.models.profiled import Obstacle
from seglab.models.profiling.operations import (
    COMPOSITE,
    READS,
    attention_step,
    changed_by,
    is_composite,
    is_new,
    is_plain,
    read_step,
    scratch_bytes,
    step_of,
    tensors_in,
)
from seglab.models.profiling.recordings import Entry, Made, Recording, Step
from seglab.models.profiling.safeguards import InTraining, Modules, Stop, frames_above, uncompiled
from seglab.models.profiling.side_effects import SideEffects, could_catch

Function = Callable[[list[str]], Sequence[Any]]

_FAST_PATH = "_transformer_encoder_layer_fwd", "_native_multi_head_attention", "_nested_tensor_from"
_LEAVING_THE_GPU = Tensor.cpu, Tensor.numpy, Tensor.tolist, Tensor.__array__
_SOFTMAXES = functional.softmax, torch.softmax, Tensor.softmax
_TORCHS_OWN = "aten", "prim", "prims", "profiler"  # other operators may allocate out of sight
_FLOAT_OBJECT = 32  # bytes, with its place in a list


class _Weight(NamedTuple):
    address: int
    tensor: Callable[[], Tensor | None]  # a weak reference
    device: torch.device


class Recorder(TorchDispatchMode):
    """Sees each operation, and notes the tensors that it makes and the weights that it uses."""

    def __init__(
        self, root: FrameType, effects: SideEffects | None = None, stop_at: int | None = None
    ) -> None:
        super().__init__()
        self.found = Recording()
        self.stopped_input: Tensor | None = None
        self._root, self._effects, self._stop_at = root, effects, stop_at
        self._modules = Modules(root)
        self._is_paused = self._has_read_a_number = False
        self._made = WeakKeyDictionary[torch.UntypedStorage, Made]()
        # What it used and did not make. The count includes those that are gone again.
        self._older = WeakKeyDictionary[torch.UntypedStorage, torch.device]()
        self._older_count = Counter[torch.device]()
        # For a tensor that was worked out from weights, the first of them.
        self._origins = WeakKeyDictionary[torch.UntypedStorage, _Weight]()
        self._device_tensors = WeakValueDictionary[int, Tensor]()  # all but those from .cpu()
        self._devices: list[torch.device] = []  # of each step

    def run(self, function: Function, texts: list[str], also: AbstractContextManager[Any]) -> None:
        try:
            with uncompiled(), self, also:
                results = function(texts)
        finally:
            self._modules.put_back_replaced_buffers()
            if self._modules.in_training is not None:  # whatever the function made of `Stop`
                raise InTraining(self._modules.in_training) from None
        self.found.result_bytes = _array_bytes(results)

    def finish(self) -> Recording:
        """Completes the recording. Call it once the results are gone."""
        found = self.found
        held = {id(each.untyped_storage()) for each in self._device_tensors.values()}
        for storage, made in self._made.items():
            made.outlives_call = id(storage) in held or not made.is_read_on_host
        if not found.entry:
            found.obstacle = found.obstacle or "not_torch"
            return found
        device = found.entry.device
        older = [storage for storage, place in self._older.items() if place == device]
        if len(older) < self._older_count[device]:  # one came from nowhere, and is gone again
            self._give_up("other_thread")
        owned = filter(is_plain, self._modules.tensors())
        storages = [each.untyped_storage() for each in owned if each.device == device]
        weights = (each for each in dict.fromkeys([*storages, *older]) if each not in self._made)
        found.weights = tuple(size for each in weights if (size := each.nbytes()))
        found.modules = [weakref.ref(each) for each in self._modules]
        found.keep_steps([each == device for each in self._devices])
        return found

    def attend(self, func: Any, args: Any, kwargs: Any) -> Tensor:
        with self._paused():
            output: Tensor = func(*args, **kwargs)
        inputs = tensors_in([args, kwargs])
        if all(map(is_plain, inputs)):
            self._add(attention_step(self._site(), output, *args, **kwargs), inputs, [output])
        return output

    def widen_softmax(self, func: Any, args: Any, kwargs: Any) -> Tensor:
        """Records a softmax from float16 to float32 as a GPU runs it, with no copy of the input."""
        with self._paused():
            output: Tensor = func(*args, **kwargs)
        self._add(step_of(self._site(), "_softmax", [args[0]], [output]), [args[0]], [output])
        return output

    def read(self, func: Any, args: Any, kwargs: Any) -> Any:
        """Records a copy to the host. Keeping that copy would keep nothing on a GPU."""
        tensor = args[0]
        if not is_plain(tensor) or id(tensor) not in self._device_tensors:
            return func(*args, **kwargs)
        with self._paused():
            result = func(*args, **kwargs)
            if result is tensor and not tensor.requires_grad:
                result = tensor.detach()  # another object, so that the two can be told apart
        self._made[tensor.untyped_storage()].is_read_on_host = True
        self._add(read_step(self._site(), func.__name__, tensor), [tensor], [])
        return result

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if self._is_paused:
            return func(*args, **kwargs)
        name, inputs = func.overloadpacket.__name__, tensors_in([args, kwargs])
        if name.startswith(_FAST_PATH):
            self._give_up("fused")
        if torch._C._current_graph_task_id() >= 0:
            self._give_up("backward")
        if func.namespace not in _TORCHS_OWN or not all(map(is_plain, inputs)):
            self._give_up("untraceable")
            return func(*args, **kwargs)
        if is_composite(func):  # inference mode leaves these whole, which would hide their tensors
            with self:
                return func._op_dk(COMPOSITE, *args, **kwargs)

        is_fresh = name == "lift_fresh"  # made from Python's or NumPy's values
        if not is_fresh:
            self._note_inputs(func, name, args, kwargs, inputs)
        result = func(*args, **kwargs)
        outputs = tensors_in(result)
        if not all(map(is_plain, outputs)):
            self._give_up("untraceable")
            return result
        writes = func._schema.is_mutable or any(is_new(each, inputs) for each in outputs)
        if is_fresh or name in READS or writes:
            if inputs or outputs:
                self._add(step_of(self._site(), name, inputs, outputs), inputs, outputs)
        elif inputs and id(inputs[0]) in self._device_tensors:
            self._device_tensors.update({id(view): view for view in outputs})
        return result

    def _note_inputs(
        self, func: Any, name: str, args: Any, kwargs: Any, inputs: list[Tensor]
    ) -> None:
        older = [each for each in inputs if each.untyped_storage() not in self._made]
        for each in older:
            if each.untyped_storage() not in self._older and each.untyped_storage().nbytes() > 8:
                self._older[each.untyped_storage()] = each.device
                self._older_count[each.device] += 1
        # Reading a frame's variables can keep them alive, so a call that is solved from avoids it.
        if self._effects:
            for each in older:
                self._modules.meet(each)
        if (older or self._effects) and (changed := changed_by(func, name, args, kwargs)):
            is_older = any(each.untyped_storage() not in self._made for each in changed)
            if is_older or self._effects:
                self._modules.guard(changed, is_older=is_older)
        if func.is_view or name == "_unsafe_view":
            return
        origins = [self._origin(each) for each in inputs]
        if name in READS:
            self._has_read_a_number |= any(origins)
        elif weight := next(filter(None, origins), None):
            pairs = zip(inputs, origins, strict=True)
            given = [e for e, origin in pairs if not origin and e.untyped_storage() in self._made]
            self._note_use(name, weight, given, [each for each in older if _is_weight(each)])

    def _note_use(
        self, name: str, weight: _Weight, given: list[Tensor], used: list[Tensor]
    ) -> None:
        """`given` are the inputs made from the texts alone, and `used` those that are weights."""
        found = self.found
        is_autocasts = name == "_to_copy"  # it turns gradients on for the copies that it keeps
        if torch.is_grad_enabled() and any(e.requires_grad for e in used) and not is_autocasts:
            found.keeps_gradients = True
        if given and weight.address == self._stop_at:
            if not could_catch(self._root):
                self.stopped_input = given[0]
                raise Stop
            found.obstacle = "cannot_stop"
        if given and not found.entry:
            takes_ids = not given[0].is_floating_point()
            found.entry = Entry(*weight, tuple(given[0].shape), takes_ids)
            found.passes.append(found.entry.shape)
            if self._effects:
                self._effects.reach_model()
        elif found.entry and used and name == "embedding" and weight.address == found.entry.address:
            if given:
                found.passes.append(tuple(given[0].shape))
            else:
                found.obstacle = "generates"
        elif used and self._has_read_a_number:
            self._give_up("branches")

    def _add(self, step: Step, inputs: list[Tensor], outputs: list[Tensor]) -> None:
        steps, is_fresh = self.found.steps, step.name == "lift_fresh"
        origin = None if is_fresh else next(filter(None, map(self._origin, inputs)), None)
        if scratch := scratch_bytes(step.name, inputs, outputs):
            step.made.append(Made(scratch, freed_before=len(steps) + 1))
        for output in outputs:
            storage = output.untyped_storage()
            if is_fresh or is_new(output, inputs):
                if storage not in self._made:
                    self._made[storage] = made = Made(storage.nbytes())
                    weakref.finalize(storage, made.free, steps).atexit = False
                    step.made.append(made)
                self._device_tensors[id(output)] = output
            if made_before := self._made.get(storage):
                made_before.size = max(made_before.size, storage.nbytes())  # `out=` resizes it
                if origin:
                    self._origins[storage] = origin
            if output.is_floating_point():
                self.found.float_types.add(output.dtype)
        steps.append(step)
        self._devices.append((outputs or inputs)[0].device)

    def _origin(self, tensor: Tensor) -> _Weight | None:
        storage = tensor.untyped_storage()
        if storage not in self._made and _is_weight(tensor):
            return _Weight(storage.data_ptr(), weakref.ref(tensor), tensor.device)
        return self._origins.get(storage)

    def _site(self) -> int:
        """A hash of the lines of code that led here."""
        if self._stop_at is not None:
            return 0
        lines = []
        for frame in frames_above(self._root):
            lines.append((id(frame.f_code), frame.f_lineno))
            if frame.f_code.co_name == "compile_wrapper":
                self.found.is_compiled = True
            elif frame.f_globals.get("__name__") == "torch.nn.modules.rnn":
                self._give_up("recurrent")
        return hash(tuple(lines))

    def _give_up(self, obstacle: Obstacle) -> None:
        """The call goes on, but no profile can be made of it."""
        self.found.obstacle = self.found.obstacle or obstacle

    @contextmanager
    def _paused(self) -> Iterator[None]:
        was_paused, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = was_paused


class WholeCalls(TorchFunctionMode):
    """Shows the recorder what never reaches it in one piece: attention, and copies to the host."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is functional.scaled_dot_product_attention:
            return self._recorder.attend(func, args, kwargs)
        is_widened = func in _SOFTMAXES and args and kwargs.get("dtype") == torch.float32
        if is_widened and args[0].dtype == torch.float16 and is_plain(args[0]):
            return self._recorder.widen_softmax(func, args, kwargs)
        if func in _LEAVING_THE_GPU:
            return self._recorder.read(func, args, kwargs)
        if func is functional.multi_head_attention_forward:
            # A mode is off inside the functions that it handles, and this one calls attention.
            names = func.__globals__ | {"has_torch_function": lambda _: False}
            unhandled = FunctionType(func.__code__, names, argdefs=func.__defaults__)
            with self:
                return unhandled(*args, **kwargs)
        return func(*args, **kwargs)


def _is_weight(tensor: Tensor) -> bool:
    """Whether a tensor from before the call looks like a weight."""
    return tensor.is_floating_point() and (tensor.ndim > 1 or tensor.requires_grad)


def _array_bytes(value: Any) -> int:
    """What a run keeps of these results, without any strings and small objects."""
    if isinstance(value, Tensor | np.ndarray):
        return prod(value.shape) * value.itemsize
    if isinstance(value, Mapping):
        value = list(value.values())
    if not isinstance(value, list | tuple) or not value:
        return 0
    if isinstance(value[0], float):
        return _FLOAT_OBJECT * len(value)
    return sum(map(_array_bytes, value))
