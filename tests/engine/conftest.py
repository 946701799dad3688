import monpa
import pytest
import torch

import seglab
from seglab.engine.tagger import tagger_for
from seglab.text.rows import Rows


@pytest.fixture(scope="session")
def segmenter():
    return seglab.Segmenter(device="cpu")


@pytest.fixture(scope="session")
def tagger():
    return tagger_for(torch.device("cpu"))


@pytest.fixture(scope="session")
def sentences():
    """Long and short, in no order."""
    prose = Rows.of(seglab.sample()["text"].head(4)).sentences
    reviews = seglab.sample("reviews")["text"].head(12).tolist()
    return [*reviews[:6], *prose, "好", *reviews[6:]]


@pytest.fixture(scope="session")
def monpa_pairs(sentences):
    return [monpa.pseg(sentence) for sentence in sentences]


@pytest.fixture(scope="session")
def monpa_words(monpa_pairs):
    return [[word for word, _ in pairs] for pairs in monpa_pairs]


@pytest.fixture
def threads():
    """Sets torch's thread count for one test."""
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)
