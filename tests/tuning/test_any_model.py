"""Tuning a user's model, on a clock that moves only while that model runs."""

import random
from dataclasses import replace

import pandas as pd
import pytest
from small_models import bert, encoder, saved

import seglab
from seglab.models.choosing import as_model, prepare
from seglab.probes.context import RunContext
from seglab.progress import finish
from seglab.tuning.search import measure_tuning

REVIEWS = seglab.sample("reviews")
CHANCE = random.Random(0)
TEXTS = [f"{n:04}" + "字" * min(196, int(CHANCE.lognormvariate(3, 0.9))) for n in range(1500)]


def tune(cost, results=lambda texts: [[float(text[:4])] for text in texts]):
    """Tunes a function with no profile, which takes `cost(lengths)` ms for a batch."""
    now = 0.0

    def function(texts):
        nonlocal now
        now += cost([len(text) for text in texts]) / 1000
        return results(texts)

    model = as_model(function)
    rows, prepared = prepare(model, model.rows_of(pd.Series(TEXTS)))
    context = replace(RunContext.on("cpu"), timer=lambda: now)
    return finish(measure_tuning(rows, context, prepared, seconds=20))


def seconds_of(cost, tuning, trial):
    rows = tuning.model.rows_of(pd.Series(TEXTS))
    return (
        sum(cost(rows.model_lengths[batch].tolist()) for batch in trial.settings.plan(rows)) / 1000
    )


def padded(lengths):
    return 20 + len(lengths) * max(lengths) / 20


def test_a_model_that_pads_gets_sorting_and_a_true_forecast_within_the_budget():
    tuning = tune(padded)
    assert tuning.options["sort"] and tuning.check.passed and tuning.seconds <= 20
    ours, plain = (seconds_of(padded, tuning, each) for each in (tuning.chosen, tuning.plain))
    assert tuning.forecast_seconds == pytest.approx(ours, rel=0.1)
    assert tuning.times_plain == pytest.approx(plain / ours, rel=0.15) and plain > 2 * ours


@pytest.mark.parametrize(
    "cost",
    [lambda lengths: 20 + 4 * len(lengths), lambda lengths: 20 + sum(lengths) / 8],
    ids=["a fixed width", "no padding"],
)
def test_a_model_that_sorting_cannot_help_gets_a_plain_size(cost):
    tuning = tune(cost)
    assert tuning.sweep.leader("sorted") and tuning.sweep.leader("budget")
    assert tuning.options == {"batch_size": tuning.batch_size, "max_tokens": None, "sort": False}


def test_a_budget_is_proven_on_its_widest_batch_which_no_sample_met():
    def cached(lengths):  # a batch that outgrows the cache is slow, so a budget is best
        return padded(lengths) + (len(lengths) * max(lengths) / 200) ** 2

    best = tune(cached)
    assert best.options["max_tokens"]
    rows = best.model.rows_of(pd.Series(TEXTS))
    widest = max(map(len, best.chosen.settings.plan(rows)))

    def with_no_room(lengths):
        if len(lengths) >= widest:
            raise MemoryError
        return cached(lengths)

    tuning = tune(with_no_room)
    assert max(map(len, tuning.chosen.settings.plan(rows))) < widest
    [failed] = [each for each in tuning.sweep.trials if each.options == best.options]
    assert failed.status == "out_of_memory" and failed.speeds


def test_results_that_padding_changes_are_never_recommended():
    def leaky(texts):
        return [[float(text[:4]), 100.0 * max(map(len, texts))] for text in texts]

    tuning = tune(padded, leaky)
    assert tuning.options["sort"] and tuning.check.outcome == "different"
    report = seglab.report(tuning)
    assert "Do not use batch" in repr(report)
    page = report._repr_html_().split("</style>", 1)[-1]
    assert not any(each in page for each in ("Use batch", "recommended", "✓", ">use "))


def test_a_fixed_width_is_said_and_only_sizes_are_tried():
    model = seglab.Model(encoder(bert(), padding="max_length"))
    tuning = seglab.tune(REVIEWS, model=model, card="T4")
    assert {trial.way for trial in tuning.trials} == {"plain"}
    assert "pads every text to one width" in repr(tuning)


def test_a_shorter_limit_is_tuned_and_checked_against_the_model_as_given(tmp_path):
    model = seglab.Model(str(saved(tmp_path)))
    given = {"model": model, "dtype": "float16", "max_length": 16}
    simulated = seglab.tune(REVIEWS, card="T4", **given)
    job = seglab.simulate(REVIEWS, **given, **simulated.options)
    assert (simulated.forecast_seconds, simulated.cut) == (job.seconds, job.cut_estimate)
    assert "float16" in repr(seglab.report(simulated)) and "not checked" in repr(simulated)

    tuning = seglab.tune(REVIEWS, model=model, max_length=16, seconds=2, device="cpu")
    run = seglab.run(REVIEWS, model=model, max_length=16, device="cpu", **tuning.options)
    assert tuning.check.cause == "max_length" and "Do not use" in repr(tuning)
    assert tuning.check.effect.dropped_tokens == run.check.effect.dropped_tokens > 0
