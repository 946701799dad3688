import json
import subprocess
import sys

import pytest
from folders import STORED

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
    assert f"use size {result['batch_size']}" in plot.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--plot", "curves.gif"], "curves.gif"),
        (["--seconds", "0"], "time budget"),
        (["--card", "T5"], "T5"),
        (["--card", "T4", "--device", "cpu"], "only one"),
        (["--card", "T4", "--memory-limit", "lots"], "lots"),
        (["--column", "nope"], "nope"),
        (["missing.csv"], "missing.csv"),
    ],
)
def test_the_command_stops_at_once_on_a_mistake(arguments, named, capsys):
    assert main(["tune", *arguments]) == 2
    assert named in capsys.readouterr().err


def test_the_command_for_a_simulated_gpu_loads_no_torch():
    tuning = "status = main(['tune', '--sample', 'reviews', '--card', 'l4'])"
    code = f"import sys; from seglab.cli import main; {tuning}; assert 'torch' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", f"{code}; sys.exit(status)"], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"on a simulated L4" in done.stdout and b"nothing was timed" in done.stdout


def test_simulated_json_is_a_format_of_its_own(tmp_path, capsys):
    options = ["--card", "T4", "--memory-limit", "64M", "--json", "--plot", str(tmp_path / "a.svg")]
    assert main(["tune", "--sample", "reviews", *options]) == 0
    result = json.loads(capsys.readouterr().out)
    sample = json.loads((STORED / "tuning-simulated.json").read_text(encoding="utf-8"))
    assert result.keys() == sample.keys()
    assert all(trial.keys() == sample["trials"][0].keys() for trial in result["trials"])
    for key in "format", "version", "card", "check", "memory_limit":
        assert result[key] == sample[key]
    assert result["forecast_seconds"] == float(f"{result['forecast_seconds']:.2g}")
    assert "Estimated speed, simulated T4" in (tmp_path / "a.svg").read_text(encoding="utf-8")
