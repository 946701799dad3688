"""No command writes over a file that it reads."""

import argparse
import re
from pathlib import Path

import pytest

from seglab import cli
from seglab.cli.paths import InputPath, OutputPath
from seglab.files.destination import expanded


@pytest.mark.parametrize(
    "command",
    [
        "tokens train ~/a.txt -o ~/a.txt",
        "tokens train a.txt -o ~/a.txt --overwrite",
        "tokens train . -o a.txt --overwrite",
        "tokens train a.txt --userdict b -o b --overwrite",
        "tokens snapshot --tokenizer . -o tokenizer.json --overwrite",
        "compare a.txt --userdict b --report b",
        "cut a.txt --stop-words ~/b -o link --to csv",
        "cut b.seglab-partial -o b --to csv",
        "score a.txt --userdict c.png --plot c.png",
        "tune c.png --plot ~/c.png",
        "report a.txt b -o b",
        "screenshot --data ~/c.png -o c.png",
    ],
)
def test_an_output_that_is_an_input_is_refused(command, in_tmp, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(in_tmp))
    files = [Path(name) for name in ("a.txt", "b", "b.seglab-partial", "c.png", "tokenizer.json")]
    for path in files:
        path.write_text("好\n", encoding="utf-8")
    Path("link").symlink_to("b")
    assert cli.main(command.split()) == 2
    assert "would overwrite an input" in capsys.readouterr().err
    assert {path.read_text("utf-8") for path in files} == {"好\n"}


def test_every_argument_that_names_a_file_is_guarded():
    def actions(parser):
        for action in parser._actions:
            yield action
            if isinstance(action, argparse._SubParsersAction):
                yield from (each for sub in action.choices.values() for each in actions(sub))

    names = re.compile("FILE|RUNS|OUT|GOLD|FOLDER|file|output|snapshot|tokenizer")
    found = [each for each in actions(cli._parser()) if names.fullmatch(each.metavar or each.dest)]
    assert len(found) > 30 and {each.type for each in found} == {InputPath, OutputPath, expanded}
