import pytest

from seglab.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys, texts):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts.txt").write_text("\n".join(texts), encoding="utf-8")

    def run(line):
        status = main(["tokens", *line.split()])
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", "Round trip"),
        ("stages Ｏk --lang zh-TW", "還原檢查"),
        ("--lang zh-TW history", "還沒有任何紀錄"),
        ("align 今天天氣很好", "今天 天氣 很 好"),
        ("coverage texts.txt", "Tokens per character"),
        ("speed texts.txt --no-model --repeats 1", "4 distinct texts"),
    ],
)
def test_commands(command, line, expected):
    status, output = command(line)
    assert status == 0 and expected in output


def test_verify_fails_a_script_when_the_tokenizer_changed(command):
    assert command("snapshot texts.txt")[0] == command("verify")[0] == 0
    assert command("train texts.txt --vocab-size 300") == (0, "Saved bpe-300 as tokenizer.json.\n")
    status, output = command("verify --tokenizer tokenizer.json")
    assert status == 1 and "IDs differ on 4 of 4 texts" in output


def test_a_snapshot_is_not_overwritten_unasked(command):
    command("snapshot texts.txt")
    status, output = command("snapshot")
    assert status == 2 and "--overwrite" in output
    assert command("snapshot --overwrite")[0] == 0
