import json
from functools import cache

import pytest

from seglab import SeglabError, tokens
from seglab.tokens.tokenizer import Tokenizer


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SEGLAB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def bpe():
    return tokens.load()


@pytest.fixture
def texts():
    return [
        "今天天氣很好。",
        "臺北捷運的 App 很好用！",
        "Tokens, then IDs.",
        "夜市的雞排 🍗 只要 80 元",
    ]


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
def edited(bpe):
    """The starter with some top-level entries of its file replaced."""
    return lambda **entries: Tokenizer("edited", json.dumps(json.loads(bpe.spec) | entries))


@pytest.fixture
def refused():
    def key_of(action, *arguments, **options):
        with pytest.raises(SeglabError) as caught:
            action(*arguments, **options)
        assert caught.value.message.text("zh-TW") != str(caught.value)
        return caught.value.message.key

    return key_of
