import pandas as pd
import pytest
from folders import SHARED

CORPORA = SHARED / "corpora"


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
