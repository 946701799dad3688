from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import seglab
from seglab import SeglabError, tokens
from seglab.cli import main
from seglab.views.charts import INK
from seglab.views.fonts import chinese_font
from seglab.views.images import THEMES
from seglab.vocab import BucketIterator, Dataset, Field


@pytest.fixture(scope="module")
def runs():
    return seglab.compare(seglab.sample("reviews").head(3), device="cpu", repeats=2)


@pytest.fixture
def results(runs, made_up):
    df, field = seglab.sample("reviews").head(5), Field(tokenize=list)
    dataset = Dataset.from_dataframe(df, {"text": field})
    field.build_vocab(dataset)
    return {
        "runs": runs,
        "one run": runs[1],
        "simulation": seglab.simulate(df, strategy="all_at_once"),
        "tuning": made_up({1: [900], 2: [1200, 1300], 4: [1100]}),
        "scores": seglab.score(["今天 天氣 好"], {"mine": list}),
        "field": field,
        "batches": BucketIterator(dataset, batch_size=2),
    }


@pytest.mark.parametrize(
    ("suffix", "lang", "theme"),
    [(".png", "zh-TW", "dark"), (".SVG", "en", "light"), (".html", "zh-TW", "light")],
)
def test_saved_runs_give_the_same_bytes_by_either_way(runs, in_tmp, suffix, lang, theme):
    if lang != "en" and not chinese_font():
        pytest.skip("needs a Chinese font")
    seglab.save_runs(runs, "runs.json")
    saved = seglab.report(seglab.load_runs("runs.json"), lang=lang).save(f"a{suffix}", theme=theme)
    assert main(["report", "runs.json", "-o", f"b{suffix}", "--lang", lang, "--theme", theme]) == 0
    assert saved.read_bytes() == saved.with_stem("b").read_bytes()
    start = {".png": b"\x89PNG", ".SVG": b"<svg ", ".html": b"<!doctype html>"}[suffix]
    assert saved.read_bytes().startswith(start)


def test_every_chart_saves_dark_with_a_clear_margin(results, in_tmp):
    ink, paper = THEMES["dark"]
    for name, result in results.items():
        report = seglab.report(result)
        svg = report.save("a.svg", theme="dark").read_text(encoding="utf-8")
        assert ElementTree.fromstring(svg)[0].get("fill") == paper
        assert ink in svg and INK not in svg, name
        pixels = np.array(Image.open(report.save("a.png", theme="dark")))
        is_drawn = (pixels != list(bytes.fromhex(paper[1:]))).any(axis=2)
        assert is_drawn.sum() == is_drawn[30:-30, 30:-30].sum() > 0, name


def test_a_picture_of_runs_says_what_ran_where(runs, in_tmp):
    text = "".join(ElementTree.parse(seglab.report(runs).save("a.svg")).getroot().itertext())
    assert "3 rows" in text and runs[0].machine.name in text and "imulated" in text


def test_what_cannot_be_saved_is_refused_and_writes_nothing(runs, bpe, in_tmp):
    with pytest.raises(SeglabError, match=r"\.html, \.png or \.svg"):
        seglab.report(runs).save("runs.pdf")
    with pytest.raises(SeglabError, match="light, dark"):
        seglab.report(runs).save("runs.png", theme="black")
    with pytest.raises(SeglabError, match="no chart"):
        seglab.report(tokens.stages(bpe, "好")).save("stages.png")
    assert not list(in_tmp.iterdir())


def test_the_commands_refuse_before_they_work(runs, in_tmp, capsys):
    saved = seglab.save_runs(runs, "runs.json").read_bytes()
    for command, remedy in {
        "report runs.json -o runs.json": "runs.json",
        "compare --report a.pdf": ".html",
        "screenshot runs.json -o a.svg": "seglab report",
        "screenshot runs.json -o a.png --shown 9": "at most 5",
        "screenshot -o a.png --page tuning": "tune",
    }.items():
        assert main(command.split()) == 2
        out, error = capsys.readouterr()
        assert remedy in error and not out
    assert [path.read_bytes() for path in in_tmp.iterdir()] == [saved]


def test_an_svg_is_well_formed_whatever_a_column_is_named(tmp_path):
    run = seglab.run(pd.DataFrame({"a\x0b\x00<b": ["好"]}), device="cpu")
    drawing = ElementTree.parse(seglab.report(run).save(tmp_path / "a.svg"))
    assert "<b" in "".join(drawing.getroot().itertext())
