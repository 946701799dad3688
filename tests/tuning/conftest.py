from dataclasses import replace

import pandas as pd
import pytest

from seglab.engine.laps import on_lap
from seglab.engine.monpa_door import real_monpa
from seglab.experiment.bench import Bench
from seglab.experiment.records import Check, Machine
from seglab.experiment.settings import Settings
from seglab.experiment.tuning import Sweep, Trial, Tuning, find_batch_size
from seglab.progress import finish
from seglab.sizes import MIB
from seglab.text.rows import Rows

TICK = 0.02  # a hundredth of the budget, which is one turn
SHORT = ["今天天氣很好", "謝謝你", "我們去台北", "早安"]


@pytest.fixture
def tune_by_clock():
    """Tunes the real monpa on a clock that moves `cost(sentences)` ticks for each batch."""

    def tune(cost, texts=SHORT * 16, watch=lambda progress: None, device="cpu", **options):
        now = 0.0

        def spend(ticks):
            nonlocal now
            now += ticks * TICK

        def on_batch(module, inputs, emissions):
            spend(cost(len(emissions)))

        bench = replace(Bench.on(device), timer=lambda: now)
        with real_monpa(bench.device) as monpa:
            hook = monpa._model.classifier.register_forward_hook(on_batch)
        listening = on_lap.set(lambda stage: spend(3 if stage == "ids" else 0))
        try:
            steps = find_batch_size(Rows.of(pd.Series(texts)), bench, seconds=2, **options)
            return finish(steps, watch)
        finally:
            hook.remove()
            on_lap.reset(listening)

    return tune


@pytest.fixture(scope="session")
def made_up():
    """A Tuning from invented speeds by size. A status in place of speeds is a size never run."""

    def make(speeds, *, cut=1000, fast=1000, limit=None, kind="cpu", name="Test CPU"):
        def trial(size, found):
            settings, forecast = Settings("chunked", size), size * 6 * MIB
            if isinstance(found, str):
                return Trial(settings, found, forecast=forecast)
            return Trial(settings, speeds=tuple(found), peak=size * 5 * MIB, forecast=forecast)

        sweep = Sweep(
            machine=Machine(kind, name, 2, "Linux", {}),
            kind=kind,
            rows=1000,
            characters=600_000,
            memory_limit=limit,
            trials=tuple(trial(*each) for each in speeds.items()),
            cut=Trial(Settings("cut"), speeds=(cut,) * 3, peak=5 * MIB),
            fast=Trial(Settings("fast"), speeds=(fast,) * 3, peak=9 * MIB),
        )
        return Tuning(sweep.choice.batch_size, 58.0, sweep.choice.peak, Check(9, 9), sweep)

    return make
