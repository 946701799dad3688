"""Programs written against a release keep working.

Each file in `interface/` holds what a release added or changed. Never change an entry.
"""

import argparse
import inspect
import json
import re
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name

import pytest
from folders import ROOT, STORED

import seglab
from seglab import cli, tokens
from seglab.tokens.racing import Race
from seglab.vocab import BucketIterator, Dataset, Field

RELEASES = {
    path.stem: json.loads(path.read_bytes())
    for path in sorted(Path(__file__).with_name("interface").glob("*.json"))
}

# The defaults that were changed on purpose. CHANGELOG.md says how to get each old result.
NEW_DEFAULTS = {"match='forced'": "match='gentle'"}
NEW_FLAG_DEFAULTS = {"--match": "gentle"}


def released(section):
    """Each entry of that section in each release, as a test's name and value."""
    return [
        pytest.param(name, value, id=f"{release} {name}")
        for release, interface in RELEASES.items()
        for name, value in interface.get(section, {}).items()
    ]


def parameters(function):
    """As they are written, without annotations: `["df", "column=None", "*", "sort=False"]`."""
    found = inspect.signature(function).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in found])
    return [each for each in str(bare)[1:-1].split(", ") if each not in ("", "self", "/")]


def flags(parser, command="seglab"):
    """For each command, its arguments with their arity, default and choices."""
    found = {command: {}}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, each in action.choices.items():
                found |= flags(each, f"{command} {name}")
            continue
        for name in action.option_strings or [action.dest]:
            found[command][name] = [action.nargs, str(action.default), list(action.choices or ())]
    return found


@pytest.mark.parametrize(("name", "before"), released("signatures"))
def test_a_released_call_still_works(name, before):
    now = parameters(resolve_name(name))
    before = [each if each in now else NEW_DEFAULTS.get(each, each) for each in before]
    by_position = before[: before.index("*")] if "*" in before else before
    assert now[: len(by_position)] == by_position
    assert set(before) <= set(now)
    assert all(re.search(r"[=*]", added) for added in set(now) - set(before)), "needs a default"


@pytest.mark.parametrize(("command", "before"), released("flags"))
def test_a_released_command_keeps_its_flags(command, before):
    now = flags(cli._parser())[command]
    for name, (arity, default, choices) in before.items():
        assert now[name][:2] == [arity, NEW_FLAG_DEFAULTS.get(name, default)], name
        assert set(choices) <= set(now[name][2]), name


@pytest.fixture(scope="module")
def results():
    """One of each object that the interface hands back."""
    df = seglab.sample("reviews").head(2)
    texts, bpe = df["text"], tokens.load()
    lab = seglab.Lab(df, device="cpu", runs=STORED / "runs.json")
    differing, _, failed = seglab.load_runs(STORED / "runs-with-dictionary.json")
    speed = tokens.speed(bpe, texts, repeats=1)
    check = tokens.verify(tokens.train(texts), tokens.snapshot(bpe, texts))
    field = Field(tokenize=list)
    dataset = Dataset.from_dataframe(df, {"text": field})
    field.build_vocab(dataset)
    yield {
        "lab": lab,
        "run": differing,
        "failed run": failed,
        "difference": differing.check.differences[0],
        "memory": seglab.memory(),
        "report": seglab.report(differing),
        "simulation": seglab.simulate(df),
        "tuning": seglab.tune(df, seconds=2),
        "tokenizer": bpe,
        "stages": tokens.stages(bpe, "a"),
        "token": tokens.stages(bpe, "a").tokens[0],
        "alignment": tokens.align(bpe, "a"),
        "coverage": tokens.coverage(bpe, texts),
        "speed": speed,
        "snapshot": tokens.snapshot(bpe, texts),
        "ID check": check,
        "ID difference": check.differences[0],
        "race": Race(speed, speed, check),
        "history": tokens.history(bpe),
        "field": field,
        "dataset": dataset,
        "iterator": BucketIterator(dataset, 1),
    }
    lab.close()


@pytest.mark.parametrize(("kind", "before"), released("attributes"))
def test_a_result_keeps_its_attributes(kind, before, results):
    for path, arguments in before.items():
        found = attrgetter(path)(results[kind])
        assert arguments is None or parameters(found)[: len(arguments)] == arguments, path


@pytest.mark.parametrize(("argument", "values"), released("lab arguments"))
def test_the_panel_takes_the_released_values(argument, values):
    for value in values:
        lab = seglab.Lab(rows=1, device="cpu", **{argument: value})
        assert lab.runs == []
        lab.close()


@pytest.mark.parametrize(("kind", "before"), released("columns"))
def test_a_table_keeps_its_columns(kind, before, results):
    name, attribute = kind.split(".")
    assert set(before) <= set(getattr(results[name], attribute).columns)


def test_the_manual_lists_every_public_name():
    code = " ".join(re.findall("`(.+?)`", (ROOT / "docs" / "python.md").read_text("utf-8")))
    modules = ("seglab", "seglab.dropin", "seglab.tokens", "seglab.vocab")
    names = [
        *(name for module in modules for name in resolve_name(module).__all__),
        *(name for each in RELEASES.values() for name in each["signatures"]),
        *(path for each in released("attributes") for path in each.values[1]),
    ]
    assert {re.split("[.:]", name)[-1] for name in names} - set(re.findall(r"\w+", code)) == set()
