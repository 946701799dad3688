from dataclasses import replace

import pandas as pd
import pytest

from seglab.engine.monpa_adapter import real_monpa
from seglab.engine.stages import on_stage_end
from seglab.probes.context import RunContext
from seglab.progress import finish
from seglab.text.rows import Rows
from seglab.tuning.search import measure_tuning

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

        context = replace(RunContext.on(device), timer=lambda: now)
        with real_monpa(context.device) as monpa:
            hook = monpa._model.classifier.register_forward_hook(on_batch)
        listening = on_stage_end.set(lambda stage: spend(3 if stage == "ids" else 0))
        try:
            steps = measure_tuning(Rows.of(pd.Series(texts)), context, seconds=2, **options)
            return finish(steps, watch)
        finally:
            hook.remove()
            on_stage_end.reset(listening)

    return tune
