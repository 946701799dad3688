"""The state works with no display, and a panel follows it."""

import pandas as pd
import pytest

import seglab
from seglab.experiment.context import RunContext
from seglab.panel.data import Data
from seglab.panel.host import WidgetHost
from seglab.panel.state import LabState
from seglab.progress import finish


@pytest.fixture
def state(df):
    return LabState(Data.of(df), device=RunContext.on("cpu"))


def test_it_runs_with_no_widgets(state, df):
    state.rows, state.copies, state.batch_size = 2, 2, 3
    [run] = finish(state.comparing(["chunked"]))
    assert (len(run.rows), run.settings.batch_size) == (4, 3)
    assert list(state.shown_run.with_words().text) == list(df.text[:2]) * 2


def test_unusable_data_changes_nothing(state):
    before = state.selection
    with pytest.raises(seglab.SeglabError, match="not text"):
        state.load(Data.of(pd.DataFrame({"text": [{"a": 1}]})))
    assert state.selection is before


def test_a_result_is_cleared_by_its_own_inputs_before_any_observer_runs(state):
    seen = []
    state.observe(lambda _: seen.append((state.speed, state.job_seconds)), ["rows", "column"])
    state.speed, state.job_seconds = "on these rows", "for the whole column"
    state.select(state.column, 1)
    state.select(0, 1)
    assert seen == [(None, "for the whole column"), (None, None)]


def test_every_result_depends_on_traits_that_exist(state):
    inputs = {
        name for trait in state.traits().values() for name in trait.metadata.get("inputs", ())
    }
    assert {"data", "userdict"} <= inputs <= set(state.trait_names())


def test_a_follower_draws_once_for_a_change_and_only_in_view(state):
    host, drawn = WidgetHost(state), []
    host.follow(
        lambda: drawn.append(state.rows), ("rows", "sort"), lambda: state.page == "batching"
    )
    state.rows = 1
    with host.one_change():
        state.rows, state.sort = 2, True
    state.page, state.rows = "tune", 3
    assert drawn == [30, 1, 2]
    with host.one_change():
        state.page = "batching"
    assert drawn == [30, 1, 2, 3]
