"""Whatever is shown is run as shown, and must give the words of the run it describes."""

import io
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seglab
from seglab.cli import main
from seglab.files.origin import Origin
from seglab.runs.settings import Settings
from seglab.sizes import MIB
from seglab.text.rows import Rows
from seglab.views import monpa_script
from seglab.views.code import RunOptions, command, monpa_code, python_code, segment_code

pytestmark = pytest.mark.usefixtures("in_tmp")

CHUNKED = Settings.of("chunked", batch_size=3)
ON_CPU = RunOptions("cpu")
AWKWARD = '-它\'s "$(x)" {y}\\'


@pytest.fixture(scope="module")
def words(awkward_rows):
    return seglab.run(awkward_rows.to_frame("text"), strategy="cut", device="cpu").words.tolist()


@pytest.fixture
def by_command(capsys):
    """A real shell splits the line, and the run comes back through --json."""
    if not shutil.which("sh"):
        pytest.skip("needs a POSIX shell")

    def run(line):
        script = "printf '%s\\0'" + line.partition(" -m seglab")[2]
        printed = subprocess.check_output(["sh", "-c", script])
        capsys.readouterr()
        assert main([*os.fsdecode(printed).split("\0")[:-1], "--json"]) == 0
        return seglab.load_runs(io.BytesIO(capsys.readouterr().out.encode()))[-1]

    return run


def executed(code, **variables):
    exec(code, variables)
    return variables


def by_monpa(origin, settings, texts, **variables):
    code = monpa_code(origin, settings, ON_CPU, texts)
    assert "another way" not in code and len(code.splitlines()) < 26
    return executed(code, **variables)["words"]


def write_titled_workbook(df, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"說明": ["另一頁"]}).to_excel(book, sheet_name="封面", index=False)
        df.to_excel(book, sheet_name="it's 資料", index=False, startrow=2)
        book.sheets["it's 資料"]["A1"] = "標題"


FILES = {
    f"{AWKWARD}.csv": (lambda df, path: df.to_csv(path, index=False), {}),
    "big5.csv": (lambda df, path: df.to_csv(path, index=False, encoding="big5", sep=";"), {}),
    "excel.txt": (
        lambda df, path: df.to_csv(path, index=False, encoding="utf-16", sep="\t"),
        {"separator": "\t", "header": True},
    ),
    "活頁 簿.xlsx": (write_titled_workbook, {"sheet": "it's 資料", "header": 3}),
    "a.jsonl": (lambda df, path: df.to_json(path, orient="records", lines=True), {}),
    "a.parquet": (lambda df, path: df.to_parquet(path), {}),
}


@pytest.fixture(params=FILES)
def file(request, awkward_rows):
    write, reading = FILES[request.param]
    write(pd.DataFrame({"id": range(len(awkward_rows)), AWKWARD: awkward_rows}), request.param)
    return Origin(path=request.param, reading=reading, column=AWKWARD)


def test_a_file_by_python_and_by_monpa_alone(file, words, awkward_rows):
    assert executed(python_code(file, CHUNKED, ON_CPU))["run"].words.tolist() == words
    assert by_monpa(file, CHUNKED, awkward_rows) == words


def test_a_file_by_command(file, words, by_command):
    assert by_command(command(file, CHUNKED, ON_CPU)).words.tolist() == words


@pytest.mark.parametrize(
    "settings",
    [
        Settings.of("per_row"),
        Settings.of("all_at_once"),
        Settings.of("chunked", batch_size=2, sort=True),
        Settings.of("chunked", batch_size=3, max_tokens=20),
    ],
)
def test_each_recipe_on_the_users_own_table(awkward_rows, words, settings):
    origin = Origin(variable="資料", column="內容", rows=5, copies=2)
    df = pd.Series(list(awkward_rows), index=[3] * len(awkward_rows)).to_frame("內容")
    assert by_monpa(origin, settings, awkward_rows, 資料=df) == words[:5] * 2
    assert list(df.columns) == ["內容"]


@pytest.mark.parametrize("column", [0, ("a", 1), pd.Timestamp("2024-01-02"), "two\nlines", "words"])
def test_any_column_name_and_a_variable_that_the_script_would_overwrite(column):
    origin = Origin(variable="table", column=column)
    df = pd.DataFrame({"id": [1], column: ["謝謝你"]})
    ours = executed(python_code(origin, CHUNKED, ON_CPU), table=df)
    theirs = executed(monpa_code(origin, CHUNKED, ON_CPU, df[column]), table=df)
    assert ours["table"] is theirs["table"] is df
    assert ours["run"].words[0] == theirs["words"][0] == ["謝謝", "你"]


@pytest.mark.parametrize(
    "settings",
    [
        Settings.of("chunked", batch_size=2, sort=True, memory_limit=100 * MIB + 1, max_tokens=50),
        Settings.of("fast", memory_limit=512 * MIB),
    ],
)
def test_every_setting_reaches_the_run(settings, tmp_path, by_command):
    (tmp_path / "my words.txt").write_text("不存在的詞 100 NER\n", encoding="utf-8")
    origin = Origin(sample="reviews", rows=2, copies=2)
    options = RunOptions("cpu", "my words.txt", repeats=2)
    first = executed(python_code(origin, settings, options))["run"]
    second = by_command(command(origin, settings, options))
    for run in (first, second):
        assert (run.settings, len(run.times), run.userdict) == (settings, 2, "my words.txt")
    assert first.words.tolist() == second.words.tolist()
    assert len(first.words) == 4


def test_the_command_runs_in_any_folder_with_nothing_on_the_path(in_tmp):
    (in_tmp / "a.txt").write_text("陽明山賞花\n", encoding="utf-8")
    (in_tmp / "words.txt").write_text("山賞 100 NER\n", encoding="utf-8")
    line = command(Origin(path="a.txt"), Settings.of("fast"), RunOptions("cpu", "words.txt"))
    printed = subprocess.check_output(line, shell=True, cwd=in_tmp.parent, env={"PATH": ""})
    assert "a.txt · column text · dictionary words.txt" in printed.decode()


def test_a_run_over_its_cap_prints_why_and_ends(capsys):
    df = pd.DataFrame({"text": ["好" * 200] * 20})
    capped = Settings.of("all_at_once", memory_limit=64 * MIB)
    executed(python_code(Origin(variable="df"), capped, ON_CPU), df=df)
    assert "The lab stopped batch 1" in capsys.readouterr().out


def test_for_a_dataframe_the_monpa_script_needs_no_seglab_and_owns_up_to_other_splits():
    for cell in "teapot " * 99, ["甲", "乙"]:
        code = monpa_code(Origin(variable="df"), CHUNKED, ON_CPU, pd.Series([cell]))
        assert "import seglab" not in code and "another way" in code


def test_what_cannot_be_written_is_not_offered():
    assert command(Origin(variable="df"), CHUNKED, ON_CPU) is None
    assert command(replace(Origin(path="a.csv"), column="a\0b"), CHUNKED, ON_CPU) is None


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"字。！？，1a", "字" * 70]), max_size=25).map("".join))
def test_the_script_splits_ordinary_text_as_seglab_does(text):
    assert tuple(re.findall(monpa_script.PIECE, text)) == Rows.of(pd.Series([text])).sentences


@pytest.mark.parametrize(("match", "word"), [("gentle", "造成"), ("forced", "成大")])
def test_the_script_for_every_row_matches_a_dictionary_as_the_lab_does(in_tmp, match, word):
    (in_tmp / "words.txt").write_text("成大 100 ORG\n", encoding="utf-8")
    code = segment_code(
        Origin(variable="df", column="text"), RunOptions("cpu", "words.txt"), False, match
    )
    found = executed(code, df=pd.DataFrame({"text": ["颱風造成大量損失"]}))
    assert word in found["segmented"].words[0]
