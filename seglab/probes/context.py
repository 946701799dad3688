"""What a run is measured with: a device, its memory probe, a dictionary and a clock."""

import platform
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version

import torch

from seglab.device_kinds import KINDS, DeviceKind
from seglab.engine.devices import resolve_device
from seglab.engine.dictionary import Dictionary
from seglab.engine.userdict import UserDict, load_dictionary
from seglab.probes.device_probes import Probe, probe_for
from seglab.probes.machine import Machine
from seglab.sizes import format_size
from seglab.wording import say


@dataclass(frozen=True)
class RunContext:
    device: torch.device
    probe: Probe
    dictionary: Dictionary
    timer: Callable[[], float] = time.perf_counter

    @classmethod
    def on(cls, device: str = "auto", userdict: UserDict = None) -> "RunContext":
        found = resolve_device(device)
        return cls(found, probe_for(found), load_dictionary(userdict, match="forced"))

    def clock(self) -> float:
        """Seconds, read once the device has finished what it was given."""
        self.probe.synchronize()
        return self.timer()

    @property
    def kind(self) -> DeviceKind:
        return KINDS[self.probe.kind]

    def machine(self) -> Machine:
        packages = {name: version(name) for name in ("seglab", "monpa", "torch", "pandas")}
        return Machine(
            device=str(self.device),
            name=self.probe.name,
            threads=torch.get_num_threads(),
            system=platform.system(),
            versions={"python": platform.python_version(), **packages},
        )


@dataclass(frozen=True)
class Memory:
    """Bytes. `free` is reserved but not allocated; `available` is what the device has left."""

    device: str
    total: int
    reserved: int
    allocated: int
    free: int
    available: int

    def __repr__(self) -> str:
        sizes = {name: format_size(size) for name, size in vars(self).items() if name != "device"}
        place = KINDS[torch.device(self.device).type].place.lower()
        return say(f"run.{place}_memory", "en", device=self.device, **sizes)


def memory(*, device: str = "auto") -> Memory:
    """The device's memory now. On a CPU, reserved is this process and allocated its tensors."""
    context = RunContext.on(device)
    now, probe = context.probe.now(), context.probe
    return Memory(str(context.device), probe.total, *now, now.free, probe.available())
