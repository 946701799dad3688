"""The machine that a measurement was made on."""

from collections.abc import Mapping
from dataclasses import dataclass

from seglab.files.stored import Count


@dataclass(frozen=True)
class Machine:
    device: str
    name: str
    threads: Count
    system: str
    versions: Mapping[str, str]
