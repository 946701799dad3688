import json
import re
from pathlib import Path

import pytest

import seglab
from seglab.cli import main
from seglab.files.notebooks import copy_notebooks
from seglab.runs import gpu_check

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


@pytest.fixture
def posts(in_tmp):
    text = "id,text\n1,今天去陽明山賞花。\n2,珍珠奶茶很好喝\n3,晚安\n"
    Path("posts.csv").write_text(text, encoding="cp950")
    return "posts.csv"


def test_compare_prints_every_strategy_and_the_rows_used(posts, capsys):
    assert main(["compare", posts, "--rows", "2", "--plot", "a.png", "--report", "a.html"]) == 0
    printed = capsys.readouterr().out
    assert "the first 2 of 3 rows" in printed
    assert printed.count("2 of 2 rows equal cut") == 5
    assert "simulated T4" in printed and "simulated T4" in Path("a.html").read_text("utf-8")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert "seglab report" in Path("a.html").read_text(encoding="utf-8")


def test_compare_simulates_the_gpu_that_is_named_or_none(posts, capsys):
    one = ["compare", posts, "--strategy", "chunked", "--device", "cpu", "--plot", "a.svg"]
    for card, shown, absent in ("l4", "simulated L4", "process"), ("none", "measured on", "simul"):
        assert main([*one, "--card", card, "--report", "a.html"]) == 0
        saved = (
            Path(name).read_text("utf-8").rpartition("</style>")[2] for name in ("a.svg", "a.html")
        )
        assert all(
            shown in each and absent not in each for each in (capsys.readouterr().out, *saved)
        )
        assert main([*one, "--card", card, "--json"]) == 0
        summary = json.loads(capsys.readouterr().out)["runs"][0]["summary"]
        assert summary["simulated_card"] == {"l4": "L4"}.get(card) and summary["peak_reserved"]


def test_a_remedy_names_the_flag_and_leaves_the_users_text_alone(in_tmp, capsys):
    Path("header=1.txt").write_text(
        "今日はとても良い天気ですね。明日も晴れるでしょうか。", encoding="cp932"
    )
    assert main(["compare", "header=1.txt"]) == 2
    assert re.search("of header=1.txt .* such as --encoding cp932,", capsys.readouterr().err)
    with pytest.raises(seglab.SeglabError, match='encoding="cp932"'):
        seglab.load("header=1.txt")


def test_compares_json_opens_as_runs(posts, capsys):
    assert main(["compare", posts, "--strategy", "fast", "--copies", "2", "--json"]) == 0
    Path("runs.json").write_text(capsys.readouterr().out, encoding="utf-8")
    [run] = seglab.load_runs("runs.json")
    assert ["".join(words) for words in run.words][2::3] == ["晚安", "晚安"]


def test_compare_fails_when_words_differ(posts, capsys):
    Path("words.txt").write_text("陽明山賞花 100 NER\n", encoding="utf-8")
    assert main(["compare", posts, "--userdict", "words.txt", "--lang", "zh-TW"]) == 1
    assert "不會套用使用者詞典" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (["--column", "body"], "'text', 'id'"),
        (["--plot", "a.gif"], ".png or .svg"),
        (["--report", "posts.csv"], "posts.csv"),
        (["--report", "absent/a.html"], "absent"),
        (["--memory-limit", "lots"], "512 MiB"),
        (["--card", "T5"], "T4, L4"),
    ],
)
def test_compare_refuses_before_it_runs(posts, capsys, flags, remedy):
    before = Path(posts).read_bytes()
    assert main(["compare", posts, *flags]) == 2
    printed = capsys.readouterr()
    assert remedy in printed.err
    assert not printed.out
    assert Path(posts).read_bytes() == before


def test_doctor_reports_versions_device_and_model(capsys):
    assert main(["doctor"]) == 0
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("monpa", "0.3.3", "device", "陽明山", "Chinese font"))


def test_doctor_proves_a_gpu_and_saves_its_runs(gpu, in_tmp, capsys, monkeypatch):
    monkeypatch.setattr(gpu_check, "_ROWS", 4)
    monkeypatch.setattr(gpu_check, "_CAP_ABOVE_REST", 44 * 2**20)
    assert main(["doctor", "--gpu"]) == 0
    printed = capsys.readouterr().out
    assert printed.count("4 of 4 rows equal cut") == 5
    assert len(re.findall(r"time of .* measured .* the estimate of about", printed)) == 5
    *compared, capped, recovered = seglab.load_runs("gpu-runs.json")
    assert len(compared) == 5 and capped.failure and not recovered.failure


def test_doctor_fails_a_gpu_that_the_simulation_does_not_describe(gpu, in_tmp, capsys, monkeypatch):
    monkeypatch.setattr(gpu_check, "sample", lambda: seglab.sample("reviews").head(1))
    monkeypatch.setattr("seglab.simulation.cards.LT_WORKSPACE", 200 * 2**20)
    assert main(["doctor", "--gpu"]) == 1
    assert re.search("✕ .*simulation", capsys.readouterr().out)


def test_doctor_says_that_proving_needs_a_gpu(in_tmp, capsys, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert main(["doctor", "--gpu"]) == 2
    assert "CUDA" in capsys.readouterr().err and not Path("gpu-runs.json").exists()


def test_lab_copies_the_notebooks_but_never_over_the_users_own(tmp_path):
    (tmp_path / "0-quick-start.ipynb").write_text("my notes")
    copy_notebooks(tmp_path)
    assert (tmp_path / "0-quick-start.ipynb").read_text() == "my notes"
    assert len(list(tmp_path.rglob("*.ipynb"))) == len(list(NOTEBOOKS.rglob("[0-9]*.ipynb"))) > 10
