from dataclasses import replace
from itertools import count

import pandas as pd
import pytest

from seglab.engine.monpa_adapter import real_monpa
from seglab.errors import SeglabError
from seglab.probes.context import RunContext
from seglab.probes.device_probes import CpuProbe
from seglab.progress import finish
from seglab.runs.settings import Settings
from seglab.runs.stages import STAGES, time_stages
from seglab.sizes import MIB
from seglab.text.rows import Rows
from seglab.wording import LANGUAGES, say

ROWS = Rows.of(pd.Series(["今天天氣很好。", None, "我們去台北。", "謝謝你。"]))


@pytest.fixture
def context():
    """Its clock moves a second each time it is read, so a stage's time counts its marks."""
    return replace(RunContext.on("cpu"), timer=count().__next__)


@pytest.fixture
def network(context):
    with real_monpa(context.device) as monpa:
        return monpa._model


@pytest.mark.parametrize(
    ("settings", "batches"),
    [
        (Settings.of("per_row"), 3),
        (Settings.of("chunked", batch_size=2), 2),
        (Settings.of("fast"), 1),
    ],
)
def test_every_stage_of_every_batch_is_timed_on_both_sides(context, settings, batches):
    times = finish(time_stages(ROWS, settings, context))
    assert tuple(times.monpa) == tuple(times.fast) == STAGES
    assert [times.monpa[stage] for stage in ("ids", "encoder", "viterbi")] == [batches] * 3
    assert all(times.monpa.values()) and all(times.fast.values())
    assert (times.rows, times.characters) == (4, 17)
    assert times.settings.strategy.name != "fast"


def test_time_spent_in_monpas_encoder_is_booked_to_the_encoder(context, network):
    calls = []
    clocked = replace(context, timer=lambda: len(calls))
    with network.classifier.register_forward_pre_hook(lambda *_: calls.append(1)):
        times = finish(time_stages(ROWS, Settings.of("all_at_once"), clocked))
    assert {stage: seconds for stage, seconds in times.monpa.items() if seconds} == {"encoder": 1}


def test_a_cancelled_pass_leaves_no_hook_on_monpa(context, network):
    steps = time_stages(ROWS, Settings.of("per_row"), context)
    assert [next(steps).done for _ in range(3)] == [0, 0, 1]
    steps.close()
    assert not any(each._forward_hooks or each._forward_pre_hooks for each in network.modules())


def test_the_sample_shrinks_to_fit_a_memory_limit(context):
    rows = Rows.of(pd.Series(["好"] * 200))
    times = finish(time_stages(rows, Settings.of("all_at_once", memory_limit=64 * MIB), context))
    assert 100 < times.rows < 200


def test_no_room_for_one_sentence_is_an_error(context, monkeypatch):
    monkeypatch.setattr(CpuProbe, "available", lambda self: 1000)
    with pytest.raises(SeglabError, match="memory"):
        finish(time_stages(ROWS, Settings.of("per_row"), context))


@pytest.mark.parametrize("lang", LANGUAGES)
def test_each_stage_has_its_own_name(lang):
    assert len({say(f"stages.{stage}", lang) for stage in STAGES}) == len(STAGES)
