"""Giving the heap's free memory back to the system, so that a process's size shows new use."""

import ctypes
from contextlib import suppress
from typing import Any

from seglab.sizes import MIB


class _HeapInfo(ctypes.Structure):
    """glibc's `mallinfo2`, of which only the free bytes are read."""

    _fields_ = (
        ("earlier", ctypes.c_size_t * 8),
        ("free_bytes", ctypes.c_size_t),
        ("later", ctypes.c_size_t),
    )


def trim_heap() -> None:
    """It does nothing where the C library is not glibc."""
    with suppress(OSError, AttributeError, TypeError):
        libc = ctypes.CDLL(None)
        libc.malloc_trim(0)
        _trim_end_of_threads_heap(libc)


def _trim_end_of_threads_heap(libc: Any) -> None:
    """`malloc_trim` keeps the end of any heap but the main thread's, which can be 64 MiB.

    It does release a gap before the end. So this takes all that is free, without touching it, and
    frees everything but the last block.
    """
    libc.mallinfo2.restype, libc.malloc.restype = _HeapInfo, ctypes.c_void_p
    libc.malloc.argtypes, libc.free.argtypes = [ctypes.c_size_t], [ctypes.c_void_p]
    *blocks, last = (libc.malloc(MIB) for _ in range(libc.mallinfo2().free_bytes // MIB + 1))
    for block in blocks:
        libc.free(block)
    libc.malloc_trim(0)
    libc.free(last)
