"""Reading each kind of device's memory: now, and at its peak during one batch."""

import gc
import platform
import re
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import psutil
import torch

from seglab.device_kinds import KindName
from seglab.engine.devices import BORROWED, memory_held
from seglab.engine.monpa_adapter import move_monpa_off_the_gpu
from seglab.engine.tagger import unload_taggers
from seglab.engine.threads import around_task
from seglab.probes.heap import trim_heap
from seglab.probes.snapshots import users_pool
from seglab.probes.tensor_watch import TensorWatch, all_live_tensors
from seglab.simulation.cards import CONTEXT, Card, Host, Room
from seglab.simulation.memory_trace import NOTHING, Reading

_SAMPLE_SECONDS = 0.004


@dataclass
class Watched:
    """A batch's memory readings, filled in when `Probe.watch` ends, even by an error."""

    peak: Reading = NOTHING
    after: Reading = NOTHING


class Probe(ABC):
    kind: KindName
    name: str
    total: int
    # The device's description for a simulation, if it has CUDA's allocator. That enforces a cap
    # and raises an error when it is full. On other devices, the system would kill the kernel.
    card: Card | None = None

    @abstractmethod
    def now(self) -> Reading: ...

    @abstractmethod
    def start_afresh(self) -> Reading:
        """Give cached memory back, so that no run shows what the last one reserved."""

    @abstractmethod
    def watch(self, limit: int | None) -> AbstractContextManager[Watched]:
        """Records the peak and final memory of a block. On CUDA it also enforces `limit`."""

    def resident(self) -> int:
        """The reserved memory alone, which is quick to read."""
        return self.now().reserved

    def available(self) -> int:
        """The bytes that this process could still allocate."""
        return available_ram()

    def room(self) -> Room:
        """The device and its usable memory, for a run that starts now."""
        return Host(self.kind, self.total, self.available())

    def unload_models(self) -> None:  # noqa: B027
        """Move earlier runs' models off the device, so that a run's figures do not count them."""

    def synchronize(self) -> None:  # noqa: B027
        """Wait until the device has finished what it was given."""


def probe_for(device: torch.device) -> Probe:
    if device.type == "cuda":
        return CudaProbe(device)
    return MpsProbe(torch.mps) if device.type == "mps" else CpuProbe()


class CudaProbe(Probe):
    kind = "cuda"
    card: Card

    def __init__(self, device: torch.device) -> None:
        properties = torch.cuda.get_device_properties(device)
        self._device, self.name, self.total = device, properties.name, properties.total_memory
        self.card = Card.of(self.name, self.total, (properties.major, properties.minor))

    def now(self) -> Reading:
        return Reading(*memory_held(self._device))

    def available(self) -> int:
        return torch.cuda.mem_get_info(self._device)[0]

    def room(self) -> Card:
        usable = self.now().reserved + self.available()
        share = torch.cuda.get_per_process_memory_fraction(self._device)
        return self.card._replace(
            usable=min(usable, self.card.usable),
            pool=users_pool(self._device, self.card),
            own_cap=int(share * self.total) if share < 1 else None,
            other_programs=max(0, self.total - usable - CONTEXT),
        )

    def start_afresh(self) -> Reading:
        torch.cuda.empty_cache()
        return self.now()

    def unload_models(self) -> None:
        unload_taggers(self._device)
        move_monpa_off_the_gpu()
        for network in BORROWED:
            network.cpu()
        gc.collect()
        torch._C._cuda_clearCublasWorkspaces()  # each thread that has multiplied holds one
        torch.cuda.empty_cache()

    def synchronize(self) -> None:
        torch.cuda.synchronize(self._device)

    @contextmanager
    def watch(self, limit: int | None) -> Iterator[Watched]:
        cuda, device, watched = torch.cuda, self._device, Watched()
        if _driver_spills():
            limit = min(limit or self.total, self.now().reserved + self.available())
        users_share = cuda.get_per_process_memory_fraction(device) if limit else 1.0
        cuda.reset_peak_memory_stats(device)
        try:
            if limit:  # half a byte more, since torch multiplies back and rounds down
                share = (limit + 0.5) / self.total
                cuda.set_per_process_memory_fraction(min(users_share, share), device)
            yield watched
        finally:
            if limit:
                cuda.set_per_process_memory_fraction(users_share, device)
            watched.peak = Reading(
                cuda.max_memory_reserved(device), cuda.max_memory_allocated(device)
            )
            watched.after = self.now()


class MpsProbe(Probe):
    kind = "mps"
    name = "Apple GPU"

    def __init__(self, mps: Any) -> None:
        self._mps = mps
        self.total = mps.recommended_max_memory()

    def now(self) -> Reading:
        return Reading(self._mps.driver_allocated_memory(), self._mps.current_allocated_memory())

    def available(self) -> int:
        return min(self.total - self.now().reserved, available_ram())

    def start_afresh(self) -> Reading:
        self._mps.empty_cache()
        return self.now()

    def synchronize(self) -> None:
        self._mps.synchronize()

    @contextmanager
    def watch(self, limit: int | None) -> Iterator[Watched]:
        watched = Watched()
        readings: list[Reading] = []
        try:
            with _sampling(lambda: readings.append(self.now())):  # MPS has no peak counter
                yield watched
        finally:
            watched.after = self.now()
            watched.peak = Reading(*map(max, zip(watched.after, *readings, strict=True)))


class CpuProbe(Probe):
    """Reports the process's memory as "reserved", and the run's own tensors as "allocated"."""

    kind = "cpu"

    def __init__(self) -> None:
        self.name = _processor_name()
        self.total = psutil.virtual_memory().total
        self._process = psutil.Process()

    def now(self) -> Reading:
        return Reading(self.resident(), all_live_tensors())

    def start_afresh(self) -> Reading:
        gc.collect(1)  # or an earlier batch's tensors could be freed in the middle of one
        trim_heap()
        return Reading(self.resident(), 0)

    @contextmanager
    def watch(self, limit: int | None) -> Iterator[Watched]:
        watched, tensors = Watched(), TensorWatch()
        residents: list[int] = []
        following = around_task.set(tensors.this_thread)
        try:
            with self._high_water(residents), tensors.this_thread():
                yield watched
        finally:
            around_task.reset(following)
            peak, left = tensors.peak_and_left()
            watched.after = Reading(self.resident(), left)
            watched.peak = Reading(max([watched.after.reserved, *residents]), peak)

    @contextmanager
    def _high_water(self, residents: list[int]) -> Iterator[None]:
        """Records the peak resident memory: by Linux's high-water mark, or else by sampling."""
        if _reset_high_water():
            try:
                yield
            finally:
                residents.append(_read_high_water())
        else:
            with _sampling(lambda: residents.append(self.resident())):
                yield

    def resident(self) -> int:
        return int(self._process.memory_info().rss)


def _driver_spills() -> bool:
    """Whether a full GPU spills into RAM, as on Windows and WSL, and so raises no error."""
    return platform.system() == "Windows" or "microsoft" in platform.release().lower()


def available_ram(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """What the system can still give, within a container's limit where there is one."""
    available: int = psutil.virtual_memory().available
    for limit, usage, cached in (
        ("memory.max", "memory.current", "inactive_file"),
        ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "total_inactive_file"),
    ):
        try:
            lines = (cgroup / limit).with_name("memory.stat").read_text().splitlines()
            reclaimable = int(dict(line.split() for line in lines).get(cached, 0))
            unused = int((cgroup / limit).read_text()) - int((cgroup / usage).read_text())
        except (OSError, ValueError):  # no such cgroup, or a limit of "max"
            continue
        available = min(available, max(0, unused + reclaimable))
    return available


def _reset_high_water() -> bool:
    try:
        Path("/proc/self/clear_refs").write_text("5")
        return _read_high_water() > 0
    except OSError:
        return False


def _read_high_water() -> int:
    found = re.search(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())
    return int(found[1]) * 1024 if found else 0


@cache
def _processor_name() -> str:
    with suppress(OSError):
        if platform.system() == "Darwin":  # where `platform.processor` says only "arm"
            asked = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
            return subprocess.run(asked, capture_output=True, text=True).stdout.strip() or "Mac"
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1].strip()
    return platform.processor() or platform.machine()


@contextmanager
def _sampling(sample: Callable[[], None]) -> Iterator[None]:
    stop = threading.Event()

    def keep_sampling() -> None:
        while not stop.wait(_SAMPLE_SECONDS):
            sample()

    sampler = threading.Thread(target=keep_sampling, daemon=True)
    sampler.start()
    try:
        yield
    finally:
        stop.set()
        sampler.join()
