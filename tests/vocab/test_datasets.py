import pickle

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils.data import DataLoader

import seglab
from seglab.vocab import BucketIterator, Dataset, Field, TranslationDataset, Vocab

ZH = "我 喜歡 喝 茶 。\n今天 天氣 很 好 。\n這 家 店 的 牛肉麵 很 好吃 。\n"
EN = "I like tea .\nIt is fine today .\nThe noodles are good .\n"


def translations(path, **options):
    return TranslationDataset(path, (".zh", ".en"), (Field(), Field()), **options)


def numbered(lengths):
    """Example n is the word "n", repeated."""
    field = Field(batch_first=True, include_lengths=True)
    df = pd.DataFrame({"text": [[str(n)] * length for n, length in enumerate(lengths)]})
    dataset = Dataset.from_dataframe(df, {"text": field})
    field.build_vocab(dataset)
    return dataset


def epoch(iterator):
    field = iterator.dataset.fields["text"]
    return [[int(row[0]) for row in field.denumericalize(batch.text)] for batch in iterator]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp950", "gb18030"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_parallel_files_are_decoded_as_load_decodes_them(pair, encoding, line_end):
    path = pair(ZH.replace("\n", line_end), EN, encoding=encoding)
    loaded = seglab.load(path + ".zh", format="text").iloc[:, 0].str.split().tolist()
    assert translations(path).src == loaded == [line.split() for line in ZH.splitlines()]


def test_each_file_may_name_its_encoding(pair):
    dataset = translations(pair("茶".encode("cp950"), b"th\xe9"), encoding=("big5", "latin-1"))
    assert (dataset.src, dataset.trg) == ([["茶"]], [["thé"]])


def test_only_line_ends_end_a_line(pair):
    assert translations(pair("一\u2028二\x0c三\x85四\n", "one\n")).src == [list("一二三四")]


def test_a_pair_with_an_empty_side_is_dropped_and_trailing_blanks_need_not_agree(pair):
    dataset = translations(pair("一\n\n三\n\n\n", "one\ntwo\nthree"))
    assert (dataset.src, dataset.trg) == ([["一"], ["三"]], [["one"], ["three"]])


@pytest.mark.parametrize(
    ("key", "zh", "en"),
    [
        ("unequal_files", ZH, "\n" + EN),
        ("no_pairs", "一\n\n", "\ntwo\n"),
        ("not_plain_text", pd.DataFrame({"text": ["一"]}).to_parquet(), EN),
        ("reading.cannot_unpack", b"PK\x03\x04....", EN),
        ("reading.archive", b"\x1f\x8b....", EN),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_bad_files_are_explained(pair, refusal, key, zh, en):
    refusal(key, translations, pair(zh, en))


def test_splits_can_leave_one_out_and_filter(pair, tmp_path):
    pair(ZH, EN)
    pair(ZH, EN, "dev")
    parts = TranslationDataset.splits(
        (".zh", ".en"),
        {"zh": Field(), "en": Field()},
        tmp_path,
        validation="dev",
        test=None,
        filter_pred=lambda example: len(example.zh) < 6,
    )
    assert list(map(len, parts)) == [2, 2]


def test_a_dataframe_goes_through_a_data_loader():
    df = pd.DataFrame({"text": ["a b", None, "b"], "stars": [5, 1, 5]}, index=[7, 7, 3])
    text, stars = Field(batch_first=True), Field(sequential=False, unk_token=None)
    dataset = Dataset.from_dataframe(df, {"text": text, "stars": stars})
    text.build_vocab(dataset)
    stars.build_vocab(dataset)
    dataset = pickle.loads(pickle.dumps(dataset))  # as a worker process receives it
    (batch,) = DataLoader(dataset, batch_size=3, collate_fn=dataset.collate)
    assert batch.text.tolist() == [[3, 2], [1, 1], [2, 1]]
    assert batch.stars.tolist() == [0, 1, 0]


def test_a_split_is_seeded_and_loses_nothing():
    dataset = numbered([1] * 10)
    first, rest = dataset.split(0.8)
    assert (len(first), len(rest)) == (8, 2)
    assert sorted(first.text + rest.text) == dataset.text
    assert rest.text == dataset.split(0.8)[1].text != dataset.split(0.8, seed=1)[1].text


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(1, 9), max_size=250), st.integers(1, 9), st.integers(0, 9))
def test_an_epoch_has_every_example_once_longest_first(lengths, batch_size, seed):
    iterator = BucketIterator(numbered(lengths), batch_size, seed=seed, sort_within_batch=True)
    batches = epoch(iterator)
    assert sorted(n for batch in batches for n in batch) == list(range(len(lengths)))
    assert len(batches) == len(iterator)
    assert sum(len(batch) != batch_size for batch in batches) <= 1
    for batch in batches:
        assert batch == sorted(batch, key=lambda n: -lengths[n])


def test_epochs_differ_repeat_by_seed_and_resume():
    dataset = numbered([1, 2, 3, 4] * 10)
    one, same, resumed = (BucketIterator(dataset, 4) for _ in range(3))
    first, second = epoch(one), epoch(one)
    resumed.epoch = 1
    assert first == epoch(same) != second == epoch(resumed)
    assert first != epoch(BucketIterator(dataset, 4, seed=1))


@pytest.mark.parametrize(
    ("key", "call"),
    [
        ("reading.missing", lambda: translations("absent")),
        ("not_two_sides", lambda: TranslationDataset("a", ".zh", (Field(), Field()))),
        ("not_two_sides", lambda: TranslationDataset("a", ("1", "2"), [("a", Field())] * 2)),
        ("data.no_such_column", lambda: Dataset.from_dataframe(seglab.sample(), {"x": Field()})),
        ("bad_field_name", lambda: Dataset.from_dataframe(pd.DataFrame(["a"]), {0: Field()})),
        ("field_not_in_dataset", lambda: Field().build_vocab(numbered([1]))),
        ("bad_split_ratio", lambda: numbered([1]).split([0.8, 0.1, 0.1])),
        ("not_a_dataset", lambda: BucketIterator(seglab.sample(), 2)),
        ("batch_sizes", lambda: BucketIterator.splits([numbered([1])])),
        ("common.not_a_whole_number", lambda: BucketIterator(numbered([1]), 0)),
    ],
)
def test_mistakes_are_explained(refusal, key, call):
    refusal(key, call)


LABELLED = pd.DataFrame({"id": [5, 6], "text": ["a b", "c"], "label": [0, 1]})


def test_labels_that_are_numbers_get_their_own_ids(tmp_path):
    label = Field(sequential=False)
    dataset = Dataset.from_dataframe(LABELLED, [("id", None), ("label", label)])
    assert list(dataset.fields) == ["label"]
    for source in dataset, [0, 1]:
        label.build_vocab(source)
        assert label.process([0, 1]).tolist() == [1, 2] == [label.vocab.stoi[n] for n in (0, 1)]
        label.vocab.save(tmp_path / "v.json")
        label.vocab = Vocab.load(tmp_path / "v.json")
        assert label.process([0, 1, 2]).tolist() == [1, 2, 0]


def test_torchtexts_options_work_or_name_what_to_use():
    fields = {"text": Field(use_vocab=True), "label": Field(sequential=False, use_vocab=False)}
    dataset = Dataset.from_dataframe(LABELLED, fields)
    fields["text"].build_vocab(dataset, vectors=None)
    [batch] = BucketIterator(dataset, 2, repeat=False, shuffle=False)
    assert batch.label.tolist() == [0, 1] and len(dataset.split(0.5, random_state=None)[0]) == 1
    for call, remedy in {
        lambda: BucketIterator(dataset, 2, repeat=True): "each epoch",
        lambda: dataset.split(random_state=(3, 1)): "Use seed",
        lambda: Field(dtype=float): r"\.float\(\)",
        lambda: fields["label"].process(["good"]): "not a whole number",
    }.items():
        with pytest.raises(seglab.SeglabError, match=remedy):
            call()
    with pytest.raises(ImportError, match="from_dataframe"):
        from seglab.vocab.data import TabularDataset  # noqa: F401
    assert not hasattr(seglab.vocab.data, "TabularDataset")


def test_the_parts_of_a_split_have_their_own_fields():
    first, rest = (whole := numbered([1, 2, 3])).split()
    del first.fields["text"]
    assert list(rest.fields) == list(whole.fields) == ["text"]


def test_a_field_that_changes_after_its_vocabulary_was_built_says_so(recwarn):
    iterator = BucketIterator(dataset := numbered([1, 2]), 2)
    (field := dataset.fields["text"]).build_vocab(dataset)
    assert epoch(iterator) and not recwarn
    field.build_vocab([["other"]])
    iter(iterator)
    assert "has changed since this iterator was made" in str(recwarn.pop().message)
    field.eos_token = "<eos>"
    with pytest.raises(seglab.SeglabError, match=r"no '<eos>'.*build_vocab again"):
        field.process([["other"]])


def test_stop_words_serve_a_second_field_or_say_that_they_are_used_up(tmp_path):
    (tmp_path / "stop.txt").write_text("a\nb\n")
    with (tmp_path / "stop.txt").open() as file:
        assert [Field(stop_words=file).preprocess("a b c") for _ in range(2)] == [["c"]] * 2
    with pytest.warns(seglab.SeglabWarning, match="no words left"):
        Field(stop_words=iter([]))
