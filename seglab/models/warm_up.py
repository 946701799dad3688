"""A model's first calls, which are timed apart from any run."""

from weakref import WeakKeyDictionary

import numpy as np

from seglab.engine.devices import CatchOutOfMemory, out_of_memory_error
from seglab.models.base import BaseModel
from seglab.probes.context import RunContext
from seglab.probes.turns import MEASURING
from seglab.simulation.footprints import Footprint, Workload
from seglab.simulation.forecast import forecast_if_known
from seglab.text.batches import Padding

# By footprint, which two models share if they share their weights. Then by device.
_cold_starts: WeakKeyDictionary[Footprint, dict[str, float]] = WeakKeyDictionary()


def warm_up(model: BaseModel, context: RunContext) -> None:
    """Ready the model. On CUDA, it is then the only one of seglab's and monpa's on the GPU."""
    first, second = model.warm_up_texts
    with MEASURING, CatchOutOfMemory():
        loading = model.load()
        context.probe.unload_models()
        started = context.timer()
        next(model.run_batch(first, context))
        with CatchOutOfMemory():  # the run's own batches may be smaller
            next(model.run_batch(second, context))
        known = _cold_starts.setdefault(model.footprint, {})
        known.setdefault(str(context.device), loading + context.clock() - started)
        return
    context.probe.unload_models()
    smallest = Workload(model.footprint, Padding(np.array([1]), np.array([0])))
    failure = forecast_if_known(smallest, context.probe.room()).failure
    raise failure.error() if failure else out_of_memory_error(context.device)


def cold_start(model: BaseModel, context: RunContext) -> float:
    """The seconds that the model's first warm-up on this device took."""
    return _cold_starts[model.footprint][str(context.device)]
