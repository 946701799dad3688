"""What docs/python.md and docs/commands.md show exists, and every public name is shown."""

import inspect
import io
import re
from contextlib import redirect_stdout
from functools import cache
from importlib import import_module
from operator import attrgetter
from types import SimpleNamespace

import pandas as pd
import pytest
from folders import ROOT, STORED

import seglab
from seglab import dropin, tokens, vocab
from seglab.cli import main
from seglab.tokens.racing import Race

NAME = re.compile(r"([A-Za-z][\w.]*)(?:\((.*)\)|=)?")  # `a.b`, `a(b, *, c)` or `a=`
FLAG = re.compile(r"(?<![\w-])(?:--[a-z][a-z-]*|-[a-z]\b)")
NOT_SEGLABS = {"True", "False", "None", "monpa.cut", "words_2"}


def sections(page):
    """A page's text without its code blocks, by heading. The text before the first is under ""."""
    text = re.sub(r"(?ms)^```.*?^```", "", (ROOT / "docs" / page).read_text("utf-8"))
    parts = ["", *re.split(r"(?m)^## (.+)", text)]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def section(heading):
    return sections("python.md")[heading]


def table(text, header):
    """The first cell and the rest of each row, in the table whose header starts with this."""
    rows = re.search(rf"(?m)^\| {re.escape(header)}.*\n\|-.*\n((?:\|.*\n)+)", text)[1]
    return [row[2:].split(" | ", 1) for row in rows.splitlines()]


def code(text):
    return re.findall(r"`(.+?)`", text)


def names(text):
    return [each for each in code(text) if NAME.fullmatch(each) and each not in NOT_SEGLABS]


def first_name(text):
    return NAME.fullmatch(names(text)[0])[1]


def arguments_of(*functions):
    """An object with an attribute for each argument."""
    found = (name for each in functions for name in inspect.signature(each).parameters)
    return SimpleNamespace(**dict.fromkeys(found))


def takes(function, arguments):
    """Whether it has these arguments, each in its place and with any default that is shown."""
    real = inspect.signature(function).parameters
    shown = inspect.signature(eval(f"lambda {arguments}: None")).parameters
    for place, (name, each) in enumerate(shown.items()):
        if name not in real or each.default not in (each.empty, real[name].default):
            return False
        is_in_place = list(real).index(name) == place and real[name].kind == each.kind
        if each.kind == each.POSITIONAL_OR_KEYWORD and not is_in_place:
            return False
    return True


def has(owner, name):
    path, arguments = NAME.fullmatch(name).groups()
    if isinstance(owner, pd.DataFrame):
        return path in owner.columns
    try:
        found = attrgetter(path)(owner)
    except AttributeError:
        return False
    return arguments is None or takes(found, arguments)


def missing(text, *owners):
    """The names in the text that none of the owners has."""
    return [name for name in names(text) if not any(has(owner, name) for owner in owners)]


@pytest.fixture(scope="module")
def df():
    return seglab.sample("reviews").head(2)


@pytest.fixture(scope="module")
def run(df):
    return seglab.run(df, device="cpu")


@pytest.fixture(scope="module")
def own_run(df):
    return seglab.run(df, device="cpu", model=lambda texts: texts)


@pytest.fixture(scope="module")
def saved_runs():
    """A run whose words differ from the reference, and one that failed."""
    differing, _, failed = seglab.load_runs(STORED / "runs-with-dictionary.json")
    return differing, failed


def test_a_wrong_name_or_argument_is_found():
    wrong = ["smaple", "sample(title)", "sample(name='reviews')", "run(column, df)", "run(*, a)"]
    text = " ".join(f"`{each}`" for each in [*wrong, "run(df, column, *, sort)"])
    assert missing(text, seglab) == wrong


@pytest.mark.parametrize("module", ["seglab", "seglab.dropin", "seglab.tokens", "seglab.vocab"])
def test_every_public_name_is_documented(module):
    text = section("" if module == "seglab" else module)
    shown = {re.match(r"\w+", name)[0] for name in names(text)}
    assert set(import_module(module).__all__) - shown == set()


def test_the_names_in_seglab(df):
    also_shown = {
        "load_dictionary": [arguments_of(seglab.run)],
        "tune": [seglab.tune(df, seconds=2)],
        "segment": [seglab.segment(df)],
        "counts": [seglab.counts(df), arguments_of(seglab.counts), seglab],
        "suggest": [seglab.suggest(df)],
        "Segmenter": [seglab.Segmenter()],
    }
    for name, meaning in table(section(""), "Name"):
        assert missing(name, seglab) == []
        assert missing(meaning, *also_shown.get(first_name(name), [])) == []


def test_run(run, own_run, saved_runs):
    differing, failed = saved_runs
    for option, _ in table(section("run"), "Option"):
        assert missing(option, arguments_of(seglab.run)) == []
    also_shown = {
        "sentences": [run.sentences, own_run.sentences],
        "check.differences": [differing.check.differences[0]],
        "failure": [run, failed],
    }
    for attribute, meaning in table(section("run"), "Attribute"):
        assert missing(attribute, run) == []
        assert missing(meaning, *also_shown.get(first_name(attribute), [run])) == []


def test_compare_takes_the_options_of_run():
    options = " ".join(option for option, _ in table(section("run"), "Option"))
    assert missing(options, arguments_of(seglab.compare)) == ["strategy"]
    assert missing(section("compare"), arguments_of(seglab.compare)) == [
        "run",
        "strategy",
        "failure",
    ]


def test_simulate(df):
    arguments, _, attributes = section("simulate").partition("The peaks")
    assert missing(arguments, arguments_of(seglab.simulate), seglab) == []
    assert names(attributes) and missing(attributes, seglab.simulate(df)) == []


def test_memory():
    assert missing(section("memory"), seglab.memory()) == []


def test_report(saved_runs):
    owners = seglab.report(saved_runs[0]), arguments_of(seglab.report), seglab, vocab
    assert missing(section("report"), *owners, SimpleNamespace(seglab=seglab)) == []


def test_lab(df, run, own_run):
    for argument, _ in table(section("Lab"), "Argument"):
        assert missing(argument, arguments_of(seglab.Lab)) == []
    lab = seglab.Lab(df, device="cpu", runs=[run], tab="save")
    own = seglab.Lab(df, device="cpu", runs=[own_run], tab="save")
    columns = {"table": [lab.table], "result": [lab.result, own.result]}
    for attribute, meaning in table(section("Lab"), "Attribute"):
        assert missing(attribute, lab) == []
        assert missing(meaning, *columns.get(first_name(attribute), [])) == []
    lab.close()
    own.close()


@pytest.mark.parametrize("argument", ["page", "tab", "strategy"])
def test_lab_takes_the_documented_values(argument):
    rows = dict(table(section("Lab"), "Argument") + table(section("run"), "Option"))
    values = set(re.findall(r'`"(\w+)"`', rows[f"`{argument}`"])) - {"cut"}  # has no button
    assert len(values) > 1
    for value in values:
        seglab.Lab(rows=1, device="cpu", **{argument: value}).close()
    with pytest.raises(seglab.SeglabError) as refusal:
        seglab.Lab(rows=1, device="cpu", **{argument: "other"})
    assert [value for value in values if value not in str(refusal.value)] == []


def test_lab_takes_the_documented_copies(df):
    for copies in map(int, re.findall(r"\d+", re.search(r"`copies` is .*", section("Lab"))[0])):
        seglab.Lab(df, device="cpu", copies=copies).close()
    with pytest.raises(seglab.SeglabError):
        seglab.Lab(df, device="cpu", copies=3)


def test_dropin():
    assert missing(section("seglab.dropin"), dropin) == []


def test_tokens(df, bpe):
    texts = df["text"]
    stages, snapshot = tokens.stages(bpe, "a"), tokens.snapshot(bpe, texts)
    speed, check = tokens.speed(bpe, texts, repeats=1), tokens.verify(tokens.train(texts), snapshot)
    with_model = tokens.speed(bpe, texts, repeats=1, model=True)
    results = {
        "train": [bpe],
        "stages": [stages, stages.tokens[0]],
        "align": [tokens.align(bpe, "a")],
        "coverage": [tokens.coverage(bpe, texts)],
        "speed": [with_model],
        "snapshot": [snapshot],
        "verify": [check, check.differences[0]],
        "race": [Race(speed, speed, check)],  # a real race downloads another version
        "history": [tokens.history(bpe)],
    }
    for function, attributes in table(section("seglab.tokens"), "Function"):
        assert missing(function, tokens) == []
        assert missing(attributes, *results[first_name(function)]) == []


def test_vocab(df):
    field = vocab.Field(tokenize=list)
    dataset = vocab.Dataset.from_dataframe(df, {"text": field})
    field.build_vocab(dataset)
    instances = {
        "Field": field,
        "Vocab": field.vocab,
        "Dataset": dataset,
        "TranslationDataset": vocab.TranslationDataset,
        "BucketIterator": vocab.BucketIterator(dataset, 1),
    }
    for name, attributes in table(section("seglab.vocab"), "Class"):
        assert missing(name, vocab) == []
        attributes = attributes.replace("dataset.text", "text").replace('("text")', "")
        assert missing(attributes, instances[first_name(name)], vocab) == []
    for module, classes in re.findall(
        r"`(\w+)`(?: also)? holds ([^.]+?)(?:, and|\.)", section("seglab.vocab")
    ):
        assert missing(classes, getattr(vocab, module)) == []


@cache
def help_of(*command):
    with redirect_stdout(io.StringIO()) as printed, pytest.raises(SystemExit) as stopped:
        main([*command, "--help"])
    assert stopped.value.code == 0
    return printed.getvalue()


def subcommands(*command):
    return re.findall(r"(?m)^    ([a-z]+)(?: {2,}|$)", help_of(*command))


def flags_of(*command):
    """Its own, and those of its actions."""
    listed = " ".join(re.findall(r"(?m)^  (-.+?)(?: {2,}|$)", help_of(*command)))
    return set(FLAG.findall(listed)).union(
        *(flags_of(*command, action) for action in subcommands(*command))
    )


def flags_in(text):
    return {flag for each in code(text) for flag in FLAG.findall(each)}


def test_the_commands_are_those_documented_and_have_their_flags():
    page = sections("commands.md")
    rows = {code(usage)[0].split()[1]: usage + does for usage, does in table(page[""], "Command")}
    assert sorted(rows) == sorted(subcommands())
    for command, row in rows.items():
        shown = flags_in(row + page.get(f"seglab {command}", "")) | {"--help", "--lang"}
        assert shown - flags_of(command) == set(), command


def test_each_flag_anywhere_in_the_manual_belongs_to_a_command():
    pages = {page.name for page in ROOT.glob("docs/*.md")} - {"performance.md"}  # the benchmarks
    text = " ".join(each for page in pages for each in sections(page).values())
    shown = {flag for flag in flags_in(text) if flag.startswith("--")}
    assert shown and shown - flags_of() == set()
