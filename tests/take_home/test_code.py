"""Whatever is shown is run as shown, and must give the words of the run it describes."""

import io
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seglab
from seglab.cli import main
from seglab.experiment.settings import Settings
from seglab.sizes import MIB
from seglab.text.rows import Rows
from seglab.views.code import Origin, command, monpa_code, monpa_recipe, python_code

pytestmark = pytest.mark.usefixtures("in_tmp")

CHUNKED = Settings("chunked", 3)
AWKWARD = '-它\'s "$(x)" {y}\\'


@pytest.fixture(scope="module")
def words(texts):
    return seglab.run(texts.to_frame("text"), strategy="cut", device="cpu").words.tolist()


@pytest.fixture
def by_command(capsys):
    """A real shell splits the line, and the run comes back through --json."""
    if not shutil.which("sh"):
        pytest.skip("needs a POSIX shell")

    def run(line):
        script = f"seglab() {{ printf '%s\\0' \"$@\"; }}; {line}"
        printed = subprocess.check_output(["sh", "-c", script])
        capsys.readouterr()
        assert main([*os.fsdecode(printed).split("\0")[:-1], "--json"]) == 0
        return seglab.load_runs(io.BytesIO(capsys.readouterr().out.encode()))[-1]

    return run


def executed(code, **variables):
    exec(code, variables)
    return variables


def by_monpa(origin, settings, **variables):
    code = monpa_code(origin, settings)
    assert "import seglab" not in code
    return executed(code, **variables)["table"]["words"].tolist()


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
def file(request, texts):
    write, reading = FILES[request.param]
    write(pd.DataFrame({"id": range(len(texts)), AWKWARD: texts}), request.param)
    return Origin(path=request.param, reading=reading, column=AWKWARD, device="cpu")


def test_a_file_by_python_and_by_monpa_alone(file, words):
    assert executed(python_code(file, CHUNKED))["run"].words.tolist() == words
    assert by_monpa(file, CHUNKED) == words


def test_a_file_by_command(file, words, by_command):
    assert by_command(command(file, CHUNKED)).words.tolist() == words


@pytest.mark.parametrize(
    "settings", [Settings("per_row"), Settings("all_at_once"), Settings("chunked", 2, sort=True)]
)
def test_each_recipe_on_the_users_own_table(texts, words, settings):
    origin = Origin(variable="資料", column="內容", rows=5, copies=2, device="cpu")
    df = pd.Series(list(texts), index=[3] * len(texts)).to_frame("內容")
    assert by_monpa(origin, settings, 資料=df) == words[:5] * 2
    assert list(df.columns) == ["內容"]


@pytest.mark.parametrize("column", [0, ("a", 1), pd.Timestamp("2024-01-02"), "two\nlines", "words"])
def test_any_column_name_and_a_variable_that_the_script_would_overwrite(column):
    origin = Origin(variable="table", column=column, device="cpu")
    df = pd.DataFrame({"id": [1], column: ["謝謝你"]})
    ours = executed(python_code(origin, CHUNKED), table=df)
    theirs = executed(monpa_code(origin, CHUNKED), table=df)
    assert ours["table"] is theirs["table"] is df
    assert ours["run"].words[0] == theirs["table_2"]["words"][0] == ["謝謝", "你"]


@pytest.mark.parametrize(
    "settings",
    [Settings("chunked", 2, True, 100 * MIB + 1), Settings("fast", memory_limit=512 * MIB)],
)
def test_every_setting_reaches_the_run(settings, tmp_path, by_command):
    (tmp_path / "my words.txt").write_text("不存在的詞 100 NER\n", encoding="utf-8")
    origin = Origin(sample="reviews", rows=2, copies=2, userdict="my words.txt", device="cpu")
    first = executed(python_code(origin, settings, repeats=2))["run"]
    second = by_command(command(origin, settings, repeats=2))
    for run in (first, second):
        assert (run.settings, len(run.times), run.userdict) == (settings, 2, "my words.txt")
    assert first.words.tolist() == second.words.tolist()
    assert len(first.words) == 4


def test_the_monpa_script_runs_where_seglab_cannot_be_imported():
    origin = Origin(sample="reviews", rows=2)
    script = (
        "import sys; sys.modules['seglab'] = None\n"
        f"{monpa_code(origin, CHUNKED)}print(ascii(table['words'].tolist()))"
    )
    printed = subprocess.check_output([sys.executable, "-X", "utf8"], input=script.encode())
    expected = seglab.run(seglab.sample("reviews").head(2), "text").words.tolist()
    assert printed.decode().splitlines()[-1] == ascii(expected)


def test_a_file_that_pandas_would_misread_is_read_by_seglab_and_says_so(tmp_path):
    (tmp_path / "a.txt").write_text("謝謝\t你\n早安\n再見\n", encoding="utf-8")
    origin = Origin(path="a.txt", reading={"format": "text"}, device="cpu")
    code = monpa_code(origin, CHUNKED)
    assert "Only the reading needs seglab" in code
    assert "謝謝" in executed(code)["table"]["words"][0]


def test_what_cannot_be_written_is_not_offered():
    assert monpa_code(Origin(sample="reviews"), Settings("fast")) is None
    assert command(Origin(variable="df"), CHUNKED) is None
    assert command(replace(Origin(path="a.csv"), column="a\0b"), CHUNKED) is None


PIECES = st.sampled_from(
    [*"字。！，；.1a \n\u200b\ufffd\u3000-", "字" * 70, "\u200b" * 70, " " * 70]
)
CELLS = st.lists(PIECES, max_size=25).map("".join) | st.sampled_from([None, 2.0, 7, ["甲", None]])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(CELLS)
def test_the_script_splits_as_seglab_does(cell):
    imports = "import re\nfrom unicodedata import category"
    sentences_of = executed(imports + monpa_recipe.SPLITTING, pd=pd)["sentences_of"]
    assert tuple(sentences_of(cell)) == Rows.of(pd.Series([cell], dtype=object)).sentences
