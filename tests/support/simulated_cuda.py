"""A CUDA card for machines that have none.

    with simulated_cuda(total=256 * MIB) as card:
        seglab.run(df, device="cuda")

seglab and monpa run unchanged, on the CPU's arithmetic. The card keeps track of which tensors
are on it, objects as CUDA does when they meet the host's, and takes their memory from seglab's
model of the allocator. It knows nothing of CUDA's kernels, their scratch memory or their speed.

It sees only the thread that entered it; another thread joins in through `with card:`.
"""

import weakref
from contextlib import contextmanager, nullcontext
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from seglab.engine import devices, tagger
from seglab.experiment import check, timing
from seglab.experiment.allocator import Allocator, CardIsFull, blocks_of
from seglab.experiment.simulation import LT_WORKSPACE, WORKSPACE
from seglab.sizes import GIB

CARD = torch.device("cuda", 0)
_MAY_MIX = {"__getitem__", "__set__", "copy_", "_has_compatible_shallow_copy_type"}
_READ_BACK = {"item", "tolist", "__bool__", "__int__", "__index__", "__float__"}


class SimulatedCard(TorchFunctionMode):
    def __init__(self, total):
        super().__init__()
        self.total = total
        self.fraction = 1.0
        self.pool = Allocator(total)
        self.read_backs = self.synchronizations = 0
        self._blocks = {}  # by the id of each storage on the card; None for an empty one
        self._workspace = {}  # the size asked for, by block

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), func.__name__
        tensors = _tensors([args, kwargs])
        on_card = any(map(self._holds, tensors))
        if name in ("to", "cpu"):
            return self._move(func, args, kwargs)
        if on_card and func == Tensor.device.__get__:
            return CARD
        if on_card and name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        on_host = any(each.dim() and not self._holds(each) for each in tensors)
        if on_card and on_host and name not in _MAY_MIX:
            raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
        self.read_backs += on_card and name in _READ_BACK
        if tensors == [] and kwargs.get("device") is not None:
            on_card, kwargs["device"] = torch.device(kwargs["device"]).type == "cuda", "cpu"
        result = func(*args, **kwargs)
        for tensor in _tensors(result) if on_card else ():
            self._allocate(tensor)
        if on_card and name in ("linear", "addmm", "matmul") and not self._workspace:
            self._workspace = {self._take(size): size for size in (WORKSPACE, LT_WORKSPACE)}
        return result

    def _move(self, func, args, kwargs):
        tensor, *rest = args
        device, dtype = torch.device("cpu"), None
        if func.__name__ == "to":
            device, dtype, *_ = torch._C._nn._parse_to(*rest, **kwargs)
        was_on_card = self._holds(tensor)
        to_card = was_on_card if device is None else device.type == "cuda"
        self.read_backs += was_on_card and not to_card
        moved = tensor.to(dtype or tensor.dtype, copy=to_card != was_on_card)
        if to_card:
            self._allocate(moved)
        return moved

    def _holds(self, tensor):
        return id(tensor.untyped_storage()) in self._blocks

    def _allocate(self, tensor):
        if self._holds(tensor):
            return
        storage = tensor.untyped_storage()
        self._blocks[id(storage)] = self._take(storage.nbytes()) if storage.nbytes() else None
        weakref.finalize(storage, self._free, id(storage))

    def _take(self, size):
        try:
            return self.pool.allocate(size)
        except CardIsFull:
            raise torch.OutOfMemoryError("CUDA out of memory.") from None

    def _free(self, storage_id):
        if block := self._blocks.pop(storage_id):
            self.pool.free(block)

    def clear_workspace(self):
        self.pool.free(*self._workspace)
        self._workspace = {}

    def _snapshot(self):
        def described(block):
            state = "inactive" if block.use == "free" else "active_allocated"
            sizes = {"size": block.size, "requested_size": self._workspace.get(block, block.size)}
            return {"address": block.address, "state": state, **sizes}

        segments = (list(map(described, blocks_of(each))) for each in self.pool.segments)
        return [{"device": 0, "blocks": blocks} for blocks in segments]

    def _set_fraction(self, fraction, device=None):
        if not (isinstance(fraction, float) and 0 <= fraction <= 1):
            raise ValueError(f"Invalid fraction value: {fraction}")
        self.fraction, self.pool.limit = fraction, fraction * self.total

    def _synchronize(self, device=None):
        self.synchronizations += 1

    def as_torch_cuda(self):
        pool = self.pool
        properties = SimpleNamespace(name="Simulated GPU", total_memory=self.total)
        return {
            "is_available": lambda: True,
            "device_count": lambda: 1,
            "current_device": lambda: 0,
            "get_device_properties": lambda device=None: properties,
            "mem_get_info": lambda device=None: (self.total - pool.reserved, self.total),
            "memory_allocated": lambda device=None: pool.allocated,
            "memory_reserved": lambda device=None: pool.reserved,
            "max_memory_allocated": lambda device=None: pool.peak_allocated,
            "max_memory_reserved": lambda device=None: pool.peak_reserved,
            "get_per_process_memory_fraction": lambda device=None: self.fraction,
            "set_per_process_memory_fraction": self._set_fraction,
            "reset_peak_memory_stats": lambda device=None: pool.reset_peaks(),
            "empty_cache": pool.empty_cache,
            "memory_snapshot": self._snapshot,
            "synchronize": self._synchronize,
        }


@contextmanager
def simulated_cuda(total=15 * GIB):
    """Nothing that seglab loads or remembers meanwhile outlives the card."""
    tagger.copy_model()  # imports monpa, which has no business on the card
    simulated = SimulatedCard(total)
    with (
        patch.multiple(torch.cuda, **simulated.as_torch_cuda()),
        patch.object(
            torch._C, "_cuda_clearCublasWorkspaces", simulated.clear_workspace, create=True
        ),
        patch.object(devices, "_cuda_fault", cache(devices._cuda_fault.__wrapped__)),
        patch.dict(tagger._loaded, clear=True),
        patch.object(check, "_references", cache(check._references.__wrapped__)),
        patch.dict(timing._cold_starts),
        simulated,
    ):
        yield simulated


_NEEDS_A_CARD = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")


@pytest.fixture(params=["simulated", pytest.param("real", marks=[pytest.mark.gpu, _NEEDS_A_CARD])])
def card(request):
    """Imported by a conftest, it runs a test on a simulated card and again on a real one."""
    with simulated_cuda() if request.param == "simulated" else nullcontext(nullcontext()) as found:
        yield found
        torch.cuda.set_per_process_memory_fraction(1.0)


def _tensors(nested):
    leaves = tree_leaves(nested)
    return [each for each in leaves if isinstance(each, Tensor) and each.layout == torch.strided]
