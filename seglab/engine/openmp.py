"""Keeping one thread's idle OpenMP team from slowing another thread's work."""

import ctypes
import sys
from contextlib import suppress

import torch

_SOFT_PAUSE = 1


def dismiss_idle_team() -> None:
    """End the helper threads that torch keeps for the calling thread. They return when needed.

    Each thread that calls torch gets its own team. Once the teams outnumber the cores, GNU OpenMP
    sleeps between operations instead of spinning, which halves the speed of `monpa.cut`.
    """
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):  # a build with no OpenMP, or an older one
            ctypes.CDLL(torch._C.__file__).omp_pause_resource_all(_SOFT_PAUSE)
