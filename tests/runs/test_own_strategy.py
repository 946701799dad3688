"""A user's function as a strategy, and token budgets."""

import json
import subprocess
import sys
from functools import partial
from itertools import count, pairwise, repeat

import monpa
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import seglab
from seglab import SeglabError
from seglab.cli import main
from seglab.runs.own_strategy import OwnBatches

DF = pd.DataFrame({"text": ["今天天氣很好", "謝謝", "我們明天去陽明山賞花", "好", "珍珠奶茶很甜"]})


def by_length(sentences, size=3):
    order = sorted(range(len(sentences)), key=lambda at: len(sentences[at]))
    for start in range(0, len(order), size):
        yield order[start : start + size]


def test_an_imitation_of_sorted_chunks_is_the_built_in(reviews):
    options = {"batch_size": 3, "sort": True}
    theirs, ours = seglab.compare(reviews, strategies=["chunked", by_length], **options)
    assert ours.sentences.equals(theirs.sentences) and ours.check.equal_rows == 8
    assert 0 < ours.padding == theirs.padding < 1
    assert (ours.name, theirs.name) == ("by_length", "chunked")
    simulated = seglab.simulate(reviews, strategy=by_length)
    assert simulated.memory == seglab.simulate(reviews, **options).memory
    assert (simulated.padding, simulated.batches) == (ours.padding, 3)


@st.composite
def partitions(draw):
    order = draw(st.permutations(range(len(DF))))
    edges = sorted({0, len(DF), *draw(st.sets(st.integers(0, len(DF))))})
    return [order[start:end] for start, end in pairwise(edges)]


@settings(derandomize=True, max_examples=12, deadline=None)
@given(partitions())
def test_any_partition_gives_the_words_of_cut(batches):
    run = seglab.run(DF, strategy=lambda _: batches, device="cpu", check_rows=0)
    assert run.words.tolist() == [monpa.cut(text) for text in DF.text]
    assert [each.sentences for each in run.memory.batches] == [*map(len, batches)]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    partitions(), st.lists(st.lists(st.integers(-1, 5), max_size=2), max_size=2), st.integers(0, 2)
)
def test_anything_else_is_refused(batches, added, dropped):
    batches = [*batches[dropped:], *added]
    if all(batches) and sorted(at for batch in batches for at in batch) == [*range(len(DF))]:
        assert seglab.simulate(DF, strategy=lambda _: batches).batches == len(batches)
    else:
        with pytest.raises(SeglabError, match="each position from 0 to 4 exactly once"):
            seglab.simulate(DF, strategy=lambda _: batches)


@pytest.mark.parametrize(
    ("returned", "said"),
    [
        ([[0, 1], [4]], "left out 2 sentences, starting with position 2"),
        ([[0, 1], [2, 1]], "position 1 twice, in batch 1 and again in batch 2"),
        ([range(6)], "position 5 in batch 1, which is out of range for 5 sentences"),
        ([[0], [-1]], "position -1 in batch 2"),
        ([["謝謝"]], "the text '謝謝' in batch 1, in place of its position"),
        (["謝謝"], "gave '謝謝' as batch 1"),
        ([0, 1, 2, 3, 4], "the number 0 as batch 1"),
        (np.arange(5), "the number 0 as batch 1"),
        ([[0], []], "left batch 2 empty"),
        (None, "returned None"),
        ([None], "gave None as batch 1"),
        ([], "left out 5 sentences"),
        ({1: [0]}, "returned the dict"),
        ([[0.0]], "put 0.0 in batch 1"),
        ([[True]], "put True in batch 1"),
        (repeat([0]), "may never end.*position 0 twice"),
        (([at] for at in count()), "may never end.*position 5 in batch 6"),
        ([count()], "position 5 in batch 1"),
    ],
)
def test_a_mistake_is_named_before_the_model_runs(returned, said, monkeypatch):
    monkeypatch.delattr("seglab.runs.comparing.warm_up")
    with pytest.raises(SeglabError, match=said):
        seglab.compare(DF, strategies=["chunked", lambda _: returned])


@pytest.mark.parametrize(
    "returned",
    [np.array_split(np.arange(5), 2), torch.arange(5).split(3), {1: {0, 1, 2}, 2: (3, 4)}.values()],
)
def test_a_batch_is_any_iterable_of_integers(returned):
    assert OwnBatches.of(lambda _: returned, DF.text).batches == ((0, 1, 2), (3, 4))


def test_an_exception_shows_the_authors_line_and_not_a_librarys():
    def longest(sentences):
        return np.max(sentences[:0])

    def broken(sentences):
        yield [longest(sentences)]

    with pytest.raises(SeglabError, match=r"broken raised .*`return np.max.*ValueError") as caught:
        seglab.run(DF, strategy=broken)
    assert isinstance(caught.value.__cause__, ValueError)
    with pytest.raises(SeglabError, match="as its one argument"):
        seglab.run(DF, strategy=lambda sentences, size: [])
    with pytest.raises(SeglabError, match="pass a function, without calling it"):
        seglab.run(DF, strategy=by_length(list(DF.text)))


def test_a_loop_that_never_ends_is_stopped_at_its_line():
    def stuck(sentences):
        while sentences: pass  # noqa: E701 # fmt: skip

    with pytest.raises(SeglabError, match=r"stuck did not finish in time.*`while sentences"):
        OwnBatches.of(stuck, ["好"], limit=0.05)


def test_changing_the_list_harms_nothing():
    def careless(sentences):
        positions = [range(len(sentences))]
        sentences.clear()
        return positions

    for run in seglab.compare(DF, strategies=[careless, partial(by_length, size=2)]):
        assert run.sentences.sentence.tolist() == DF.text.tolist() and run.check.equal_rows == 5
    assert run.name == "by_length(size=2)"


def test_its_time_is_apart_and_shown_when_it_matters(monkeypatch):
    quick = seglab.run(DF, strategy=by_length)
    with monkeypatch.context() as patch:
        patch.setattr("seglab.runs.own_strategy.perf_counter", partial(next, count(step=500)))
        slow = seglab.run(DF, strategy=by_length)
    assert slow.strategy_seconds == 500 > slow.seconds
    tiles = [seglab.report(run)._repr_html_().split('class="sl-tiles"')[1] for run in (quick, slow)]
    assert ["in your function" in each for each in tiles] == [False, True]


def test_a_saved_run_opens_where_the_function_does_not_exist(long_rows, tmp_path):
    runs = [
        seglab.run(DF, strategy=by_length, name="B1001"),
        seglab.run(
            pd.concat([long_rows] * 5), strategy=partial(by_length, size=40), memory_limit="64M"
        ),
    ]
    path = seglab.save_runs(runs, tmp_path / "runs.json")
    script = "import seglab, sys; runs = seglab.load_runs(sys.argv[1]); seglab.report(runs)\n"
    script += "print([(run.name, run.padding, bool(run.failure)) for run in runs])"
    printed = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert printed.strip() == str(
        [("B1001", runs[0].padding, False), ("by_length(size=40)", 0.0, True)]
    )

    document = json.loads(path.read_bytes())
    document["runs"][0]["settings"]["own"]["batches"].pop()
    path.write_text(json.dumps(document))
    with pytest.raises(SeglabError, match=r"runs\[0\].settings.own"):
        seglab.load_runs(path)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.integers(1, 30), min_size=1),
    st.integers(1, 90),
    st.none() | st.integers(1, 5),
    st.booleans(),
)
def test_a_batch_is_as_full_as_its_budget_allows(lengths, budget, size, sort):
    df = pd.DataFrame({"text": ["好" * length for length in lengths]})
    found = seglab.simulate(df, max_tokens=budget, batch_size=size, sort=sort).memory.batches
    left = sorted(lengths) if sort else lengths

    def is_allowed(batch):
        return len(batch) * max(batch) <= budget and len(batch) <= (size or len(batch))

    for each in found:
        assert each.sentences == 1 or is_allowed(left[: each.sentences])
        assert each.sentences == len(left) or not is_allowed(left[: each.sentences + 1])
        left = left[each.sentences :]
    assert not left


def test_a_budget_by_command_lifts_the_default_batch_size(capsys, tmp_path):
    line = (
        "compare --sample reviews --rows 12 --strategy chunked --max-tokens 2000 --name 007 --json"
    )
    assert main(line.split()) == 0
    (tmp_path / "runs.json").write_text(capsys.readouterr().out, encoding="utf-8")
    [run] = seglab.load_runs(tmp_path / "runs.json")
    assert set(run.sentences.batch) == {1}
    assert "007: chunked ≤2,000 tokens" in repr(seglab.report(run))
    with pytest.raises(SeglabError, match="max_tokens"):
        seglab.run(DF, max_tokens=0)
