"""What Colab does differently. Its own module is a stand-in, and its messages are replayed."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock
from zipfile import ZipFile

import nbformat
import pytest

from seglab.files.notebooks import shipped_notebooks


@pytest.fixture
def colab(monkeypatch):
    monkeypatch.setenv("COLAB_RELEASE_TAG", "test")
    found = SimpleNamespace(files=Mock(), output=Mock())
    for name, module in {"": found, ".files": found.files, ".output": found.output}.items():
        monkeypatch.setitem(sys.modules, f"google.colab{name}", module)
    return found


@pytest.mark.parametrize(("size", "next_stop"), [(8, 12), (30, 48)])
def test_a_slider_that_comes_back_just_under_its_value_keeps_it(open_lab, df, size, next_stop):
    panel = open_lab(df, batch_size=size)
    track = panel.labelled("batch size")
    assert track._model_name == "FloatSliderModel"  # that manager floors an integer one
    track.set_state({"value": track.value - 1e-14})
    assert panel["batch size, typed"].value == size
    track.set_state({"value": track.value + 0.9999})
    panel.click("Run")
    assert panel.lab.table.batch_size.tolist() == [next_stop]


def test_a_slider_that_comes_back_clears_no_notice(open_lab, df):
    panel = open_lab(df, batch_size=1, device="cpu")
    panel.click("largest that fits")
    track = panel.labelled("batch size")
    track.set_state({"value": track.value - 1e-14})
    assert "fit in one batch" in panel.text


@pytest.mark.parametrize(("typed", "fitted", "moved"), [(450, 500, 400), (333, 300, 400)])
def test_a_typed_value_that_comes_back_at_its_nearest_step_is_no_move(
    open_lab, df, typed, fitted, moved
):
    panel = open_lab(df)
    panel.click("Tokenizer")
    panel.set("vocabulary, typed", typed)
    panel["vocabulary"].set_state({"value": fitted})
    assert panel["vocabulary, typed"].value == typed
    panel["vocabulary"].set_state({"value": moved})
    assert panel["vocabulary, typed"].value == moved


def test_an_upload_in_the_form_of_version_8_reaches_either_version(open_lab):
    panel = open_lab()
    panel.click("Upload")
    for text in "早安\n", "早安\n晚安\n":
        file = {"name": "a.txt", "size": 1, "type": "", "last_modified": 0}
        panel["Choose a file"].set_state({"value": [file | {"content": memoryview(text.encode())}]})
        assert f"{len(text.split())} sentence" in panel.text


def test_the_frame_does_not_scroll_and_charts_are_one_download(open_lab, df, colab):
    panel = open_lab(df)
    colab.output.no_vertical_scroll.assert_called_once()
    with panel.interrupting(lambda: "Runtime → Interrupt execution" in panel.text):
        assert "Stopped" in panel.click("Run")
    panel.click("Run", "Save and open", "Charts as SVG")
    [(path,)] = [call.args for call in colab.files.download.call_args_list]
    assert {"runs.svg", "memory.svg", "padding.svg"} <= set(ZipFile(path).namelist())


def test_a_large_file_stays_out_of_the_widgets(open_lab, df):
    panel = open_lab(df.head(1).assign(note=os.urandom(10**6).hex()))
    panel.click("Run", "Result", "Export words")
    panel["format"].label = next(each for each in panel["format"].options if "csv" in each.lower())
    assert "Saved" in panel.click("Export the shown run") and len(panel.html) < 400_000


@pytest.mark.usefixtures("in_tmp")
@pytest.mark.parametrize("is_there", [True, False])
def test_the_first_cell_takes_the_newest_wheel_and_asks_only_if_there_is_none(
    colab, is_there, monkeypatch
):
    def put_wheels():
        for age, version in enumerate(["0.10.0", "0.9.0"]):
            (path := Path(f"seglab-{version}-py3-none-any (1).whl")).touch()
            os.utime(path, (0, 10**9 - age))

    colab.files.upload.side_effect = put_wheels
    if is_there:
        put_wheels()
    monkeypatch.setattr("importlib.metadata.distributions", lambda name: [])
    cell = nbformat.read(shipped_notebooks()[Path("0-quick-start.ipynb")], 4).cells[1].source
    exec(cell.split("    %pip")[0], names := {})
    assert names["SOURCE"] == Path("seglab-0.10.0-py3-none-any.whl") and names["SOURCE"].exists()
    assert colab.files.upload.called != is_there
