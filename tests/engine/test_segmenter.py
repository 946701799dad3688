import io
import multiprocessing
import pickle
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import monpa
import numpy as np
import psutil
import pytest
import torch

from seglab import SeglabError, Segmenter
from seglab.engine import kernels, packed_encoder
from seglab.engine import threads as engine_threads
from seglab.engine.monpa_adapter import real_monpa
from seglab.engine.rules import Rules
from seglab.engine.segmenter import segment_in_batches
from seglab.engine.tagger import Tagger
from seglab.engine.threads import dismiss_idle_team
from seglab.engine.weights import Affine
from seglab.sizes import MIB

CPU = torch.device("cpu")


def pairs_from(tagger, sentences):
    batches = segment_in_batches(sentences, tagger, Rules(), pos=True)
    return [list(zip(part.words, part.tags, strict=True)) for batch in batches for part in batch]


def test_threads_share_a_segmenter(segmenter, sentences, monpa_pairs):
    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(segmenter.pseg_batch, [sentences[at::4] for at in range(4)]))
    assert shares == [monpa_pairs[at::4] for at in range(4)]


def test_a_pickle_carries_the_dictionary_but_not_the_model():
    userdict = io.BytesIO("天天氣 1 X".encode())
    pickled = pickle.dumps(Segmenter(device="cpu", userdict=userdict, match="forced"))
    assert len(pickled) < 1000
    assert ("天天氣", "X") in pickle.loads(pickled).pseg("今天天氣很好")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_forked_process_does_not_hang(segmenter, sentences, monpa_words):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(segmenter.cut, sentences[:8]).get(timeout=120) == monpa_words[:8]


@pytest.mark.parametrize("count", [1, 3])
def test_torchs_settings_are_left_as_found(count, threads, sentences, monpa_pairs):
    def settings():
        with ThreadPoolExecutor(1) as later:
            inherited = later.submit(torch.get_num_threads).result()
        modes = torch.is_grad_enabled(), torch.is_inference_mode_enabled()
        return torch.get_num_threads(), inherited, modes, torch.get_rng_state().tolist()

    threads(count)
    engine_threads._pool.cache_clear()
    before = settings()
    assert pairs_from(Tagger(CPU), sentences[:8]) == monpa_pairs[:8]
    assert settings() == before


def test_each_worker_has_one_thread(threads):
    threads(2)
    assert engine_threads.on_workers(lambda _: torch.get_num_threads(), range(4)) == [1] * 4


def test_a_failing_task_leaves_no_other_running(threads):
    threads(2)
    started, finished, failing = [], [], threading.Event()

    def task(number):
        if number == 0:
            failing.set()
            raise ValueError(number)
        started.append(number)
        failing.wait()
        finished.append(number)

    with pytest.raises(ValueError, match="0"):
        engine_threads.on_workers(task, range(50))
    assert sorted(started) == sorted(finished)


@pytest.mark.parametrize(
    "mode",
    [lambda: torch.autocast("cpu"), torch.inference_mode, lambda: torch.device("meta")],
    ids=["autocast", "inference", "default device"],
)
def test_the_callers_modes_do_not_change_the_words(mode, threads, sentences, monpa_pairs):
    threads(1)  # so that all the work is on the thread that has the mode
    with mode():
        assert pairs_from(Tagger(CPU), sentences[:7]) == monpa_pairs[:7]


def test_the_users_own_monpa_settings_are_kept_and_ignored(segmenter, monkeypatch):
    theirs = [["天天氣", "1", "X"]]
    monkeypatch.setattr(monpa, "_userdict", theirs)
    assert "天天氣" not in segmenter.cut("今天天氣很好")
    with pytest.raises(KeyboardInterrupt), real_monpa(torch.device("meta")) as adapted:
        assert adapted._userdict == []
        raise KeyboardInterrupt
    assert monpa._userdict is theirs
    assert monpa._args.device == CPU


def test_unknown_weights_are_refused(tmp_path, monkeypatch):
    (tmp_path / "tuned.pt").write_bytes(b"other weights")
    monkeypatch.setattr(monpa, "path_model", str(tmp_path / "tuned.pt"))
    with pytest.raises(SeglabError, match=r"tuned\.pt is not the weights file.*force-reinstall"):
        Tagger(CPU)


def missing_operator(linear):
    return torch.ops.mkldnn._no_such_operator(linear.weight)


def changed_operator(linear):
    return kernels.blas(Affine(linear.weight, linear.bias + 1))


@pytest.mark.parametrize("onednn", [missing_operator, changed_operator])
def test_private_operators_have_a_fallback(onednn, sentences, monpa_pairs, monkeypatch):
    monkeypatch.setattr(kernels, "onednn", onednn)
    monkeypatch.setattr(kernels, "_race", lambda products, trial: list(products)[-1])
    tagger = Tagger(CPU)
    assert tagger.encoder.kernel is kernels.blas
    assert pairs_from(tagger, sentences[:8]) == monpa_pairs[:8]


@pytest.mark.parametrize("winner", [0, -1], ids=["blas and dense", "onednn and sparse"])
def test_whichever_kernels_win_the_race(winner, sentences, monpa_pairs, monkeypatch):
    monkeypatch.setattr(kernels, "_race", lambda products, trial: list(products)[winner])
    assert pairs_from(Tagger(CPU), sentences[:8]) == monpa_pairs[:8]


def test_the_careful_softmax_gives_the_same_words(segmenter, sentences, monpa_pairs, monkeypatch):
    monkeypatch.setattr(packed_encoder, "_SAFE_TOTALS", (0, 0))
    assert segmenter.pseg_batch(sentences[:8]) == monpa_pairs[:8]


def test_endless_input_is_read_one_bounded_batch_at_a_time(tagger):
    read = []

    def endless():
        while True:
            read.append("今天天氣很好。")
            yield read[-1]

    batches = segment_in_batches(endless(), tagger, Rules(), pos=False, memory_limit=2 * MIB)
    assert len(next(batches)) == len(read) < 100


def test_a_batch_of_tiny_sentences_is_decoded_within_its_limit(tagger):
    sentences = tagger.capacity(64 * MIB) // tagger.cost("好")
    emissions = torch.randn(3 * sentences, 222, generator=torch.Generator().manual_seed(0))
    tracemalloc.start()
    tagger.host_viterbi(emissions, [3] * sentences)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert MIB < peak < 40 * MIB


def test_the_kernels_meet_few_shapes_because_onednn_remembers_each(tagger, monkeypatch):
    monkeypatch.setattr(tagger.encoder, "_encode", lambda ids: torch.arange(sum(map(len, ids))))
    results = [tagger.encoder([np.ones(tokens, int)]) for tokens in range(3, 801)]
    assert [len(result) for result in results] == list(range(3, 801))
    assert len({result.untyped_storage().nbytes() for result in results}) < 40


def test_an_error_that_is_not_about_memory_is_not_retried(segmenter, tagger, monkeypatch):
    monkeypatch.setattr(tagger.encoder, "classifier", lambda hidden: hidden.view(7, 7))
    with pytest.raises(RuntimeError, match="shape"):
        segmenter.cut_batch(["甲", "乙"])


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"device": "gpu"}, "Choose one of: auto"),
        ({"device": "cuda:99"}, "cuda:99"),
        ({"memory_limit": 512}, "512 MiB"),
        ({"memory_limit": "lots"}, "512 MiB"),
        ({"userdict": 7}, "a file, a list of files or words, or a mapping"),
    ],
)
def test_a_bad_option_says_what_to_do(options, advice):
    with pytest.raises(SeglabError, match=advice):
        Segmenter(**options)


@pytest.mark.skipif(sys.platform != "linux" or torch.get_num_threads() < 2, reason="GNU OpenMP")
def test_an_idle_openmp_team_is_dismissed_and_comes_back():
    def thread_ids():
        return {thread.id for thread in psutil.Process().threads()}

    work = torch.ones(2**20).sum
    work()
    before = thread_ids()
    dismiss_idle_team()
    assert work() == 2**20
    assert thread_ids() - before, "a new team was started"
