from dataclasses import replace
from itertools import count

import monpa
import numpy as np
import pandas as pd
import pytest

import seglab
from seglab.engine import ties
from seglab.models import word_check as check
from seglab.models.engine import ENGINE
from seglab.probes.context import RunContext
from seglab.progress import finish
from seglab.runs.checking import rows_to_check
from seglab.runs.comparing import comparing
from seglab.runs.settings import Settings
from seglab.text.rows import Rows

ROWS = Rows.of(pd.Series(["今天天氣很好", None, ["我們去公園", "散步"]], index=list("abc")))
RIGHT = [("今天", "天氣", "很", "好"), ("我們", "去", "公園"), ("散步",)]


def check_of(words, check_rows="all"):
    plan = Settings.of("cut").plan(ROWS)
    sample = rows_to_check(ROWS, plan, check_rows)
    return finish(ENGINE.checking(ROWS, words, plan, sample, RunContext.on("cpu")))[0]


def test_right_words_pass():
    assert repr(check_of(RIGHT)) == "<3 of 3 rows equal cut>"
    assert check_of(RIGHT).passed


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (("我", "們", "去", "公園"), "unknown"),
        (("去", "我們", "公園"), "unknown"),
        (("我們", "去", " ", "公園"), "unknown"),
        (("我們", "去"), "dropped"),
        ((), "dropped"),
    ],
)
def test_wrong_words_fail_and_name_their_row_and_cause(wrong, cause):
    result = check_of([RIGHT[0], wrong, RIGHT[2]])
    assert not result.passed
    assert repr(result) == "<2 of 3 rows equal cut; 1 row differs>"
    [found] = result.differences
    assert (found.row, found.position, found.cause) == ("c", 2, cause)
    assert (found.words, found.cut_words) == (wrong, RIGHT[1])


def test_a_near_tie_is_named(monkeypatch):
    monkeypatch.setattr(ties, "MARGINS", np.full(256, 50.0))
    [found] = check_of([("今天", "天氣", "很好"), *RIGHT[1:]]).differences
    assert (found.verdict, found.cause) == ("differs", "near_tie")


@pytest.mark.parametrize("text", ["總統今天受邀參加比賽。", "他受邀時說哈哈哈哈哈真好笑"])
@pytest.mark.parametrize("strategy", ["per_row", "all_at_once", "chunked"])
def test_monpas_batches_fail_for_ignoring_the_dictionary(strategy, text, userdict):
    run = seglab.run(pd.DataFrame({"text": [text]}), strategy=strategy, userdict=userdict)
    assert not run.check.passed
    assert [found.cause for found in run.check.differences] == ["dictionary"]
    assert monpa._userdict == []


def test_the_engine_is_not_blamed_when_cut_repeats_text(userdict):
    df = pd.DataFrame({"text": ["總統今天受邀參加比賽。", "他說哈哈哈哈哈真好笑"]})
    run = seglab.run(df, strategy="fast", userdict=userdict)
    assert run.check.passed
    assert repr(run.check) == "<1 of 2 rows equal cut; cut repeated text in 1 row>"
    assert run.userdict == "userdict.txt"


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("原 因 之一", "cut_lost"),
        ("原 因", "both_lost"),
        ("原因 之一", "differs"),
        ("原 因之 一", "differs"),
        ("原 因 之", "differs"),
    ],
)
def test_cuts_loss_excuses_only_what_it_lost(words, verdict):
    assert check.judge("原因之一", tuple(words.split()), ("原", "因")) == verdict


def test_a_sampled_check_says_so(reviews, monkeypatch):
    assert repr(check_of(RIGHT, 1)) == "<2 of 2 rows equal cut; a sample of the 3 rows>"
    assert repr(check_of(RIGHT, 0)) == "<not checked>"
    monkeypatch.setattr("seglab.runs.checking.AUTO_CHARACTERS", 80)
    assert 0 < seglab.run(reviews, strategy="fast").check.checked_rows < 8


@pytest.mark.parametrize("damaged", range(3))
def test_no_sample_misses_lost_text(damaged):
    words = [() if at == damaged else right for at, right in enumerate(RIGHT)]
    assert not check_of(words, 1).passed


def test_cuts_words_are_remembered_by_dictionary_and_a_few_are_timed_again(userdict, monkeypatch):
    seen, cut = [], monpa.cut
    monkeypatch.setattr(monpa, "cut", lambda text: seen.append(text) or cut(text))
    monkeypatch.setattr(check, "_LEAST_TIMED", 30)
    texts = [f"第{number}句只在這個測試裡受邀出場。" for number in range(8)]
    counts = []
    for options in ({}, {}, {"userdict": userdict}):
        seen.clear()
        assert seglab.run(
            pd.DataFrame({"text": texts * 2}), strategy="fast", **options
        ).check.passed
        counts.append(sum(text in texts for text in seen))
    assert counts == [8, 2, 8]


def test_times_cut_holds_when_the_machine_slows_down():
    rows, clock = Rows.of(pd.Series(["機器變慢了", "速度的比值不變"])), count()

    def times_cut(slowness):
        context = replace(RunContext.on("cpu"), timer=lambda: slowness * next(clock))
        [run] = finish(comparing(rows, context, [Settings.of("all_at_once")]))
        return run.times_cut

    assert times_cut(1) == times_cut(10) == 2
