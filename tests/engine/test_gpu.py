"""Each test with a `card` runs on a simulated one, and under `-m gpu` on a real one."""

import gc
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import monpa
import numpy as np
import pytest
import torch
from simulated_cuda import simulated_cuda

from seglab import SeglabError, Segmenter
from seglab.engine import ties
from seglab.engine.devices import auto_choice, is_out_of_memory, resolve_device
from seglab.engine.monpa_adapter import real_monpa
from seglab.engine.tagger import tagger_for
from seglab.sizes import MIB


def pseg_on(device, sentences):
    with real_monpa(resolve_device(device)):
        return [monpa.pseg(sentence) for sentence in sentences]


def leave_free(size):
    gc.collect()
    torch.cuda.empty_cache()
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + size) / total)


def test_words_and_tags_are_monpas_on_the_same_card(card, sentences):
    pairs = pseg_on("cuda", sentences)
    assert resolve_device("auto") == resolve_device("cuda:0") == torch.device("cuda", 0)
    assert Segmenter().pseg_batch(sentences) == pairs
    assert Segmenter().cut_batch(sentences) == [[word for word, _ in each] for each in pairs]


def test_near_ties_are_settled_on_the_card(card, sentences, monkeypatch):
    monkeypatch.setattr(ties, "MARGINS", np.full(256, 50.0))
    pairs = pseg_on("cuda", sentences[:3])
    assert Segmenter().pseg_batch(sentences[:3]) == pairs
    assert Segmenter().cut(sentences[0]) == [word for word, _ in pairs[0]]
    assert tagger_for(resolve_device("cuda")).is_near_tie(sentences[0])


@pytest.mark.parametrize("text", ["好", "今天天氣很好，" * 28], ids=["short", "long"])
def test_the_memory_budget_holds(card, text):
    segmenter = Segmenter(memory_limit="64 MiB")
    segmenter.cut(text)
    resident = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    segmenter.cut_batch([text] * (600 if len(text) == 1 else 24))
    assert 4 * MIB < torch.cuda.max_memory_allocated() - resident < 32 * MIB


def test_out_of_memory_halves_the_batch_and_says_so(card, sentences):
    segmenter = Segmenter()
    texts = [sentence[:40] for sentence in sentences] * 4
    words = segmenter.cut_batch(texts)
    leave_free(24 * MIB)
    with pytest.warns(UserWarning, match="halved its batch"):
        assert segmenter.cut_batch(texts) == words


def test_threads_take_turns(card, sentences):
    segmenter = Segmenter()

    def segment(sentence):
        with card:
            return segmenter.pseg(sentence)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(segment, sentences[:6])) == pseg_on("cuda", sentences[:6])


@pytest.mark.filterwarnings("ignore:.*halved")
def test_no_room_for_one_sentence_is_an_error_with_a_remedy(sentences):
    with simulated_cuda(total=4 * MIB), pytest.raises(SeglabError, match='device="cpu"'):
        Segmenter()
    with simulated_cuda() as card:
        segmenter = Segmenter()
        resident = card.pool.allocated
        leave_free(0)
        with pytest.raises(SeglabError, match='device="cpu"'):
            segmenter.cut_batch(sentences)
        assert card.pool.allocated == resident


@pytest.mark.parametrize(("count", "read_backs"), [(1, 1), (16, 1), (17, 2), (40, 2)])
def test_a_small_batch_is_decoded_on_the_host_and_a_large_one_read_back_twice(
    sentences, monkeypatch, count, read_backs
):
    monkeypatch.setattr(ties, "MARGINS", np.zeros(256))
    with simulated_cuda() as card:
        segmenter = Segmenter()
        before = card.read_backs
        segmenter.pseg_batch([sentences[0][:20]] * count)
        assert card.read_backs - before == read_backs


def test_the_simulated_card_objects_to_misplaced_tensors():
    with simulated_cuda():
        there = torch.ones(3, device="cuda")[1:]
        with pytest.raises(RuntimeError, match="same device"):
            there + torch.ones(2)
        with pytest.raises(TypeError, match="numpy"):
            there.numpy()
        assert (there.device.type, there.cpu().device.type) == ("cuda", "cpu")


@pytest.mark.gpu
@pytest.mark.skipif(not torch.backends.mps.is_available(), reason="needs an Apple GPU")
def test_words_and_tags_are_monpas_on_an_apple_gpu(sentences):
    assert Segmenter(device="mps").pseg_batch(sentences) == pseg_on("mps", sentences)


def test_colab_is_told_how_to_get_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("COLAB_RELEASE_TAG", "release")
    with pytest.raises(SeglabError, match="Change runtime type"):
        Segmenter(device="cuda")


def test_auto_passes_over_a_card_that_torch_has_no_kernels_for():
    no_kernel = RuntimeError("CUDA error: no kernel image is available\nCompile with ...")
    with simulated_cuda(), patch.object(torch, "ones", side_effect=no_kernel):
        device, reason = auto_choice()
        assert device == resolve_device("auto").type == "cpu"
        assert "no kernel image is available" in str(reason)
        with pytest.raises(SeglabError, match="no kernel image is available"):
            Segmenter(device="cuda")


def test_a_mac_gets_its_gpu_only_by_asking(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (resolve_device("auto").type, resolve_device("mps").type) == ("cpu", "mps")
    assert 'device="mps"' in str(auto_choice()[1])


def test_each_devices_way_of_running_out_is_recognised():
    with pytest.raises(RuntimeError) as on_a_cpu:
        torch.empty(2**58)
    assert is_out_of_memory(on_a_cpu.value)
    assert is_out_of_memory(RuntimeError("MPS backend out of memory"))
    assert is_out_of_memory(RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED"))
    assert not is_out_of_memory(RuntimeError("CUDA error: device-side assert triggered"))
