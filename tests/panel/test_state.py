"""The state works with no display, and a panel follows it."""

import gc
import weakref

import pandas as pd
import pytest
from headless import HeadlessPanel

import seglab
from seglab.panel.data import Data
from seglab.panel.host import WidgetHost
from seglab.panel.state import LabState
from seglab.progress import finish
from seglab.runs import check
from seglab.runs.context import RunContext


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


def test_no_rows_of_a_closed_panel_stay_in_a_cache(df):
    panel = HeadlessPanel(seglab.Lab(df, device="cpu"))
    panel.click("Run", "Simulation")
    rows = weakref.ref(panel.lab.runs[0].rows)
    panel.lab.close()
    del panel
    gc.collect()
    assert rows() is None and not check._references.cache_info().currsize
