import pytest

from seglab.errors import SeglabError
from seglab.wording import LANGUAGES


@pytest.fixture
def refusal():
    """Asserts that a call fails with the given entry, and gives the message."""

    def check(key, call, /, *arguments, **options):
        with pytest.raises(SeglabError) as caught:
            call(*arguments, **options)
        message = caught.value.message
        assert message.key == (key if "." in key else f"vocab.{key}")
        assert all(message.text(language) for language in LANGUAGES)
        return str(caught.value)

    return check


@pytest.fixture
def pair(tmp_path):
    """Writes `name.zh` and `name.en`, line ends untouched, and gives the path before the dot."""

    def write(zh, en, name="train", encoding="utf-8"):
        for ext, content in ((".zh", zh), (".en", en)):
            data = content if isinstance(content, bytes) else content.encode(encoding)
            (tmp_path / (name + ext)).write_bytes(data)
        return str(tmp_path / name)

    return write
