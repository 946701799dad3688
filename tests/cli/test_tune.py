import json

import pytest

from seglab.cli import main
from seglab.sizes import MIB


def test_the_command_on_a_big5_file(tmp_path, capsys):
    data, plot = tmp_path / "評論.csv", tmp_path / "curves.svg"
    data.write_bytes("編號,內容\n1,今天天氣很好\n2,謝謝你\n".encode("big5"))
    options = ["--seconds", "2", "--memory-limit", "1GiB", "--json", "--plot", str(plot)]
    assert main(["tune", str(data), "--encoding", "big5", *options]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["rows"], result["memory_limit"]) == (2, 1024 * MIB)
    assert result["batch_size"] in (1, 2)
    assert f"use {result['batch_size']}" in plot.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--plot", "curves.gif"], "curves.gif"),
        (["--seconds", "0"], "time budget"),
        (["--column", "nope"], "nope"),
        (["missing.csv"], "missing.csv"),
    ],
)
def test_the_command_stops_at_once_on_a_mistake(arguments, named, capsys):
    assert main(["tune", *arguments]) == 2
    assert named in capsys.readouterr().err
