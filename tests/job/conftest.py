import pandas as pd
import pytest

from seglab.engine import batches
from seglab.job import files


@pytest.fixture
def reviews(tmp_path):
    """A CSV of 40 distinct short rows."""
    path = tmp_path / "reviews.csv"
    texts = [f"第{number}天 天氣很好😡" for number in range(40)]
    pd.DataFrame({"id": [f"{n:03}" for n in range(40)], "text": texts}).to_csv(path, index=False)
    return path


@pytest.fixture
def small_chunks(monkeypatch):
    """About ten short rows each."""
    monkeypatch.setattr(files, "_CHUNK_CHARACTERS", 400)


@pytest.fixture
def engine_input(monkeypatch):
    """Every cell that reaches the real engine."""
    seen, real = [], batches.segment_in_batches

    def watched(cells, *arguments, **options):
        seen.extend(cells)
        return real(cells, *arguments, **options)

    monkeypatch.setattr(batches, "segment_in_batches", watched)
    return seen
