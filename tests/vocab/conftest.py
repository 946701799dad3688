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
