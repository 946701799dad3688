"""Whether batches are safe to start, for work that must choose its own."""

from seglab.experiment import forecast
from seglab.experiment.bench import Bench
from seglab.text.padding import Padding


def has_room(padding: Padding, bench: Bench) -> bool:
    """By the forecast. On a CPU the process can take several times its live tensors."""
    if bench.probe.kind == "cuda":
        needed = forecast.tensor_bytes(padding)
        room = bench.probe.available() + bench.probe.now().free
    else:
        needed, room = forecast.process_bytes(padding), bench.probe.available()
    return int(needed.max()) <= room
