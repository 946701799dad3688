import json
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import pytest
from folders import STORED
from matplotlib.backends.backend_agg import FigureCanvasAgg

import seglab
from seglab.sizes import MIB
from seglab.tuning.stored import MEASURED, tuning_json
from seglab.views.images import save_figures
from seglab.views.tuning.measured import sweep_view, tuning_text
from seglab.views.tuning.measured_charts import tuning_charts
from seglab.wording import LANGUAGES, say

SPEEDS = {1: [900, 1000, 1100], 8: [1900, 2000, 2200], 16: "no_headroom"}
OTHER_WAYS = {("sorted", 8): [2400, 2500, 2600], ("budget", 512): [2900, 3000, 3100]}


@pytest.fixture
def tuning(made_up):
    return made_up(SPEEDS, fast=6000, limit=100 * MIB)


def tuning_picture(tuning, lang):
    return list(tuning_charts(tuning, lang).values())


def test_the_figure_has_the_curve_its_spread_the_references_and_the_limit(tuning):
    [speed], [memory] = (each.axes for each in tuning_picture(tuning, "en"))
    assert [1000, 2000] in [list(line.get_ydata()) for line in speed.lines]
    assert [list(bar[:, 1]) for bar in speed.collections[0].get_segments()] == [
        [900, 1100],
        [1900, 2200],
    ]
    levels = {text.get_text(): text.get_position()[1] for text in speed.texts}
    assert (levels["cut"], levels["fast"]) == (1000, 6000)
    assert {"use size 8", "limit\n100 MiB"} <= {each.get_text() for each in memory.texts}
    assert "✕ no headroom" in memory.get_xlabel()


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("lang", LANGUAGES)
def test_no_line_can_cross_a_label(tuning, lang):
    for figure in tuning_picture(tuning, lang):
        [axes], renderer = figure.axes, FigureCanvasAgg(figure).get_renderer()
        boxes = [axes.bbox, *(text.get_window_extent(renderer) for text in axes.texts)]
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_it_saves_as_png_and_svg(tuning, tmp_path):
    assert (
        save_figures(tuning_picture(tuning, "en"), tmp_path / "a.png").read_bytes()[1:4] == b"PNG"
    )
    svg = ElementTree.parse(save_figures(tuning_picture(tuning, "zh-TW"), tmp_path / "a.svg"))
    assert "建議：大小 8" in "".join(svg.getroot().itertext())


@pytest.mark.parametrize("lang", LANGUAGES)
def test_static_html_in_each_language_keeps_a_name_as_text(made_up, lang):
    html = seglab.report(made_up(SPEEDS, name="<img src=x>"), lang=lang)._repr_html_()
    assert html.count("<svg") == 2
    assert say("tune.fastest", lang) in html
    assert "<img src" not in html


@pytest.mark.parametrize("kind", ["cpu", "cuda", "mps"])
def test_cpu_memory_is_never_called_gpu_memory(made_up, kind):
    assert ("GPU" in tuning_text(made_up(SPEEDS, kind=kind), "en")) == (kind != "cpu")


@pytest.mark.parametrize("status", ["no_time", "no_headroom", "refused", "out_of_memory"])
def test_a_size_never_run_has_its_reason_and_only_a_forecast(made_up, status):
    lines = tuning_text(made_up({8: [2000], 16: status}), "en").splitlines()
    [line] = [line for line in lines if line.startswith("size 16 ")]
    assert line.endswith(f" 96 MiB  {say(f'tune.{status}', 'en')}")
    assert any("peak for the job, forecast" in line for line in lines)


def test_a_sweep_draws_before_any_size_has_run(tuning):
    assert sweep_view(replace(tuning.sweep, trials=()), "en").count("<svg") == 2


def test_json_keeps_to_version_2(made_up):
    tuning = made_up({**SPEEDS, **OTHER_WAYS}, fast=6000, limit=100 * MIB)
    sample = (STORED / "tuning-version-2.json").read_text()
    assert json.loads(tuning_json(tuning)) == json.loads(sample)


def test_version_1_opens_as_a_tuning_of_plain_sizes(tuning):
    released = json.loads((STORED / "tuning.json").read_text())
    opened = MEASURED.parse(released, dict, "tuning.json")
    not_in_it = {"version": 2, "model": "monpa", "check": "same"}
    assert opened | not_in_it == json.loads(tuning_json(tuning))


def test_a_very_high_speed_is_drawn_in_thousands(made_up):
    [axes] = tuning_picture(made_up({1: [900_000], 2: [2_000_000]}), "en")[0].axes
    assert axes.get_ylabel() == "1,000 characters/s"
    assert axes.yaxis.get_major_formatter()(2_000_000) == "2,000"
