from functools import cache

import pytest

from seglab import SeglabError, tokens


@pytest.fixture(scope="session")
def hub():
    @cache
    def attempt(name):
        try:
            return tokens.load(name)
        except SeglabError as error:
            if error.message.key != "tokens.hub_unreachable":
                raise
            return None

    return lambda name: attempt(name) or pytest.skip(f"offline: cannot download {name}")


@pytest.fixture
def refused():
    def key_of(action, *arguments, **options):
        with pytest.raises(SeglabError) as caught:
            action(*arguments, **options)
        assert caught.value.message.text("zh-TW") != str(caught.value)
        return caught.value.message.key

    return key_of
