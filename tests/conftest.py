import pytest


def pytest_collection_modifyitems(config, items):
    """Slow tests run only when `-m` names them."""
    if "slow" not in config.option.markexpr:
        slow = [item for item in items if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


@pytest.fixture
def in_tmp(tmp_path, monkeypatch):
    """The panel writes its files beside the notebook."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """Tokenizer results are kept in the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
