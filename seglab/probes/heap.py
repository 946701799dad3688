"""Giving the heap's free memory back to the system, so that a process's size shows new use."""

import ctypes
import mmap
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
    """Gives free memory back to the system, where the C library is glibc."""
    with suppress(OSError, AttributeError, TypeError):
        libc = ctypes.CDLL(None)
        _release_end_of_threads_heap(libc)
        libc.malloc_trim(0)


def _release_end_of_threads_heap(libc: Any) -> None:
    """`malloc_trim` keeps the end of any heap but the first, which can be 64 MiB.

    A thread has such a heap, and so has the main thread once an allocation has failed. This takes
    all that is free, gives its pages back to the system, and frees it again.
    """
    libc.mallinfo2.restype, libc.malloc.restype = _HeapInfo, ctypes.c_void_p
    libc.malloc.argtypes, libc.free.argtypes = [ctypes.c_size_t], [ctypes.c_void_p]
    libc.madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
    blocks = [libc.malloc(MIB) for _ in range(libc.mallinfo2().free_bytes // MIB)]
    for block in filter(None, blocks):
        first_page = block + -block % mmap.PAGESIZE  # only the pages that lie wholly inside it
        libc.madvise(first_page, MIB - mmap.PAGESIZE, mmap.MADV_DONTNEED)
        libc.free(block)
