"""One table as people really save it, from the folder beside the repository."""

import json

import pytest
from folders import SHARED

from seglab.files.reading import load

FILES = SHARED / "inputs" / "files"


@pytest.mark.skipif(not FILES.is_dir(), reason="../shared/inputs/files is absent")
def test_every_file_yields_the_expected_texts_and_ids():
    expected = json.loads((FILES / "expected.json").read_text(encoding="utf-8"))
    assert set(expected) == {path.name for path in FILES.iterdir()} - {"expected.json"}
    for name, wanted in expected.items():
        table = load(FILES / name)
        assert table.iloc[:, -1].tolist() == wanted["texts"], name
        if wanted.get("ids"):
            assert table.iloc[:, 0].tolist() == wanted["ids"], name
