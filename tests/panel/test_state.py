"""The state works with no display, and a panel follows it."""

import gc
import weakref

import pandas as pd
import pytest
import traitlets
from headless import HeadlessPanel

import seglab
import seglab.panel.lab
from seglab.models import word_check as check
from seglab.panel.batching.state import BatchingState
from seglab.panel.data import Data
from seglab.panel.host import WidgetHost
from seglab.panel.page_state import PageState
from seglab.panel.state import LabState
from seglab.probes.context import RunContext
from seglab.progress import finish


@pytest.fixture
def state(df):
    return LabState(Data.of(df), device=RunContext.on("cpu"))


def test_it_runs_with_no_widgets(state, df):
    page = BatchingState(state)
    state.rows, page.copies, page.batch_size = 2, 2, 3
    finish(page.measuring())
    [run] = state.records
    assert (len(run.rows), run.settings.batch_size) == (4, 3)
    assert list(page.shown_run.with_outputs().text) == list(df.text[:2]) * 2


def test_unusable_data_changes_nothing(state):
    before = state.selection
    with pytest.raises(seglab.SeglabError, match="not text"):
        state.load(Data.of(pd.DataFrame({"text": [{"a": 1}]})))
    assert state.selection is before


def test_a_value_is_cleared_by_its_own_inputs_before_any_observer_runs(state):
    page, seen = BatchingState(state), []
    page.watch(lambda _: seen.append(page.job_seconds), ["rows", "column"])
    page.job_seconds = 1.5  # for the whole column
    state.select(state.column, 1)
    state.select(0, 1)
    assert seen == [1.5, None]


def test_a_result_is_outdated_while_its_inputs_differ_and_only_a_repeat_replaces_it(state):
    page = BatchingState(state)
    page.keep("stage_times", "first")
    page.keep("stage_times", "again")
    state.select(state.column, 1)
    assert page.current("stage_times") is None and page.stage_times.value == "again"
    page.keep("stage_times", "on one row")
    assert [each.value for each in state.results] == ["again", "on one row"]
    assert page.stage_times.label("en").endswith("only the first 1 of 3 rows · on cpu")


@pytest.mark.parametrize("kind", PageState.__subclasses__())
def test_a_pages_traits_are_typed_and_depend_on_traits_that_exist(state, kind):
    page = kind(state)
    assert not set(page.trait_names()) & set(state.trait_names())
    for name, trait in (page.traits() | state.traits()).items():
        assert not isinstance(trait, traitlets.Any), name
        page.watch(print, trait.metadata.get("inputs", ()))


def test_a_follower_draws_once_for_a_change_and_only_in_view(state):
    host, drawn = WidgetHost(state), []
    outdate = host.follow(lambda: drawn.append(state.rows), lambda: state.page == "batching")
    state.watch(outdate, ["rows", "match"])
    state.rows = 1
    with host.one_change():
        state.rows, state.match = 2, "gentle"
    state.page, state.rows = "tune", 3
    assert drawn == [30, 1, 2]
    with host.one_change():
        state.page = "batching"
    assert drawn == [30, 1, 2, 3]


def test_no_rows_of_a_closed_panel_stay_in_a_cache(df):
    panel = HeadlessPanel(seglab.Lab(df, device="cpu"))
    panel.click("Run", "Memory")
    rows = weakref.ref(panel.lab.runs[0].rows)
    panel.lab.close()
    del panel
    gc.collect()
    assert rows() is None and not check._references.cache_info().currsize
