import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils.data import DataLoader

import seglab
from seglab.engine.monpa_adapter import real_monpa
from seglab.vocab import Field, data

ROWS = [["我", "愛", "茶"], ["我"]]


def built(**options):
    field = Field(**options)
    field.build_vocab(ROWS)
    return field


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.text("甲乙ab", min_size=1, max_size=2)), min_size=1),
    st.fixed_dictionaries(
        {
            "init_token": st.sampled_from([None, "<s>"]),
            "eos_token": st.sampled_from([None, "</s>", "<pad>"]),
            **dict.fromkeys(("pad_first", "batch_first", "include_lengths"), st.booleans()),
        }
    ),
)
def test_ids_read_back_as_the_words(rows, options):
    field = Field(**options)
    field.build_vocab(rows)
    padded = field.pad(rows)
    ids = field.process(rows)
    assert field.denumericalize(ids) == (padded[0] if field.include_lengths else padded)
    assert field.denumericalize(ids, strip=True) == rows


def test_a_models_output_is_read_up_to_its_first_eos():
    field = built(init_token="<s>", eos_token="</s>")
    ids = [field.vocab[word] for word in ("<s>", "我", "貓", "</s>", "茶")]
    assert field.denumericalize(ids, strip=True) == ["我", "<unk>"]


def test_monpa_gives_its_own_words_without_blanks():
    texts = ["我喜歡喝茶。", "他在 台北 工作。"]
    with real_monpa(torch.device("cpu")) as monpa:
        expected = [[word.strip() for word in monpa.cut(text) if word.strip()] for text in texts]
    field = Field(tokenize="monpa")
    assert field.preprocess_batch([*texts, None, ["已", "切好"]]) == [*expected, [], ["已", "切好"]]
    assert field.preprocess(texts[0]) == expected[0]


def test_monpa_keeps_rows_in_order_across_steps(monkeypatch):
    monkeypatch.setattr("seglab.vocab.field._CHARACTERS_A_STEP", 8)
    texts = ["我喜歡喝茶。", "", "今天天氣很好，我們去公園跑步。", "謝謝", ""]
    segmenter = seglab.Segmenter()
    assert Field(tokenize=segmenter).preprocess_batch(texts) == segmenter.cut_batch(texts)


def test_cells_of_any_kind_are_text():
    cells = pd.Series(["A b", np.nan, 2024.0, np.array(["C", "的"]), pd.NA])
    field = Field(lower=True, stop_words=iter(["的"]))
    assert field.preprocess_batch(cells) == [["a", "b"], [], ["2024"], ["c"], []]


def test_process_is_a_collate_function():
    field = built(batch_first=True)
    (ids,) = DataLoader(ROWS, batch_size=2, collate_fn=field.process)
    assert ids.tolist() == [[2, 3, 4], [2, 1, 1]]


def test_a_pickled_field_still_knows_unknown_words():
    field = pickle.loads(pickle.dumps(built(tokenize="monpa")))
    assert field.vocab.stoi["貓"] == 0
    assert field.process([["貓", "我"]]).tolist() == [[0], [2]]


def test_tensors_go_to_the_device():
    ids, lengths = built(include_lengths=True).process(ROWS, device="meta")
    assert ids.device.type == lengths.device.type == "meta"


@pytest.mark.parametrize(
    ("key", "call"),
    [
        ("no_such_tokenizer", lambda: Field(tokenize="spacy")),
        ("not_a_word_list", lambda: Field(stop_words="的了")),
        ("not_a_word_list", lambda: Field().build_vocab(ROWS, specials="<mask>")),
        ("not_words", lambda: Field().build_vocab(["我愛茶"])),
        ("not_words", lambda: built().pad(["我", "愛"])),
        ("not_words", lambda: built().process([None])),
        ("not_built", lambda: Field().process(ROWS)),
        ("special_missing", lambda: setattr(Field(eos_token="<e>"), "vocab", built().vocab)),
        ("no_pad_token", lambda: Field(pad_token=None).pad(ROWS)),
        ("no_unk_token", lambda: built(unk_token=None).process([["貓"]])),
        ("lengths_missing", lambda: built(include_lengths=True).numericalize(ROWS)),
        ("ragged", lambda: built().numericalize(ROWS)),
        ("not_ids", lambda: built().denumericalize(torch.rand(2, 3))),
        ("no_such_id", lambda: built().denumericalize([-1])),
        ("no_such_id", lambda: built().denumericalize([5])),
        ("common.not_a_whole_number", lambda: Field(fix_length=0)),
        ("common.not_a_whole_number", lambda: Field().build_vocab(ROWS, max_size=-1)),
        ("common.not_a_whole_number", lambda: Field().build_vocab(ROWS, min_freq=0.5)),
    ],
)
def test_mistakes_are_explained(refusal, key, call):
    refusal(key, call)


def test_stop_words_from_an_open_file_or_a_loaded_one(tmp_path):
    path = tmp_path / "stop.txt"
    path.write_text("的\r\n了\r\n", encoding="utf-8-sig", newline="")
    with path.open(encoding="utf-8") as text, path.open("rb") as binary:
        for words in (text, binary, seglab.load(path)):
            assert Field(stop_words=words).preprocess("我 的 茶 涼 了") == ["我", "茶", "涼"]
    with pytest.raises(seglab.SeglabError, match=r"seglab\.load"):
        Field(stop_words=path)


@pytest.mark.parametrize(
    ("name", "use"), [("TabularDataset", "from_dataframe"), ("LabelField", "sequential=False")]
)
def test_torchtexts_other_classes_name_what_to_use(name, use):
    with pytest.raises(AttributeError, match=use):
        getattr(data, name)
