"""The clock's rules on small schedules, and what it says of monpa."""

import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import seglab
from seglab.simulation import clock
from seglab.simulation.cards import CARDS
from seglab.simulation.footprints import Footprint, Workload
from seglab.simulation.schedule import Kernels, Schedule, Stage
from seglab.simulation.speeds import KERNEL_SECONDS, RATES, USUAL_HOST
from seglab.text.batches import Padding

LAUNCH, WAIT = USUAL_HOST.launch, USUAL_HOST.wait
ARTICLE = pd.DataFrame({"text": [("好" * 146 + "。") * 7] * 100})


def lasting(seconds, launches=1):
    """Kernels whose bytes take so long in all, on a T4."""
    return Kernels(launches, seconds * RATES["T4"].bytes_moved)


def estimate_of(*stages):
    class Fixed(Footprint):
        def schedules(self, work, card):
            return [Schedule(stages, stages, np.array([1]))]

    return clock.estimate(Workload(Fixed(), Padding(np.array([1]), np.array([0]))), CARDS["T4"])


def test_small_kernels_go_at_the_speed_of_their_launches():
    found = estimate_of(Stage([Kernels(1000)]))
    assert found.seconds == pytest.approx(1000 * LAUNCH + KERNEL_SECONDS)
    assert found.limit == "launches" and found.high > 5 * found.low


def test_launches_are_hidden_behind_a_long_kernel_unless_a_value_is_read():
    small = Stage([Kernels(1000)])
    ahead = estimate_of(Stage([lasting(1)]), small)
    assert ahead.seconds == pytest.approx(1 + LAUNCH + 1001 * KERNEL_SECONDS)
    assert ahead.limit == "memory" and ahead.high < 1.6 * ahead.low
    waited = estimate_of(Stage([lasting(1)], waits=1), small)
    assert waited.seconds == pytest.approx(1 + 1001 * LAUNCH + WAIT + 2 * KERNEL_SECONDS)


def test_a_kernel_takes_the_longer_of_its_arithmetic_and_its_bytes():
    kernel = lasting(1)._replace(kind="matmul", flops=2 * RATES["T4"].flops["float32"])
    found = estimate_of(Stage([kernel]))
    assert found.seconds == pytest.approx(2, rel=1e-3) and found.limit == "arithmetic"


def test_the_hosts_own_work_counts_only_while_the_gpu_is_idle():
    found = estimate_of(Stage([lasting(1)]), Stage(host_seconds=4))
    assert found.seconds == pytest.approx(4, rel=1e-3)
    assert found.limit == "host" and found.parts["host"] == pytest.approx(3, rel=1e-3)


def test_the_articles_order_holds_on_a_t4():
    cut, per_row, at_once, chunked = (
        seglab.simulate(ARTICLE, strategy=each, batch_size=100)
        for each in ("cut", "per_row", "all_at_once", "chunked")
    )
    assert cut.seconds > 2 * per_row.seconds and per_row.seconds > 1.25 * chunked.seconds
    assert at_once.seconds == pytest.approx(chunked.seconds, rel=0.15)
    low, high = chunked.seconds_range
    assert low < 4.15 < high  # the article's
    assert (cut.estimate.limit, chunked.estimate.limit) == ("launches", "waits")
    assert cut.gpu_busy < 0.2 < chunked.gpu_busy
    assert chunked.cut_estimate == cut.estimate


def test_what_does_not_fit_has_no_time():
    found = seglab.simulate(ARTICLE, strategy="all_at_once", card="1 GiB")
    assert (found.fits, found.seconds, found.seconds_range, found.gpu_busy) == (False, *[None] * 3)
    assert "about" not in repr(found)


def test_a_gpu_given_as_a_size_has_a_t4s_speed_and_says_so():
    sized, named = (seglab.simulate(ARTICLE, card=each) for each in ("8 GiB", "T4"))
    assert sized.seconds == named.seconds > seglab.simulate(ARTICLE, card="A100").seconds
    assert "takes a T4's" in repr(seglab.report(sized))
    assert "takes a T4's" not in repr(seglab.report(named))


def test_sorting_saves_the_work_that_went_on_padding():
    df = seglab.sample()
    mixed, ordered = (seglab.simulate(df, batch_size=16, sort=e).estimate for e in (False, True))
    assert ordered.padding_seconds < 0.1 * ordered.gpu_seconds
    assert mixed.padding_seconds > 0.1 * mixed.gpu_seconds
    saved = mixed.gpu_seconds - ordered.gpu_seconds
    assert saved == pytest.approx(mixed.padding_seconds - ordered.padding_seconds, rel=0.25)
    assert seglab.simulate(df, batch_size=1).estimate.padding_seconds == pytest.approx(0)


@pytest.mark.parametrize("seed", range(12))
def test_an_estimate_agrees_with_its_parts_and_its_timeline(seed):
    pick = random.Random(seed)
    df = pd.DataFrame({"text": ["好" * pick.randint(1, 200) for _ in range(pick.randint(1, 60))]})
    options = {
        "strategy": pick.choice(["chunked", "chunked", "all_at_once", "fast", "draft"]),
        "batch_size": pick.randint(-(-len(df) // 3), len(df)),  # so the timeline has every batch
        "card": pick.choice(list(CARDS)),
    }
    simulation = seglab.simulate(df, **options)
    found, timeline = simulation.estimate, simulation.timeline
    assert 0 < found.low < found.seconds < found.high
    assert 0 < found.gpu_busy <= 1 and 0 <= found.padding_seconds < found.gpu_seconds
    assert min(found.parts.values()) >= 0
    assert sum(found.parts.values()) == pytest.approx(found.seconds)
    assert timeline.ends[-1] == pytest.approx(found.seconds)
    lengths = {"working": 0, "host": 0}
    for span in timeline.spans:
        lane = "working" if span.activity == "working" else "host"
        lengths[lane] += span.busy * (span.end - span.start)
    assert lengths == pytest.approx({"working": found.gpu_seconds, "host": found.seconds})


def test_monpas_time_needs_no_torch():
    code = (
        "import sys, seglab\n"
        "for each in 'chunked', 'fast':\n"
        "    assert seglab.simulate(seglab.sample(), strategy=each).seconds\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
