"""What differs between the kinds of device, as one table. It needs no torch."""

from typing import Literal, NamedTuple

KindName = Literal["cpu", "cuda", "mps"]


class DeviceKind(NamedTuple):
    """One kind's properties and default sizes.

    The sizes give a first result within seconds. CUDA's are the usual recipe for monpa.
    """

    place: str  # "CPU" or "GPU", as shown
    capped_figure: Literal["reserved", "allocated"]  # the one that a cap counts
    draft_numbers: str  # the dtype that a draft computes in
    rows: int
    batch_size: int
    max_tokens: int  # a job's budget
    stage_characters: int  # the sample for timing the stages
    engine_characters: int  # a few seconds of the engine
    has_pool: bool = True  # if not, "reserved" is the whole process


KINDS: dict[str, DeviceKind] = {
    "cpu": DeviceKind("CPU", "allocated", "int8", 30, 8, 1024, 6_000, 10_000, has_pool=False),
    "mps": DeviceKind("GPU", "allocated", "float16", 30, 8, 4096, 6_000, 50_000),
    "cuda": DeviceKind("GPU", "reserved", "float16", 100, 100, 8192, 40_000, 200_000),
}
