import json

import pandas as pd
import pytest

from seglab import tokens
from seglab.engine import segmenter
from seglab.experiment.records import Check, Machine
from seglab.experiment.settings import Settings
from seglab.experiment.tuning import Sweep, Trial, Tuning
from seglab.job import to_file
from seglab.sizes import MIB
from seglab.tokens.tokenizer import Tokenizer


def pytest_collection_modifyitems(config, items):
    """Slow tests run only when `-m` names them."""
    if "slow" not in config.option.markexpr:
        slow = [item for item in items if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


@pytest.fixture
def in_tmp(tmp_path, monkeypatch):
    """The panel writes its files beside the notebook."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """Tokenizer results are kept in the user's cache folder. This serves wider-scoped fixtures."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SEGLAB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def bpe():
    return tokens.load()


@pytest.fixture
def texts():
    return [
        "今天天氣很好。",
        "臺北捷運的 App 很好用！",
        "Tokens, then IDs.",
        "夜市的雞排 🍗 只要 80 元",
    ]


@pytest.fixture
def edited(bpe):
    """The starter with some top-level entries of its file replaced."""
    return lambda **entries: Tokenizer("edited", json.dumps(json.loads(bpe.spec) | entries))


@pytest.fixture(scope="session")
def awkward_rows():
    """Rows of one sentence, of none, of two, and of what pandas likes to turn into a number."""
    return pd.Series(
        ["今天天氣很好。", "", "NA", '他說 "好", 就走了', "謝謝你。" + " " * 200 + "再見", "007"]
    )


@pytest.fixture
def reviews_csv(tmp_path):
    """A CSV of 40 distinct short rows."""
    path = tmp_path / "reviews.csv"
    texts = [f"第{number}天 天氣很好😡" for number in range(40)]
    pd.DataFrame({"id": [f"{n:03}" for n in range(40)], "text": texts}).to_csv(path, index=False)
    return path


@pytest.fixture
def small_chunks(monkeypatch):
    """About ten short rows each."""
    monkeypatch.setattr(to_file, "_CHUNK_CHARACTERS", 400)


@pytest.fixture
def engine_input(monkeypatch):
    """Every cell that reaches the real engine."""
    seen, real = [], segmenter.segment_in_batches

    def watched(cells, *arguments, **options):
        seen.extend(cells)
        return real(cells, *arguments, **options)

    monkeypatch.setattr(segmenter, "segment_in_batches", watched)
    return seen


@pytest.fixture
def pair(tmp_path):
    """Writes `name.zh` and `name.en`, line ends untouched, and gives the path before the dot."""

    def write(zh, en, name="train", encoding="utf-8"):
        for ext, content in ((".zh", zh), (".en", en)):
            data = content if isinstance(content, bytes) else content.encode(encoding)
            (tmp_path / (name + ext)).write_bytes(data)
        return str(tmp_path / name)

    return write


@pytest.fixture(scope="session")
def made_up():
    """A Tuning from invented speeds by size. A status in place of speeds is a size never run."""

    def make(speeds, *, cut=1000, fast=1000, limit=None, kind="cpu", name="Test CPU"):
        def trial(size, found):
            settings, forecast = Settings("chunked", size), size * 6 * MIB
            if isinstance(found, str):
                return Trial(settings, found, forecast=forecast)
            return Trial(settings, speeds=tuple(found), peak=size * 5 * MIB, forecast=forecast)

        sweep = Sweep(
            machine=Machine(kind, name, 2, "Linux", {}),
            kind=kind,
            rows=1000,
            characters=600_000,
            memory_limit=limit,
            trials=tuple(trial(*each) for each in speeds.items()),
            cut=Trial(Settings("cut"), speeds=(cut,) * 3, peak=5 * MIB),
            fast=Trial(Settings("fast"), speeds=(fast,) * 3, peak=9 * MIB),
        )
        return Tuning(sweep.choice.batch_size, 58.0, sweep.choice.peak, Check(9, 9), sweep)

    return make
