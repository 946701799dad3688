"""Every declared setting reaches every way of making a run."""

import inspect
import json

import pytest

import seglab
from seglab.cli import main
from seglab.files.origin import Origin
from seglab.runs.options import NUMBER, OPTIONS, SIZE, SWITCH, TEXT
from seglab.runs.saved_runs import runs_to_json
from seglab.views.code import RunOptions, python_code

VALUES = {NUMBER: 77, SWITCH: True, SIZE: 2**30, TEXT: "mine"}


@pytest.mark.parametrize("function", ["run", "compare", "simulate", "Lab"])
def test_a_public_function_names_each_setting(function):
    missing = OPTIONS.keys() - inspect.signature(getattr(seglab, function)).parameters.keys()
    assert missing == ({"name"} if function in ("simulate", "Lab") else set())


@pytest.mark.parametrize("name", OPTIONS)
def test_a_setting_goes_through_the_command_a_file_the_table_and_the_code(name, in_tmp, capsys):
    value = VALUES[OPTIONS[name].kind]
    flag = "--" + name.replace("_", "-")
    arguments = [
        "compare",
        "--sample",
        "reviews",
        "--rows",
        "2",
        "--strategy",
        "chunked",
        "--check-rows",
        "0",
        "--json",
    ]
    assert main([*arguments, flag if value is True else f"{flag}={value}"]) == 0
    (in_tmp / "runs.json").write_text(capsys.readouterr().out, encoding="utf-8")
    lab = seglab.Lab(runs="runs.json", device="cpu")
    lab.close()
    assert lab.table[name].tolist() == [value]

    origin = Origin(sample="reviews", column="text", rows=2)
    exec(python_code(origin, lab.runs[0].settings, RunOptions("cpu")), names := {})
    assert json.loads(runs_to_json(names["run"]))["runs"][0]["settings"][name] == value
