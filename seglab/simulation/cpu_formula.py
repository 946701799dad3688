"""The tensors and the process memory that `monpa.cut_batch` needs on a CPU, by formula."""

import platform

import numpy as np

from seglab.simulation.monpa_sizes import FLOAT, TAGS
from seglab.sizes import MIB
from seglab.text.batches import Integers, Padding

ALLOCATOR_SLACK = 1.4  # what an allocator holds, over what is alive
_TAG_TABLE = FLOAT * TAGS * TAGS
_LARGEST_HEAP_BLOCK = 32 * MIB  # glibc maps a larger one on its own, and gives it back


def tensor_bytes(padding: Padding) -> Integers:
    """Each batch's peak of live tensors, without the weights.

    The encoder's peak is two [heads, length, length] tables and the activations; on short
    sentences the Viterbi's two [tags, tags] tables and its history are larger.
    """
    length = padding.longest + 2
    floats: Integers = np.maximum(24 * length**2 + 2530 * length, 100_000 + 1000 * length)
    return FLOAT * padding.sizes * floats


def process_bytes(padding: Padding) -> Integers:
    """The most that each batch can add to a process on a CPU."""
    needed = (tensor_bytes(padding) * ALLOCATOR_SLACK).astype(np.int64)
    if platform.libc_ver()[0] != "glibc":
        return needed
    # At each step monpa's Viterbi frees a table whose memory glibc may fail to reuse.
    table = padding.sizes * _TAG_TABLE
    return needed + np.where(table <= _LARGEST_HEAP_BLOCK, table * (padding.longest + 2), 0)
