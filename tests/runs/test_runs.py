from dataclasses import replace
from itertools import count

import monpa
import pandas as pd
import pytest

import seglab
from seglab.probes.context import RunContext
from seglab.progress import finish
from seglab.runs.comparing import comparing
from seglab.runs.settings import Settings
from seglab.runs.strategies import strategy_choices
from seglab.text.rows import Rows


def test_every_strategy_equals_cut_on_the_sample():
    df = seglab.sample().head(4)
    runs, rows = seglab.compare(df, batch_size=3, sort=True, device="cpu"), Rows.of(df["text"])
    assert [run.strategy for run in runs] == ["cut", "per_row", "all_at_once", "chunked", "fast"]
    assert runs[3].settings == Settings.of("chunked", batch_size=3, sort=True)
    expected = [[w for each in row for w in monpa.cut(each)] for row in rows.by_row(rows.sentences)]
    for run in runs:
        assert run.words.tolist() == expected
        assert (run.check.equal_rows, run.check.checked_rows) == (4, 4)
    assert runs[0].times_cut == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", strategy_choices())
def test_every_strategy_agrees_with_cut_on_100_wikipedia_rows(wiki, strategy):
    check = seglab.run(wiki.head(100), "text", strategy=strategy, check_rows="all").check
    if strategy == "draft":
        assert check.agreement > 0.98
    else:
        assert (check.equal_rows, check.differences) == (100, ())


@pytest.mark.parametrize(
    ("options", "calls", "batches"),
    [
        ({"strategy": "per_row"}, [["甲甲甲", "乙"], ["丙丙"]], [1, 1, 2]),
        ({"strategy": "all_at_once"}, [["甲甲甲", "乙", "丙丙"]], [1, 1, 1]),
        ({"batch_size": 2}, [["甲甲甲", "乙"], ["丙丙"]], [1, 1, 2]),
        ({"batch_size": 2, "sort": True}, [["乙", "丙丙"], ["甲甲甲"]], [2, 1, 1]),
        ({"batch_size": 10**30}, [["甲甲甲", "乙", "丙丙"]], [1, 1, 1]),
    ],
)
def test_a_strategy_is_a_way_to_call_the_real_cut_batch(options, calls, batches, monkeypatch):
    seen, cut_batch = [], monpa.cut_batch
    monkeypatch.setattr(monpa, "cut_batch", lambda texts: seen.append(texts) or cut_batch(texts))
    df = pd.DataFrame({"text": [["甲甲甲", "乙"], None, "丙丙"]})
    run = seglab.run(df, device="cpu", **options)
    assert seen[2:] == calls  # after the warm-up
    assert run.sentences["batch"].tolist() == batches
    assert ["".join(words) for words in run.words] == ["甲甲甲乙", "", "丙丙"]


def test_only_the_batches_are_on_the_clock(reviews):
    ticks = count()
    context = replace(RunContext.on("cpu"), timer=lambda: float(next(ticks)))
    steps = comparing(
        Rows.of(reviews["text"]), context, [Settings.of("chunked", batch_size=3)], check_rows=0
    )
    [run] = finish(steps, lambda progress: next(ticks))  # drawing takes time too
    assert run.times == (3,)
    assert run.characters_per_second == run.rows.characters / 3
    assert run.times_cut is None


def test_repeats_take_turns(reviews):
    stages = []
    rows, context = Rows.of(reviews["text"]), RunContext.on("cpu")
    steps = comparing(
        rows, context, map(Settings.of, ["all_at_once", "fast"]), repeats=2, check_rows=0
    )
    runs = finish(steps, lambda progress: stages.append(str(progress.stage)))
    assert [stage.partition(":")[0] for stage in stages if "batch" in stage] == [
        "all at once, pass 1 of 2",
        "fast, pass 1 of 2",
        "all at once, pass 2 of 2",
        "fast, pass 2 of 2",
    ]
    assert [len(run.times) for run in runs] == [2, 2]


def test_an_interrupt_inside_a_batch_keeps_earlier_runs_and_spoils_nothing(reviews, monkeypatch):
    cut_batch, kept = monpa.cut_batch, []

    def interrupted(texts):
        if len(texts) == 8:
            raise KeyboardInterrupt
        return cut_batch(texts)

    rows, contenders = Rows.of(reviews["text"]), map(Settings.of, ["fast", "all_at_once"])
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(monpa, "cut_batch", interrupted)
        finish(comparing(rows, RunContext.on("cpu"), contenders, on_run=kept.append))
    assert [run.strategy for run in kept] == ["fast"]
    assert seglab.run(reviews, device="cpu").words.tolist() == kept[0].words.tolist()


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"strategy": "quick"}, "per_row, all_at_once, chunked, fast"),
        ({"batch_size": 0}, "batch_size must be a whole number of 1 or more"),
        ({"batch_size": 2.5}, "batch_size"),
        ({"repeats": True}, "repeats"),
        ({"check_rows": "some"}, '"auto", "all" or a number'),
        ({"check_rows": -1}, "0 or more"),
        ({"memory_limit": 100}, "with a unit"),
    ],
)
def test_a_bad_option_says_what_to_do(reviews, options, advice):
    with pytest.raises(seglab.SeglabError, match=advice):
        seglab.run(reviews, **options)


@pytest.mark.parametrize("cells", [[], [None, " "]])
def test_a_column_without_text_is_refused(cells):
    with pytest.raises(seglab.SeglabError, match="no text"):
        seglab.run(pd.DataFrame({"text": cells}))
