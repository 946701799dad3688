"""The engine on a GPU, and the choice of device."""

import gc
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import monpa
import numpy as np
import pytest
import torch

from seglab import SeglabError, Segmenter
from seglab.engine import devices, gpu_batches, ties
from seglab.engine.devices import auto_choice, is_out_of_memory, resolve_device
from seglab.engine.monpa_adapter import real_monpa
from seglab.engine.stages import on_stage_end
from seglab.engine.tagger import tagger_for
from seglab.engine.viterbi import Viterbi
from seglab.sizes import MIB


def pseg_on(device, sentences):
    with real_monpa(resolve_device(device)):
        return [monpa.pseg(sentence) for sentence in sentences]


def leave_free(size):
    gc.collect()
    torch.cuda.empty_cache()
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + size) / total)


def test_words_and_tags_are_monpas_on_the_same_gpu(gpu, sentences, monkeypatch):
    pairs = pseg_on("cuda", sentences)
    assert resolve_device("auto") == resolve_device("cuda:0") == torch.device("cuda", 0)
    assert Segmenter().pseg_batch(sentences) == pairs
    monkeypatch.setattr(gpu_batches, "MOST_DECODED_ON_HOST", 0)
    assert Segmenter().pseg_batch(sentences) == pairs
    assert Segmenter().cut_batch(sentences) == [[word for word, _ in each] for each in pairs]


def test_both_viterbis_give_the_same_leads(gpu, sentences, monkeypatch):
    tagger, found = tagger_for(gpu.device), []
    for most in 0, 6:
        monkeypatch.setattr(gpu_batches, "MOST_DECODED_ON_HOST", most)
        decoded = tagger.paths(sentences[:6], pos=True, capacity=64 * MIB, leads=True)
        found.append([each.leads.tolist() for each in decoded])
    assert found[0] == found[1]


def test_near_ties_are_settled_on_the_gpu(gpu, sentences, monkeypatch):
    monkeypatch.setattr(ties, "MARGINS", np.full(256, 50.0))
    pairs = pseg_on("cuda", sentences[:3])
    assert Segmenter().pseg_batch(sentences[:3]) == pairs
    assert Segmenter().cut(sentences[0]) == [word for word, _ in pairs[0]]
    assert tagger_for(resolve_device("cuda")).is_near_tie(sentences[0])


@pytest.mark.parametrize("text", ["好", "今天天氣很好，" * 28], ids=["short", "long"])
def test_the_memory_budget_holds(gpu, text):
    segmenter = Segmenter(memory_limit="64 MiB")
    segmenter.cut(text)
    resident = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    segmenter.cut_batch([text] * (600 if len(text) == 1 else 24))
    assert 2 * MIB < torch.cuda.max_memory_allocated() - resident < 32 * MIB


def test_out_of_memory_halves_the_batch_and_says_so(gpu, sentences):
    segmenter = Segmenter()
    texts = [sentence[:40] for sentence in sentences] * 4
    words = segmenter.cut_batch(texts)
    leave_free(8 * MIB)
    with pytest.warns(UserWarning, match="halved its batch"):
        assert segmenter.cut_batch(texts) == words


def test_threads_take_turns(gpu, sentences):
    segmenter = Segmenter()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(segmenter.pseg, sentences[:6])) == pseg_on("cuda", sentences[:6])


@pytest.mark.filterwarnings("ignore:.*halved")
def test_no_room_for_one_sentence_is_an_error_with_a_remedy(gpu):
    leave_free(4 * MIB)
    with pytest.raises(SeglabError, match='device="cpu"'):
        Segmenter()
    leave_free(256 * MIB)
    segmenter = Segmenter()
    resident = torch.cuda.memory_allocated()
    leave_free(0)
    with pytest.raises(SeglabError, match='device="cpu"'):
        segmenter.cut_batch(["好" * 200] * 3)
    assert torch.cuda.memory_allocated() == resident


@pytest.mark.parametrize(
    ("lengths", "read_backs"), [([9], 1), ([9] * 28, 1), ([9] * 29, 2), ([9] * 40 + [60], 1)]
)
def test_a_small_batch_is_decoded_on_the_host_and_a_large_one_read_back_twice(
    stub, monkeypatch, lengths, read_backs
):
    monkeypatch.setattr(ties, "MARGINS", np.zeros(256))
    segmenter = Segmenter()
    before = stub()
    segmenter.pseg_batch(["好" * length for length in lengths])
    assert stub()["copies_out"] - before["copies_out"] == read_backs


def test_nothing_waits_between_the_encoder_and_the_end_of_the_viterbi(stub, monkeypatch):
    segmenter, real, waits = Segmenter(), Viterbi._backward, []

    def backward(*arguments):
        found = real(*arguments)
        waits.append(stub()["waits"])
        return found

    monkeypatch.setattr(Viterbi, "_backward", backward)
    token = on_stage_end.set(lambda stage: stage == "encoder" and waits.append(stub()["waits"]))
    segmenter.cut_batch(["今天天氣很好。"] * 40)
    on_stage_end.reset(token)
    assert waits == [waits[0]] * 2


def test_short_sentences_are_not_padded_to_a_long_one():
    lengths = [200, 190, *[10] * 50]
    batches = list(gpu_batches.encoder_batches(lengths, 512 * MIB, draft=False))
    assert [each for batch in batches for each in lengths[batch.sentences]] == lengths
    assert sum(batch.tokens for batch in batches) < 1.5 * sum(lengths)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.backends.mps.is_available(), reason="needs an Apple GPU")
def test_words_and_tags_are_monpas_on_an_apple_gpu(sentences):
    assert Segmenter(device="mps").pseg_batch(sentences) == pseg_on("mps", sentences)


def test_colab_is_told_how_to_get_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("COLAB_RELEASE_TAG", "release")
    with pytest.raises(SeglabError, match="Change runtime type"):
        Segmenter(device="cuda")


def test_auto_passes_over_a_gpu_that_torch_has_no_kernels_for(gpu, monkeypatch):
    monkeypatch.setattr(devices, "_cuda_fault", devices._cuda_fault.__wrapped__)
    no_kernel = RuntimeError("CUDA error: no kernel image is available\nCompile with ...")
    with patch.object(torch, "ones", side_effect=no_kernel):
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
