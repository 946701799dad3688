import re
from dataclasses import replace

import pandas as pd
import pytest
from small_models import bert, encoder

import seglab
from seglab.errors import SeglabError
from seglab.simulation.memory_trace import Failure
from seglab.tuning import HEADROOM, simulating
from seglab.views.tuning.simulated_charts import simulated_tuning_charts

PARAGRAPHS, REVIEWS = seglab.sample(), seglab.sample("reviews")


def said(tuning):
    return " ".join(map(str, tuning.messages()))


@pytest.mark.parametrize("card", ["T4", "A100"])
def test_it_takes_the_simplest_way_past_the_bend_of_simulates_own_times(card):
    tuning = seglab.tune(REVIEWS, card=card)
    times = [seglab.simulate(REVIEWS, card=card, **each.options).seconds for each in tuning.trials]
    assert times == [each.estimate.seconds for each in tuning.trials]
    level = [each for each in tuning.trials if min(times) >= 0.95 * each.estimate.seconds]
    assert tuning.options == level[0].options and tuning.batch_size > 1
    assert (tuning.times_plain > 1.05) == tuning.options["sort"]
    job = seglab.simulate(REVIEWS, card=card, **tuning.options)
    cut = seglab.simulate(REVIEWS, strategy="cut", card=card)
    assert (tuning.forecast_seconds, tuning.forecast_range) == (job.seconds, job.seconds_range)
    assert (tuning.job_peak, tuning.times_cut) == (job.peak_reserved, cut.seconds / job.seconds)
    assert tuning.fast == seglab.simulate(REVIEWS, strategy="fast", card=card).estimate
    assert tuning.batching_pays and tuning.check is None and tuning.seconds > 0


@pytest.mark.parametrize(
    "room", [{"card": "T4", "memory_limit": "64MiB"}, {"card": "128MiB", "memory_limit": "1GiB"}]
)
def test_short_memory_ends_the_curve_and_the_choice_still_fits(room):
    tuning = seglab.tune(PARAGRAPHS, **room)
    assert tuning.peak_memory <= HEADROOM * min(tuning.memory_limit, tuning.card.usable)
    assert seglab.simulate(PARAGRAPHS, batch_size=tuning.batch_size, **room).fits
    assert seglab.simulate(PARAGRAPHS, **tuning.options, **room).fits
    plain = [trial.status for trial in tuning.trials if trial.way == "plain"]
    assert plain[-2:] == ["fits", "no_headroom"]
    assert "before the bend" in said(tuning) and "past the bend" not in said(tuning)


def test_a_size_whose_whole_job_does_not_fit_is_passed_over(monkeypatch):
    first, simulate_rows = seglab.tune(REVIEWS, card="T4"), simulating.simulate_rows

    def fragmented(rows, settings, card):
        job, failure = simulate_rows(rows, settings, card), Failure("out_of_memory", 1, 1, 0, 1)
        is_hit = settings in (first.chosen.settings, first.plain.settings)
        return replace(job, memory=replace(job.memory, failure=failure)) if is_hit else job

    monkeypatch.setattr(simulating, "simulate_rows", fragmented)
    tuning = seglab.tune(REVIEWS, card="T4")
    assert tuning.batch_size != first.batch_size and tuning.options != first.options
    refused = [each.options for each in tuning.trials if each.status == "refused"]
    assert refused == [first.plain.options, first.options]


def test_data_too_small_to_reach_a_bend_claims_none():
    assert "bend" not in said(seglab.tune(REVIEWS.head(2), card="T4"))
    alone = seglab.tune(REVIEWS.head(1), card="T4")
    assert alone.batch_size == 1 and not alone.batching_pays and "would not pay" in said(alone)


@pytest.mark.parametrize("lang", ["en", "zh-TW"])
def test_a_report_shows_estimates_and_claims_no_check(lang):
    report = seglab.report(seglab.tune(PARAGRAPHS, card="L4"), lang=lang)
    html, text = report._repr_html_(), repr(report)
    assert html.count("<svg") >= 2 and "L4" in text and "✓" not in html.split("</style>")[-1]
    assert not re.search("measured|實測|equal", text)
    figures = re.findall(r"([\d.,]+) ?(?:s\b|秒|×|倍)", text)
    assert len(figures) > 10
    assert all(len(re.sub(r"\D", "", each).strip("0")) <= 2 for each in figures)


def test_the_band_is_the_range_and_no_two_sizes_names_touch():
    tuning = seglab.tune(pd.concat([REVIEWS] * 7).head(650), card="T4")
    [axes] = simulated_tuning_charts(tuning, "en")["tuning-speed"].axes
    [band] = axes.collections
    at_choice = {y for x, y in band.get_paths()[0].vertices if x == tuning.chosen.typical_size}
    assert at_choice == {tuning.characters / each for each in tuning.forecast_range}
    assert [each.get_text() for each in axes.get_xticklabels()][-3:] == ["256", "512", ""]


def test_a_users_model_is_tuned_from_its_profile():
    model = seglab.Model(encoder(bert()))
    tuning = seglab.tune(REVIEWS, model=model, card="T4", memory_limit="64MiB")
    job = seglab.simulate(REVIEWS, model=model, **tuning.options, memory_limit="64MiB")
    assert job.fits and tuning.forecast_seconds == job.seconds and tuning.fast is None
    assert not re.search(r"\bcut\b|monpa", repr(seglab.report(tuning)))


def test_what_cannot_be_tuned_gets_its_reason_and_a_remedy():
    with pytest.raises(SeglabError, match=r"no torch weights.*Measure it on the real device"):
        seglab.tune(REVIEWS, model=lambda texts: texts, card="T4")
    with pytest.raises(SeglabError, match=r"Even one text.*larger GPU"):
        seglab.tune(REVIEWS, model=encoder(bert(width=768)), card="64MiB")
    with pytest.raises(SeglabError, match="no text"):
        seglab.tune(pd.DataFrame({"text": ["", " "]}), "text", card="T4")
