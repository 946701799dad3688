"""Choosing a device, and the little that differs between them."""

import os
from typing import Self

import torch

from seglab.errors import SeglabError


def available_devices() -> list[str]:
    """Best first."""
    if torch.cuda.is_available():
        count = torch.cuda.device_count()
        return ["cuda", *(f"cuda:{index}" for index in range(1, count)), "cpu"]
    return ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]


def resolve_device(device: str | torch.device) -> torch.device:
    choices = available_devices()
    name = choices[0] if device == "auto" else str(device)
    if name.removesuffix(":0") not in choices:
        key = (
            "engine.no_gpu_in_colab"
            if in_colab() and name.startswith("cuda")
            else "engine.no_such_device"
        )
        raise SeglabError(key, device=name, choices=", ".join(["auto", *choices]))
    if name == "cuda":
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device(name if name.startswith("cuda") else name.removesuffix(":0"))


def in_colab() -> bool:
    return "COLAB_RELEASE_TAG" in os.environ


def release_cache(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.empty_cache()
    elif device.type == "mps":
        torch.mps.empty_cache()


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA's allocator has an exception class; the others are known by their text."""
    signs = (
        "out of memory",
        "can't allocate memory",
        "not enough memory",
        "_ALLOC_FAILED",
        "bad_alloc",
        "Invalid buffer size",
    )
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or (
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


def out_of_memory_error(device: torch.device) -> SeglabError:
    """For a device on which not even one sentence fits."""
    return SeglabError("engine.out_of_memory", device=str(device))
