import pickle
import re
import subprocess
import sys
import textwrap

import pytest
from folders import ROOT

import seglab


def output_of(code):
    """In a fresh interpreter, where nothing has been imported yet."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)], capture_output=True, text=True
    )
    return done.stdout + done.stderr


def test_importing_is_silent_light_and_changes_nothing():
    code = """
        import logging, os, random, signal, sys, threading, warnings

        def settings():
            return (
                dict(os.environ), list(sys.path), list(warnings.filters), random.getstate(),
                list(logging.root.handlers), logging.root.level, threading.active_count(),
                sys.getrecursionlimit(), sys.excepthook, signal.getsignal(signal.SIGINT),
            )

        before = settings()
        import seglab
        heavy = {"torch", "monpa", "pandas", "matplotlib", "ipywidgets"}
        print(settings() == before, sorted(heavy & set(sys.modules)))
    """
    assert output_of(code) == "True []\n"


def test_loading_the_model_has_none_of_monpas_side_effects():
    code = """
        import logging, sys, torch

        def settings():
            return (
                list(logging.root.handlers), torch.get_rng_state().tolist(),
                torch.get_num_threads(), torch.is_grad_enabled(),
            )

        before = settings()
        import seglab.dropin
        print("monpa" in sys.modules)
        seglab.dropin.cut("abc")
        print("monpa" in sys.modules, settings() == before)
    """
    assert output_of(code) == "False\nTrue True\n"


def test_only_the_public_names_are_offered():
    assert dir(seglab) == sorted(seglab.__all__)
    with pytest.raises(AttributeError, match="segmenter"):
        seglab.segmenter  # noqa: B018


@pytest.mark.parametrize("name", seglab.__all__)
def test_a_public_name_is_there_and_explains_itself(name):
    found = getattr(seglab, name)
    assert found.__name__ == name
    assert found.__doc__


def test_an_error_survives_the_trip_from_another_process():
    error = seglab.SeglabError("common.not_one_of", name="sample", value="news", choices="reviews")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_few_files_test_the_kind_of_device():
    kind = r"""["'](cpu|cuda|mps)["']"""
    test = re.compile(rf"([=!]= |\bin [(\[{{]|startswith\(){kind}|{kind} (not )?in |{kind}: ")
    files = [
        each for each in (ROOT / "seglab").rglob("*.py") if test.search(each.read_text("utf-8"))
    ]
    assert len(files) <= 8, files


def test_few_files_outside_models_ask_whose_model_it_is():
    asking = re.compile(
        r"uses_own_model|settings\.own_model|run\.has_words|gives_words"
        r"|(==|!=|is|is not) (MONPA|ENGINE)|isinstance\([\w.]*model, \w*Model\b"
    )
    files = [
        each.name
        for each in (ROOT / "seglab").rglob("*.py")
        if "models" not in each.relative_to(ROOT).parts and asking.search(each.read_text("utf-8"))
    ]
    assert len(files) <= 8, files
