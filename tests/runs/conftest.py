import pandas as pd
import pytest
from folders import SHARED

CORPORA = SHARED / "corpora"


@pytest.fixture(scope="session")
def wiki():
    if not CORPORA.is_dir():
        pytest.skip("needs the Wikipedia corpus in ../shared/corpora")
    return pd.read_csv(CORPORA / "wiki_paragraphs.csv")
