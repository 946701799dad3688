"""Amounts of memory, as people type and read them."""

import re
from unicodedata import normalize

from seglab.errors import SeglabError

MIB = 2**20
GIB = 2**30
DEFAULT_MEMORY_LIMIT = GIB  # the engine's
_LEAST_LIMIT = 64 * MIB
_UNITS = {
    "": 1,
    "b": 1,
    "kb": 10**3,
    "mb": 10**6,
    "gb": 10**9,
    "k": 2**10,
    "kib": 2**10,
    "m": MIB,
    "mib": MIB,
    "g": GIB,
    "gib": GIB,
}


def parse_memory_limit(limit: int | str) -> int:
    """Bytes, from a number of them or from text with a unit.

    >>> parse_memory_limit("1.5 GiB") == parse_memory_limit("１５３６Ｍ") == 1536 * MIB
    True
    """
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]*)\s*", normalize("NFKC", str(limit)).lower())
    if not found or found[2] not in _UNITS or float(found[1]) * _UNITS[found[2]] < _LEAST_LIMIT:
        raise SeglabError("common.bad_memory_limit", value=limit, least=format_size(_LEAST_LIMIT))
    return int(float(found[1]) * _UNITS[found[2]])


def engine_limit(cap: int | None) -> int:
    """The memory that the engine works in under a run's cap."""
    return min(cap or DEFAULT_MEMORY_LIMIT, DEFAULT_MEMORY_LIMIT)


def exact_size(size: int) -> int | str:
    """A size as `parse_memory_limit` reads it back, with a unit where that loses nothing."""
    for unit, name in ((GIB, "GiB"), (MIB, "MiB"), (10**6, "MB")):
        if not size % unit:
            return f"{size // unit}{name}"
    return size


def format_size(size: float) -> str:
    """
    >>> format_size(8.8 * MIB), format_size(564 * MIB), format_size(15110 * MIB)
    ('8.8 MiB', '564 MiB', '14.8 GiB')
    """
    if size >= 999.5 * MIB:
        decimals = 2 if size < 10 * GIB else 1
        return f"{size / GIB:.{decimals}f} GiB"
    decimals = 1 if 0 < size < 10 * MIB else 0
    return f"{size / MIB:.{decimals}f} MiB"
