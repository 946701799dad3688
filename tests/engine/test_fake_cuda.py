"""The engine's GPU code on torch's fake CUDA tensors, which have a device and no values."""

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from seglab.engine.alphabet import Alphabet
from seglab.engine.monpa_adapter import copy_model
from seglab.engine.padded_encoder import PaddedEncoder
from seglab.engine.viterbi import Transitions, Viterbi
from seglab.engine.weights import Weights, monpa_emissions
from seglab.sizes import MIB

pytestmark = pytest.mark.skipif(not torch.backends.cuda.is_built(), reason="needs a CUDA build")
CARD = torch.device("cuda", 0)


@pytest.fixture
def model():
    return copy_model()


@pytest.fixture
def ids(model):
    alphabet = Alphabet(model.character_ids, model.tag_names)
    return [alphabet.ids(text) for text in ("今天天氣很好。", "珍珠奶茶", "好")]


def fake_cuda():
    return FakeTensorMode(allow_non_fake_inputs=True)


@pytest.mark.parametrize("capacity", [0, 64 * MIB], ids=["one by one", "padded"])
@pytest.mark.parametrize("draft", [False, True], ids=["exact", "draft"])
def test_the_encoder_and_the_viterbi_stay_on_the_card(model, ids, capacity, draft):
    weights, lengths = Weights.of(model.network), [len(each) for each in ids]
    transitions = Transitions.of(weights)
    with fake_cuda():
        emissions = PaddedEncoder(weights, CARD, draft=draft)(ids, capacity)
        lattice = Viterbi(transitions, CARD)(emissions, lengths)
    assert emissions.dtype == torch.float32
    assert {(part.device, len(part)) for part in lattice} == {(CARD, sum(lengths))}


def test_near_ties_are_scored_on_the_card(model, ids):
    with fake_cuda():
        state = {name: each.to(CARD) for name, each in model.network.state_dict().items()}
        model.network.load_state_dict(state, assign=True)
        emissions = monpa_emissions(model.network, torch.from_numpy(ids[0]).to(CARD))
    assert (emissions.device, emissions.shape) == (CARD, (len(ids[0]), 222))


def test_a_weight_left_on_the_host_is_caught(model, ids):
    weights = Weights.of(model.network)
    with fake_cuda():
        encoder = PaddedEncoder(weights, CARD)
        encoder.positions = weights.positions
        with pytest.raises(RuntimeError, match="two different devices"):
            encoder(ids, 64 * MIB)
