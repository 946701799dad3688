import os
import subprocess
import sys
import zipfile
from importlib.metadata import version

import pytest

from seglab import SeglabError, report, tokens
from seglab.progress import finish
from seglab.tokens.racing import installing

UNDER_1_0 = """
import seglab, tokenizers
from seglab import tokens
from seglab import report

assert tokenizers.__version__ == "1.0.0"
bpe = tokens.load()
shown = report(tokens.speed(bpe, ["天氣 is fine"], model=False), tokens.verify(bpe, "ids.json"))
assert "decode in a loop" in repr(shown) and "IDs identical" in repr(shown)
tokens.snapshot(bpe, ["天氣"]).save("ids-1.0.json")
bpe.save()
for work in (tokens.stages, tokens.align, tokens.coverage, lambda *_: tokens.train()):
    try:
        work(bpe, "a")
    except seglab.SeglabError as error:
        print(error.message.key)
"""


@pytest.fixture(scope="module")
def cache_with_1_0(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGLAB_CACHE", str(folder))
        try:
            return folder, finish(installing("1.0.0"))
        except SeglabError as error:
            if error.message.key not in ("tokens.offline", "tokens.no_pip"):
                raise
            pytest.skip(str(error))


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """pip sees nothing but the empty wheels offered here."""
    pytest.importorskip("pip")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", tmp_path.as_uri())

    def write(number, python=">=3"):
        with zipfile.ZipFile(tmp_path / f"tokenizers-{number}-py3-none-any.whl", "w") as wheel:
            info = f"tokenizers-{number}.dist-info"
            about = f"Name: tokenizers\nVersion: {number}\nRequires-Python: {python}\n"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\n{about}")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{info}/RECORD", "")

    return write


def test_a_real_race_against_1_0(bpe, texts, cache_with_1_0, monkeypatch):
    monkeypatch.setenv("SEGLAB_CACHE", str(cache_with_1_0[0]))
    monkeypatch.setenv("PIP_NO_INDEX", "1")  # a version raced before needs no connection
    race = tokens.race(bpe, texts, version="1.0", repeats=1)
    assert (race.installed.version, race.other.version) == (version("tokenizers"), "1.0.0")
    assert (race.check.identical, race.check.checked_texts) == (True, 4)
    assert tokens.history(bpe).speeds == [race.installed, race.other]
    page = report(race, tokens.history(bpe))._repr_html_()
    assert "1.0.0 has no decode_batch" in page and page.count("<svg") == 6


def test_with_1_0_forced_speed_and_snapshots_work(bpe, texts, cache_with_1_0, tmp_path):
    tokens.snapshot(bpe, texts).save(tmp_path / "ids.json")
    child = subprocess.run(
        [sys.executable, "-c", UNDER_1_0],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(cache_with_1_0[1])},
        capture_output=True,
        text=True,
    )
    assert child.stdout.split() == ["tokens.needs_0x"] * 4, child.stderr
    saved_there = tokens.load(tmp_path / "tokenizer.json")
    assert tokens.verify(saved_there, tmp_path / "ids-1.0.json").identical


@pytest.mark.parametrize("text", ["", "latest", "1", ">=1.0", "1.0 --user", "../1.0", "１.０"])
def test_only_a_version_number_passes(bpe, texts, refused, cache_folder, text):
    assert refused(tokens.race, bpe, texts, version=text) == "tokens.bad_version"
    assert not cache_folder.exists()


def test_racing_the_installed_version(bpe, texts, refused):
    assert refused(tokens.race, bpe, texts, version=version("tokenizers")) == "tokens.same_version"


def test_offline(bpe, texts, refused, offer, cache_folder):
    assert refused(tokens.race, bpe, texts, version="1.0") == "tokens.offline"
    assert not list((cache_folder / "tokenizers").iterdir())


def test_an_unknown_version_names_those_that_exist(bpe, texts, offer):
    offer("7.0.0")
    with pytest.raises(SeglabError, match=r"no tokenizers 8\.0\.0.*7\.0\.0"):
        tokens.race(bpe, texts, version="8.0")


def test_a_python_too_old(bpe, texts, refused, offer):
    offer("7.0.0", python=">=4")
    assert refused(tokens.race, bpe, texts, version="7.0") == "tokens.python_too_old"


def test_an_empty_install_is_not_raced_as_the_other_version(bpe, texts, refused, offer):
    offer("7.0.0")
    assert refused(tokens.race, bpe, texts, version="7.0", repeats=1) == "tokens.damaged_install"
