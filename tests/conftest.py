import json
import os
from importlib import import_module

import pandas as pd
import pytest
import torch

import seglab
from seglab import tokens
from seglab.engine import segmenter
from seglab.job import to_file
from seglab.models.check import Check
from seglab.probes.context import RunContext
from seglab.probes.machine import Machine
from seglab.runs.settings import Settings
from seglab.sizes import MIB
from seglab.tokens.tokenizer import Tokenizer
from seglab.tuning import Sweep, Trial, Tuning


def pytest_configure():
    """Tests import monpa, which on the newest torch works only once seglab has loaded it."""
    import_module("seglab.engine.monpa_adapter").import_seconds()


def pytest_itemcollected(item):
    if "gpu" in getattr(item, "fixturenames", ()):
        item.add_marker(pytest.mark.gpu)


def pytest_collection_modifyitems(config, items):
    """Slow tests run only when `-m` names them."""
    if "slow" not in config.option.markexpr:
        slow = [item for item in items if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


@pytest.fixture
def gpu():
    """A run's context on an empty CUDA device: a real GPU, or the stub of `make test-cuda`."""
    if not torch.cuda.is_available():
        (pytest.fail if "stub-cuda" in os.environ.get("LD_PRELOAD", "") else pytest.skip)("no CUDA")
    context = RunContext.on("cuda")
    context.probe.unload_models()
    yield context
    torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.fixture
def stub(gpu):
    """Gives the stub's counts of kernel launches, waits and copies. A real GPU has none."""
    if not gpu.probe.name.endswith("(stub)"):
        pytest.skip("needs the stub")
    return import_module("arithmetic").counts


@pytest.fixture
def fill_gpu(gpu):
    """Makes a tensor that leaves so many bytes of the GPU free, and keeps it in a list."""
    held = []

    def fill(free):
        gpu.probe.start_afresh()
        size = gpu.probe.available() - free
        held.append(torch.empty(size - size % (2 * MIB), dtype=torch.uint8, device="cuda"))
        return held

    yield fill
    held.clear()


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
    """A Tuning from invented speeds by size. A status in place of speeds is a size never run.

    In place of a size, a key can be ("sorted", size) or ("budget", tokens).
    """

    def make(speeds, *, cut=1000, fast=1000, limit=None, kind="cpu", name="Test CPU"):
        def trial(key, found):
            way, size = key if isinstance(key, tuple) else ("plain", key)
            options = {"max_tokens" if way == "budget" else "batch_size": size}
            settings = Settings.of("chunked", sort=way != "plain", memory_limit=limit, **options)
            size = size // 50 if way == "budget" else size
            known = {"forecast": size * 6 * MIB, "mean_size": size}
            if isinstance(found, str):
                return Trial(settings, found, **known)
            return Trial(settings, speeds=tuple(found), peak=size * 5 * MIB, **known)

        sweep = Sweep(
            machine=Machine(kind, name, 2, "Linux", {}),
            kind=kind,
            rows=1000,
            characters=600_000,
            memory_limit=limit,
            trials=tuple(trial(*each) for each in speeds.items()),
            cut=Trial(Settings.of("cut"), speeds=(cut,) * 3, peak=5 * MIB),
            fast=Trial(Settings.of("fast"), speeds=(fast,) * 3, peak=9 * MIB),
        )
        return Tuning(sweep.choice, sweep.plain_choice, 58.0, sweep.choice.peak, Check(9, 9), sweep)

    return make


@pytest.fixture
def reviews():
    """Eight short rows, one sentence each."""
    return seglab.sample("reviews")[["text"]].head(8)


@pytest.fixture
def long_rows():
    """Eight rows of one 98-character sentence, which need about 16 MiB at once."""
    return pd.DataFrame({"text": ["今天天氣很好，" * 14] * 8})


@pytest.fixture
def userdict(tmp_path):
    path = tmp_path / "userdict.txt"
    path.write_text("受邀 100 V\n哈哈 100 V\n", encoding="utf-8")
    return path
