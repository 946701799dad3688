import pytest

from seglab.errors import SeglabError
from seglab.files.reading import load
from seglab.wording import LANGUAGES


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes to a file, line ends untouched, and gives its path."""

    def write(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def refusal():
    """Asserts that loading fails with the given entry, and gives the message's fields."""

    def check(entry, source, **options):
        with pytest.raises(SeglabError) as caught:
            load(source, **options)
        message = caught.value.message
        assert message.key == (entry if "." in entry else f"reading.{entry}")
        assert all(message.text(language) for language in LANGUAGES)
        return message.fields

    return check
