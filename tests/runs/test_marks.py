"""`seglab report handins -o marks.csv`."""

import json
import shutil
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest
from folders import STORED

import seglab
from seglab.cli import main

DF = pd.DataFrame({"text": ["今天天氣很好", "謝謝", "我們明天去陽明山賞花"]})
NAMES = ["=1+1", "007", "王小明"]


@pytest.fixture(scope="module")
def runs():
    made = seglab.compare(DF, strategies=[lambda _: [[0, 1], [2]], "all_at_once", "fast"])
    return [
        replace(run, settings=replace(run.settings, name=name))
        for run, name in zip(made, NAMES, strict=True)
    ]


@pytest.fixture
def handins(runs, in_tmp):
    (in_tmp / "handins/b").mkdir(parents=True)
    for run, name in zip(runs, ["a.json", "b/runs.json", "c.json"], strict=True):
        seglab.save_runs(run, in_tmp / "handins" / name)
    return in_tmp / "handins"


def marks(*arguments):
    assert main(["report", *arguments, "-o", "marks.csv"]) == 0
    return pd.read_csv("marks.csv", dtype={"name": str}).set_index("file")


def test_figures_come_from_the_batches_whatever_else_the_file_says(handins, capsys):
    document = json.loads((handins / "a.json").read_bytes())
    document["runs"][0]["summary"].update(padding=0, simulated_peak_reserved=1)
    document["runs"][0]["memory"].update(kind="cuda")
    (handins / "a.json").write_text(json.dumps(document))
    row = marks("handins", "--card", "64M").loc["handins/a.json"]
    expected = seglab.simulate(DF, strategy=lambda _: [[0, 1], [2]], card="64M")
    assert (row.batches, row.padding, row.simulated_fits) == (2, round(4 / 22, 6), True)
    assert row.simulated_peak_reserved_mib == expected.peak_reserved / 2**20
    assert row.estimated_seconds == float(f"{expected.seconds:.2g}")
    assert row.reported_check == "3 of 3 rows equal cut"
    assert "taken on trust" in capsys.readouterr().out


def test_bad_files_are_named_and_the_others_marked(handins, capsys):
    (handins / "cut.json").write_bytes((handins / "a.json").read_bytes()[:300])
    (handins / "mine.py").write_text("raise SystemExit('ran')")
    (handins / "empty.json").touch()
    shutil.copy(STORED / "runs.json", handins / "0-other.json")  # more runs than all the rest
    found = marks("handins")
    named = ["handins/0-other.json", "handins/cut.json", "handins/empty.json", "handins/mine.py"]
    assert sorted(set(found.index[found.problem.notna()])) == named
    assert found.name[found.problem.isna()].tolist() == ["'=1+1", *NAMES[1:]]
    warned = capsys.readouterr().err
    assert all(name in warned for name in named)


def test_names_stay_text_in_a_workbook_which_is_not_marked_itself(handins):
    for _ in range(2):
        assert main(["report", "handins", "-o", "handins/marks.xlsx"]) == 0
    cells = openpyxl.load_workbook(handins / "marks.xlsx").active["B"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in NAMES]


def test_a_folder_is_also_drawn_and_one_with_no_runs_is_an_error(handins, in_tmp, capsys):
    assert main(["report", "handins"]) == 0
    assert "007: all at once" in capsys.readouterr().out
    (in_tmp / "none").mkdir()
    assert main(["report", "none", "-o", "marks.csv"]) == main(["report", "none"]) == 2
    assert capsys.readouterr().err.count("no saved runs in none") == 2


@pytest.mark.parametrize("name", ["marks.csv", "week 1.xlsx", "b/marks.tsv"])
def test_an_earlier_sheet_is_no_hand_in_but_a_students_table_is(handins, name):
    assert main(["report", "handins", "-o", f"handins/{name}"]) == 0
    DF.to_csv(handins / "mine.csv")
    found = marks("handins")
    assert found.index[found.problem.notna()].tolist() == ["handins/mine.csv"]
    assert len(found) == 4


def test_a_tie_between_texts_blames_no_file(runs, in_tmp, capsys):
    seglab.save_runs(seglab.run(DF.head(1), strategy="fast"), "a.json")
    seglab.save_runs(runs[0], "b.json")
    assert marks("a.json", "b.json").problem.isna().all()
    assert "on 2 different texts or models" in capsys.readouterr().err
    seglab.save_runs(runs[1], "c.json")
    assert marks("a.json", "b.json", "c.json").problem.notna().tolist() == [True, False, False]
    assert "different texts" not in capsys.readouterr().err
