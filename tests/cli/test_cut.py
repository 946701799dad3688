import io
import json
import sys
from pathlib import Path

import pytest
from folders import SHARED

import seglab
from seglab.cli import cut as command
from seglab.cli import main
from seglab.files.writing import FORMATS
from seglab.text.characters import content

FILES = SHARED / "inputs" / "files"


@pytest.fixture
def cut(capsys):
    """Runs the command, checks its status, and gives what it printed."""

    def run(*arguments, status=0):
        assert main(["cut", *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


def pipe_in(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def test_the_command_gives_what_the_function_does(cut, reviews_csv, tmp_path, small_chunks):
    printed = cut(
        reviews_csv, "-o", tmp_path / "out.parquet", "--pos", "--clean", "--column", "text"
    )
    expected = seglab.segment(seglab.load(reviews_csv), pos=True, clean=True)
    assert seglab.load(tmp_path / "out.parquet").to_dict() == expected.to_dict()
    assert printed.out == ""
    assert "40 rows of “text”" in printed.err


@pytest.mark.skipif(not FILES.exists(), reason="the shared inputs are not here")
def test_every_shared_file_yields_its_texts_and_their_words(cut):
    for name, expected in json.loads((FILES / "expected.json").read_bytes()).items():
        lines = cut(FILES / name, "--to", "jsonl").out.splitlines()
        for line, text in zip(lines, expected["texts"], strict=True):
            row = json.loads(line)
            assert text in row.values()
            assert content("".join(row["words"])) == content(text)


@pytest.mark.parametrize(
    ("given", "flags", "expected"),
    [
        ("今天很好\n甲\n", [], "今天 很 好\n甲\n"),
        ("很好😡\n", ["--pos", "--clean"], "很/Dfa 好/VH 😡/EMOJI\n"),
        ("id,text\n01,甲\n02,\n", [], 'id,text,words\r\n01,甲,"[""甲""]"\r\n02,,[]\r\n'),
        ("id,text\n", ["--column", "text"], "id,text,words\r\n"),
        ('{"text": 2024}\n', [], '{"text": 2024, "words": ["2024"]}\n'),
        ("很好，很好\n", ["--no-punctuation"], "word\tcount\r\n很\t2\r\n好\t2\r\n"),
        ("今天很好\n", ["--tags", "V*", "--to", "csv"], "word,pos,count\r\n好,VH,1\r\n"),
    ],
)
def test_standard_input_to_standard_output(cut, monkeypatch, given, flags, expected):
    pipe_in(monkeypatch, given)
    assert cut("-", *flags).out == expected


def test_a_dictionary_and_stop_words(cut, monkeypatch, tmp_path):
    (tmp_path / "own.txt").write_text("很好 100 VH", encoding="utf-8")
    (tmp_path / "stop.txt").write_text("今天\n", encoding="utf-8-sig")
    pipe_in(monkeypatch, "今天很好")
    printed = cut("-", "--userdict", tmp_path / "own.txt", "--stop-words", tmp_path / "stop.txt")
    assert printed.out.split() == ["word", "count", "很好", "1"]


def test_an_existing_words_column_is_kept(cut, monkeypatch):
    pipe_in(monkeypatch, '{"text": "甲", "words": 1}')
    printed = cut("-", "--lang", "zh-TW")
    assert json.loads(printed.out) == {"text": "甲", "words": 1, "words_2": ["甲"]}
    assert "新的結果放在：words_2" in printed.err


@pytest.mark.parametrize("way", ["name", "symlink", "hardlink", "stdin", "stdout", "userdict"])
def test_the_input_is_never_overwritten(cut, reviews_csv, tmp_path, monkeypatch, way):
    before, other = reviews_csv.read_bytes(), tmp_path / "other.csv"
    arguments = [reviews_csv, "-o", reviews_csv if way == "name" else other]
    with reviews_csv.open("r+") as file, monkeypatch.context() as patch:
        if way.endswith("link"):
            getattr(other, f"{way}_to")(reviews_csv)
        elif way == "userdict":
            other.write_text("受邀", encoding="utf-8")
            arguments += ["--userdict", other]
        elif way != "name":
            patch.setattr(sys, way, file)
            arguments = ["-", "-o", reviews_csv] if way == "stdin" else [reviews_csv]
        assert "would overwrite" in cut(*arguments, status=2).err
    assert reviews_csv.read_bytes() == before


def test_a_broken_last_row_is_found_before_any_work(cut, tmp_path, engine_input):
    (tmp_path / "in.csv").write_text("id,text\n" + "1,甲\n" * 1200 + "2,乙,丙\n", encoding="utf-8")
    assert "1202" in cut(tmp_path / "in.csv", "-o", tmp_path / "out.csv", status=2).err.replace(
        ",", ""
    )
    assert not engine_input
    assert list(tmp_path.iterdir()) == [tmp_path / "in.csv"]


def test_a_wrong_device_leaves_no_file(cut, reviews_csv, tmp_path):
    assert (
        "no device" in cut(reviews_csv, "-o", tmp_path / "a.csv", "--device", "tpu", status=2).err
    )
    assert list(tmp_path.iterdir()) == [reviews_csv]


def test_the_flag_offers_every_format():
    assert set(command._FORMATS) == set(FORMATS)


def test_line_n_out_is_line_n_in(in_tmp):
    (in_tmp / "a.txt").write_text("\n謝謝你\n \n早安\n\n", encoding="utf-8-sig")
    assert main(["cut", "a.txt", "-o", "b.txt"]) == 0
    lines = (in_tmp / "b.txt").read_text("utf-8-sig").splitlines()
    assert [line.replace(" ", "") for line in lines] == ["", "謝謝你", "", "早安", ""]


def test_it_takes_the_column_that_segment_takes(in_tmp, capsys):
    (in_tmp / "a.csv").write_text(
        "id,note,text\n" + "1,ok,\n" * 500 + "2,,今天天氣很好\n" * 50, "utf-8"
    )
    assert main(["cut", "a.csv", "-o", "b.csv"]) == 0
    assert "of “text”" in capsys.readouterr().err
    assert seglab.segment(seglab.load("a.csv")).words[500][0] == "今天"


def test_a_dotted_column_and_one_that_no_row_has(in_tmp, capsys):
    (in_tmp / "a.jsonl").write_text('{"m": []}\n' * 600 + '{"m": [{"t": "謝謝你"}]}\n', "utf-8")
    assert main(["cut", "a.jsonl", "--column", "m.t", "-o", "b.jsonl"]) == 0
    assert seglab.load("b.jsonl").words[600] == ["謝謝", "你"]
    assert main(["cut", "a.jsonl", "--column", "m.x", "-o", "c.jsonl"]) == 2
    assert "no column 'm.x'" in capsys.readouterr().err


@pytest.mark.parametrize("command", [["cut", "-o", "b.csv"], ["compare", "--check-rows", "0"]])
def test_a_guess_is_one_line_on_standard_error_in_the_users_language(in_tmp, capsys, command):
    (in_tmp / "a.csv").write_text("三月問卷\nid,text\n1,謝謝你\n", encoding="utf-8-sig")
    assert main([*command, "a.csv", "--lang", "zh-TW"]) == 0
    assert capsys.readouterr().err.count("seglab: 警告：a.csv：第 2 行的標題列上方") == 1
    assert main([*command, "a.csv", "--header", "2"]) == 0
    assert "warning" not in capsys.readouterr().err


def test_counts_say_so_and_a_closed_input_is_a_sentence(reviews_csv, in_tmp, capsys, monkeypatch):
    assert main(["cut", str(reviews_csv), "--no-punctuation", "-o", "b.csv"]) == 0
    assert "holds word counts" in capsys.readouterr().err
    monkeypatch.setattr("sys.stdin", None)
    assert main(["cut", "-"]) == 2
    assert "Standard input is closed" in capsys.readouterr().err


def test_a_folder_is_segmented_and_none_of_its_files_is_overwritten(in_tmp):
    (in_tmp / "posts").mkdir()
    (in_tmp / "posts" / "a.txt").write_text("謝謝你", encoding="utf-8-sig")
    assert main(["cut", "posts", "-o", "posts/a.txt"]) == 2
    for _ in range(2):
        assert main(["cut", "posts", "-o", "posts/b.jsonl"]) == 0
    assert list(seglab.load("posts/b.jsonl").iloc[0]) == ["a.txt", "謝謝你", ["謝謝", "你"]]


def test_filters_make_counts_unless_the_rows_are_kept(tmp_path, capsys):
    (tmp_path / "in.txt").write_text("台北的天氣很好。\n", encoding="utf-8")
    command = ["cut", str(tmp_path / "in.txt"), "--tags", "N*,LOC"]
    assert main(command) == 0 and "天氣\tNa\t1" in capsys.readouterr().out
    assert main([*command, "--keep-rows"]) == 0 and capsys.readouterr().out == "台北 天氣\n"


def test_markup_and_a_filter_that_leaves_nothing_are_told_of(in_tmp, capsys):
    Path("a.txt").write_text("好笑<br>再來\n", encoding="utf-8")
    assert main(["cut", "a.txt", "--tags", "noun", "--keep-rows"]) == 0
    said = capsys.readouterr().err
    assert "has HTML" in said and "The filters left no words" in said
