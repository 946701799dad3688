"""A result belongs to its model, which is more than a name."""

import json
import subprocess
import sys
import types
from functools import partial

import pandas as pd
import pytest
import torch
import transformers
from small_models import architectures, bert, encoder, saved

import seglab
from seglab.cli import main
from seglab.runs.side_by_side import share_cut
from seglab.runs.simulating import shown_on

DF = seglab.sample("reviews").head(6)


def run(model, **options):
    return seglab.run(DF, model=model, device="cpu", **options)


def defined(source, **variables):
    names = {"__name__": "__main__", **variables}
    exec(source, names)
    return names


def test_an_edited_function_has_its_own_baseline_and_leaves_the_earlier_run_alone():
    source = "def encode(texts): return [sum(range({})) for _ in texts]"
    slow = run(defined(source.format(10**6))["encode"], strategy="cut")
    quick = run(defined(source.format(10))["encode"], batch_size=1)
    assert [each.cut_speed for each in share_cut([slow, quick])] == [
        slow.cut_speed,
        quick.cut_speed,
    ]
    shown = repr(seglab.report(slow, quick))
    assert "one at a time (encode v1)" in shown and "chunked 1 (encode v2)" in shown


SOURCE = """
def scaled(text, *, by=1):
    return len(text) * by * SCALE * OPTIONS["scale"] * WEIGHTS[0]

def encode(texts, times=1):
    global calls
    calls += 1
    log.append(len(texts))
    return [scaled(text) * times for text in texts]
"""


@pytest.mark.parametrize(
    ("edit", "is_same"),
    [
        ("pass", True),
        ("\n\n" + SOURCE, True),  # its cell is run again
        ("unrelated = 1", True),
        ("SCALE = 2", False),
        ("OPTIONS['scale'] = 2", False),
        ("WEIGHTS[0] = 2", False),
        (SOURCE.replace("by=1", "by=2"), False),
        (SOURCE.replace("times=1", "times=2"), False),
        (SOURCE.replace("len(text)", "hash(text)"), False),
    ],
    ids=range(9),
)
def test_its_version_follows_its_code_and_settings_but_not_its_own_state(edit, is_same):
    names = defined(SOURCE, SCALE=1, OPTIONS={"scale": 1}, WEIGHTS=[1], calls=0, log=[])
    before = run(names["encode"])
    exec(edit, names)
    assert run(names["encode"]).is_comparable_to(before) == is_same


OBJECTS = """
import argparse, functools, pathlib, numpy, torch

class Settings:
    scale = 1

class Base:
    def __call__(self, texts): return [self.one(text) for text in texts]

class Block(torch.nn.Module):
    def forward(self, x): return x * 1

class Encode(Base):
    @staticmethod
    def extra(): return 0
    def one(self, text):
        global last, ready
        ready, last = True, network(torch.ones(1, 2)).mean(1)
        seen.add(text)
        found = float(last) + len(text) + Settings.scale + args.n + TABLE[5] + ARRAY[0]
        return found + (text in STOP) + self.extra() + STEPS[0](0) + len(loaded().name)

loaded = functools.cache(lambda: pathlib.Path("a"))
args, STOP, TABLE = argparse.Namespace(n=1), {"a"}, dict.fromkeys(range(200), 0)
ARRAY, STEPS, shift, seen, last, ready = numpy.ones(3), [lambda x: x + shift], 0, set(), None, False
torch.manual_seed(0)
network = torch.nn.Sequential(torch.nn.Linear(2, 2), Block()).requires_grad_(False)
encode = Encode()
"""
EDITS = {
    "a child module": OBJECTS.replace("x * 1", "x * 2"),
    "an inherited method": OBJECTS.replace("self.one(text) for", "-self.one(text) for"),
    "a static method": OBJECTS.replace("return 0", "return 1"),
    "a class's value": "Settings.scale = 2",
    "a namespace": "args.n = 2",
    "a set": "STOP = {'b'}",
    "a large dictionary": "TABLE[5] = 1",
    "an array": "ARRAY *= 2",
    "a function in a list": "shift = 1",
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_behind_an_object_is_another_version(edit):
    names = defined(OBJECTS)
    before = run(names["encode"])
    exec(EDITS[edit], names)
    assert run(names["encode"]).model.key != before.model.key


@pytest.mark.parametrize("between", ["pass", OBJECTS, "mean = 3.5"], ids=range(3))
def test_what_a_function_keeps_for_itself_makes_no_version(between):
    names, keys = defined(OBJECTS), set()
    for _ in range(3):
        keys.add(run(names["encode"]).model.key)
        exec(between, names)
    assert len(keys) == 1


def test_a_reloaded_module_of_the_users_is_another_version():
    mine = types.ModuleType("mine")
    encode, keys = defined("def encode(texts): return mine.cut(texts)", mine=mine)["encode"], set()
    for body in "texts", "[each[0] for each in texts]":
        exec(f"def cut(texts): return {body}", vars(mine))
        keys.add(run(encode).model.key)
    assert len(keys) == 2


def test_a_pipelines_options_are_part_of_its_version(tmp_path):
    make = partial(transformers.pipeline, "text-classification", saved(tmp_path), device="cpu")
    one, same, other = (run(each).model.key for each in (make(), make(), make(top_k=None)))
    assert one == same != other


def test_a_kept_profile_follows_a_setting_in_a_class():
    class Settings:
        copies = 1

    model = seglab.Model(encoder(bert(), pool=lambda s: s.repeat(1, 1, Settings.copies)[:, 0]))
    before = seglab.simulate(DF, model=model).peak_allocated
    Settings.copies = 500
    assert seglab.simulate(DF, model=model).peak_allocated > before + 10**7


def test_marks_point_out_a_run_of_another_model(in_tmp):
    (in_tmp / "in").mkdir()
    for name, width in ("a", 64), ("b", 64), ("c", 32):
        seglab.save_runs(run(encoder(bert(width=width))), f"in/{name}.json")
    main(["report", "in", "-o", "marks.csv"])
    assert pd.read_csv("marks.csv").problem.notna().tolist() == [False, False, True]


def test_the_same_lambda_is_one_model_and_a_partial_follows_its_arguments():
    def encode(texts, unit):
        return [len(text) * unit for text in texts]

    first, second = (run(lambda texts: encode(texts, 1)) for _ in range(2))
    assert first.is_comparable_to(second)
    one, two = (run(seglab.Model(partial(encode, unit=unit), name="f")) for unit in (1, 2))
    assert not one.is_comparable_to(two)


@pytest.mark.parametrize("change", ["half", "train", "step"])
def test_a_model_changed_in_place_is_another_version(change):
    network = bert()
    model = seglab.Model(encoder(network))
    first, second = run(model), run(model)
    if change == "step":
        with torch.no_grad():
            network.encoder.layer[0].output.dense.weight += 0.01
    else:
        getattr(network, change)()
    assert first.is_comparable_to(second) and not first.is_comparable_to(run(model))


def test_a_model_that_loads_at_its_first_call_has_one_version():
    source = """
def encode(texts):
    global loaded
    loaded = loaded or encoder(bert())
    return loaded(texts)
"""
    encode = defined(source, loaded=None, encoder=encoder, bert=bert)["encode"]
    assert run(encode).is_comparable_to(run(encode))


def test_a_name_is_one_model_each_time_that_it_is_loaded(tmp_path):
    folder = saved(tmp_path)
    assert run(folder).is_comparable_to(run(folder))


@pytest.mark.parametrize("architecture", ["fused attention", "grouped-query attention"])
def test_a_saved_run_has_the_same_simulated_memory_on_any_gpu(architecture, tmp_path):
    runs = seglab.compare(DF, model=encoder(architectures(128)[architecture]()), device="cpu")
    path = seglab.save_runs(runs, tmp_path / "runs.json")
    opened = seglab.load_runs(path)
    assert len(json.loads(path.read_bytes())["profiles"]) == 1
    for card in "T4", "H100", "64 MiB":
        before, after = ([e.simulated for e in shown_on(card, each)] for each in (runs, opened))
        assert all(before) and after == before
    for old, new in zip(runs, opened, strict=True):
        assert (new.padding, new.check, new.seconds) == (old.padding, old.check, old.seconds)
        assert new.is_comparable_to(old)
    with pytest.raises(seglab.SeglabError, match="does not hold your model's results"):
        opened[0].outputs  # noqa: B018


def test_a_saved_run_is_marked_with_no_torch(in_tmp):
    encode = encoder(bert(width=256))
    seglab.save_runs([run(encode), seglab.run(DF, check_rows=0)], "runs.json")
    marking = "main(['report', 'runs.json', '-o', 'marks.csv', '--card', 'L4'])"
    code = f"import sys; from seglab.cli import main; {marking}; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    marks = pd.read_csv("marks.csv")
    expected = seglab.simulate(DF, model=encode, batch_size=8, card="L4").peak_reserved
    assert marks.model.tolist() == ["encode", "monpa"]
    assert marks.simulated_peak_reserved_mib[0] * 2**20 == expected


def test_a_report_names_the_model_of_each_simulation():
    simulations = seglab.simulate(DF), seglab.simulate(DF, model=encoder(bert()))
    page = seglab.report(*simulations)._repr_html_()
    assert "chunked 100 (monpa)" in page and "chunked 100 (encode)" in page
