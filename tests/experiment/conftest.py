import pandas as pd
import pytest
from folders import SHARED
from simulated_cuda import card  # noqa: F401

import seglab

CORPORA = SHARED / "corpora"


@pytest.fixture
def reviews():
    """Eight short rows, one sentence each."""
    return seglab.sample("reviews")[["text"]].head(8)


@pytest.fixture
def long_rows():
    """Eight rows of one 98-character sentence, which need about 16 MiB at once."""
    return pd.DataFrame({"text": ["今天天氣很好，" * 14] * 8})


@pytest.fixture(scope="session")
def wiki():
    if not CORPORA.is_dir():
        pytest.skip("needs the Wikipedia corpus in ../shared/corpora")
    return pd.read_csv(CORPORA / "wiki_paragraphs.csv")


@pytest.fixture
def userdict(tmp_path):
    path = tmp_path / "userdict.txt"
    path.write_text("受邀 100 V\n哈哈 100 V\n", encoding="utf-8")
    return path
