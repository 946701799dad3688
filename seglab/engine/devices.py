"""Choosing a device, and the little that differs between them."""

import os
from functools import cache
from typing import Self
from weakref import WeakSet

import torch

from seglab.errors import SeglabError
from seglab.wording import Message

# Models that seglab loaded for the user. They are on a GPU only while they are the one measured.
BORROWED = WeakSet[torch.nn.Module]()


def available_devices() -> list[str]:
    """The names that can be asked for, best first. Apple's GPU is untried, so it comes last."""
    if torch.cuda.is_available():
        count = torch.cuda.device_count()
        return ["cuda", *(f"cuda:{index}" for index in range(1, count)), "cpu"]
    return ["cpu", "mps"] if torch.backends.mps.is_available() else ["cpu"]


def auto_choice() -> tuple[str, Message]:
    """The device that "auto" stands for, and why."""
    if not torch.cuda.is_available():
        return "cpu", Message("engine.apple" if "mps" in available_devices() else "engine.no_cuda")
    if fault := _cuda_fault(torch.cuda.current_device()):
        return "cpu", fault
    return "cuda", Message("engine.cuda_works")


def any_gpu() -> str | None:
    """The best GPU's name, or None. Unlike "auto", this counts Apple's GPU."""
    best = "mps" if "mps" in available_devices() else auto_choice()[0]
    return None if best == "cpu" else best


def resolve_device(device: str | torch.device) -> torch.device:
    choices = available_devices()
    name = auto_choice()[0] if device == "auto" else str(device)
    if name.removesuffix(":0") not in choices:
        key = "engine.no_such_device"
        if in_colab() and name.startswith("cuda"):
            key = "engine.no_gpu_in_colab"
        raise SeglabError(key, device=name, choices=", ".join(["auto", *choices]))
    if not name.startswith("cuda"):
        return torch.device(name.removesuffix(":0"))
    index = torch.cuda.current_device() if name == "cuda" else torch.device(name).index
    if fault := _cuda_fault(index):
        raise SeglabError.of(fault)
    return torch.device("cuda", index)


@cache
def _cuda_fault(index: int) -> Message | None:
    """Why this GPU cannot be used, or None if it can.

    It tries one operation, since torch reports a GPU as available even with no kernels for it.
    """
    try:
        with CatchOutOfMemory():  # a full GPU may be free later
            torch.ones(1, device=f"cuda:{index}").add(1).item()
    except RuntimeError as error:
        return Message("engine.cuda_fails", cause=str(error).partition("\n")[0])
    return None


def is_same_device(found: torch.device, wanted: torch.device) -> bool:
    return found.type == wanted.type and wanted.index in (None, found.index)


def is_cuda(device: torch.device) -> bool:
    return device.type == "cuda"


def memory_held(device: torch.device) -> tuple[int, int]:
    """A GPU's reserved and allocated bytes."""
    if device.type == "cuda":
        return torch.cuda.memory_reserved(device), torch.cuda.memory_allocated(device)
    if device.type == "mps":
        return 0, torch.mps.current_allocated_memory()
    return 0, 0


def in_colab() -> bool:
    return "COLAB_RELEASE_TAG" in os.environ


def colab_lacks_a_gpu() -> bool:
    return in_colab() and available_devices() == ["cpu"]


def release_cache(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.empty_cache()
    elif device.type == "mps":
        torch.mps.empty_cache()


def is_out_of_memory(error: BaseException) -> bool:
    """Whether memory ran out. Only CUDA has a class for that, so the text is read too."""
    signs = (
        "out of memory",
        "can't allocate memory",
        "not enough memory",
        "_ALLOC_FAILED",
        "bad_alloc",
        "Invalid buffer size",
    )
    return isinstance(error, torch.OutOfMemoryError | MemoryError | NoRoom) or (
        isinstance(error, RuntimeError) and any(sign in str(error) for sign in signs)
    )


class CatchOutOfMemory:
    """Ends its block quietly if memory runs out, and sets `caught`.

    The error itself is dropped, because its traceback holds the tensors that filled the device.
    """

    caught = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self.caught = error is not None and is_out_of_memory(error)
        return self.caught


class NoRoom(SeglabError):
    """Not even one sentence fits on the device."""


def out_of_memory_error(device: torch.device) -> NoRoom:
    return NoRoom("engine.out_of_memory", device=str(device))
