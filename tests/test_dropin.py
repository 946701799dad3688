"""Code written for monpa, run once on monpa and once on the drop-in."""

import inspect
import os

import monpa as real
import monpa.utils
import pandas as pd
import pytest

import seglab
import seglab.dropin as dropin
from seglab.dropin import utils

SENTENCE = "林美玲教授昨天受邀出席高雄市政府主辦的愛河音樂節。"
LONG = f"\n{SENTENCE * 11}\n"


@pytest.fixture(autouse=True)
def fresh_settings(monkeypatch):
    monkeypatch.setattr(dropin, "_settings", dict(dropin._settings))
    monkeypatch.setattr(real, "_userdict", [])
    monkeypatch.setattr(real, "_args", type(real._args)(**vars(real._args)))


@pytest.fixture
def userdict(tmp_path):
    path = tmp_path / "userdict.txt"
    path.write_text("高雄市政府 100 NER\n愛河音樂節 100 Nb", encoding="utf-8")
    return str(path)


@pytest.mark.parametrize(
    "example",
    [
        lambda monpa: monpa.cut(SENTENCE),
        lambda monpa: monpa.pseg(text=SENTENCE),
        lambda monpa: monpa.cut(SENTENCE.encode()),
        lambda monpa: monpa.cut(""),
        lambda monpa: monpa.cut_batch([SENTENCE, "", " 好 😡😡 New York"]),
        lambda monpa: monpa.pseg_batch(text_list=[SENTENCE, SENTENCE]),
        lambda monpa: monpa.cut_batch(SENTENCE),
        lambda monpa: monpa.utils.short_sentence(LONG),
    ],
)
def test_the_same_call_gives_the_same_result(example):
    assert example(dropin) == example(real)


def test_the_parameters_have_monpas_names():
    names = ["cut", "pseg", "cut_batch", "pseg_batch", "load_userdict", "use_gpu"]
    pairs = [(getattr(dropin, name), getattr(real, name)) for name in names]
    for name in ("short_sentence", "cut_mp", "pseg_mp"):
        pairs.append((getattr(utils, name), getattr(monpa.utils, name)))
    for ours, theirs in pairs:
        assert [*inspect.signature(ours).parameters] == [*inspect.signature(theirs).parameters]


def test_a_dictionary_holds_in_batches_too_and_leaves_monpa_alone(userdict):
    dropin.load_userdict(userdict)
    assert real._userdict == []
    real.load_userdict(userdict)
    assert ("愛河音樂節", "Nb") in real.pseg(SENTENCE)
    assert dropin.pseg(SENTENCE) == real.pseg(SENTENCE)
    assert dropin.cut_batch([SENTENCE]) == utils.cut_mp([SENTENCE], 2) == [real.cut(SENTENCE)]


def test_a_long_text_is_split_at_its_entries_as_monpa_does(userdict):
    text = "今天天氣很好，明天會下雨。" * 9 + "他在高雄市政府上班，" + "週末常常去爬山。" * 20
    dropin.load_userdict(userdict)
    real.load_userdict(userdict)
    assert "".join(real.cut(text)) == text
    assert dropin.pseg(text) == real.pseg(text)


def test_a_new_dictionary_replaces_the_old_unless_it_is_faulty(userdict, tmp_path):
    dropin.load_userdict(userdict)
    other = tmp_path / "other.txt"
    other.write_text("昨天受邀 1 V\n不 是 詞條\n", encoding="utf-8")
    with pytest.raises(seglab.SeglabError, match=r"Line 2 of other\.txt"):
        dropin.load_userdict(other)
    assert {"昨天受邀", "愛河音樂節"} & {*dropin.cut(SENTENCE)} == {"愛河音樂節"}
    other.write_text("昨天受邀 1 V\n", encoding="utf-8")
    dropin.load_userdict(other)
    assert ("愛河音樂節", "Nb") not in dropin.pseg(SENTENCE)
    assert "昨天受邀" in dropin.cut(SENTENCE)


@pytest.mark.parametrize(("ours", "theirs"), [(utils.cut_mp, real.cut), (utils.pseg_mp, real.pseg)])
def test_the_multiprocess_functions_keep_the_shape_and_never_fork(ours, theirs, monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    one, other = theirs(SENTENCE), theirs("好")
    assert ours([SENTENCE, "好"], 4) == [one, other]
    assert ours([[SENTENCE, "好"], [], ["好"]], 4) == [[one, other], [], [other]]
    assert ours([], 4) == []


def test_long_text_is_split_not_cut_off():
    pieces = real.utils.short_sentence(LONG)
    assert dropin.cut(LONG) == [word for piece in pieces for word in real.cut(piece)]
    assert "".join(utils.short_sentence("好" * 300)) == "好" * 300
    assert utils.short_sentence(None) == utils.short_sentence(" ") == []


def three_ways_to_batch(monpa):
    monpa.use_gpu(True)
    chunks = seglab.sample()["text"].head(2).map(monpa.utils.short_sentence)
    sentences = chunks.explode().tolist()
    in_pairs = [sentences[at : at + 2] for at in range(0, len(sentences), 2)]

    def by_row(results):
        return pd.Series(results, index=chunks.explode().index).groupby(level=0).agg(list)

    return pd.DataFrame(
        {
            "cut": chunks.map(lambda chunk: [monpa.cut(sentence) for sentence in chunk]),
            "per row": chunks.map(monpa.cut_batch),
            "all at once": by_row(monpa.cut_batch(sentences)),
            "chunked": by_row([words for pair in in_pairs for words in monpa.cut_batch(pair)]),
        }
    )


@pytest.mark.filterwarnings("ignore:There is no GPU")
def test_the_three_ways_to_batch_a_dataframe():
    ours = three_ways_to_batch(dropin)
    assert ours.eq(ours["cut"], axis=0).all(axis=None)
    pd.testing.assert_frame_equal(ours, three_ways_to_batch(real))


def test_the_gpu_is_used_only_when_asked_for(stub):
    words = dropin.cut(SENTENCE)
    dropin.use_gpu(True)
    assert dropin.cut(SENTENCE) == words
    used = stub()["launches"]
    dropin.use_gpu(False)
    assert dropin.cut(SENTENCE) == words
    assert stub()["launches"] == used > 0


def test_asking_for_an_absent_gpu_warns_and_carries_on(monkeypatch):
    monkeypatch.setattr(dropin, "any_gpu", lambda: None)
    with pytest.warns(UserWarning, match="stays on the CPU"):
        dropin.use_gpu(True)
    assert dropin.cut(SENTENCE) == real.cut(SENTENCE)


def test_the_version_and_the_utils_module_are_there():
    from seglab.dropin.utils import short_sentence

    assert dropin.__version__ == real.__version__ and short_sentence("好。") == ["好。"]
