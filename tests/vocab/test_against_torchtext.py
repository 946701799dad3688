"""The same results as TorchText 0.6.0, and the right ones where it has a fault."""

import random
from types import SimpleNamespace

import pytest
import torch
import torchtext
from hypothesis import given, settings
from hypothesis import strategies as st

import seglab.vocab
from seglab.vocab import BucketIterator, Field, TranslationDataset

WORDS = st.sampled_from(
    [*"的了我台灣abAB，İß", "台灣", "The", "the", "😀", "<unk>", "<pad>", "<s>", "</s>", "<mask>"]
)
ROWS = st.lists(st.lists(WORDS, max_size=7), min_size=1, max_size=8)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "tokenize": st.sampled_from([list, str.split]),
        "lower": st.booleans(),
        "stop_words": st.lists(WORDS, max_size=3),
        "init_token": st.sampled_from([None, "<s>", "<pad>"]),
        "eos_token": st.sampled_from([None, "</s>", "<s>"]),
        "pad_token": st.sampled_from(["<pad>", "<unk>", "的"]),
        "fix_length": st.integers(3, 9),
        "pad_first": st.booleans(),
        "truncate_first": st.booleans(),
        "include_lengths": st.booleans(),
        "batch_first": st.booleans(),
    },
)
LIMITS = st.fixed_dictionaries(
    {},
    optional={
        "min_freq": st.integers(0, 4),
        "max_size": st.integers(0, 12),
        "specials": st.just(["<mask>"]),
    },
)
EXTS = (".zh", ".en")
LIBRARIES = seglab.vocab, torchtext


def plain(result):
    if isinstance(result, tuple):
        return [plain(part) for part in result]
    return result.dtype, result.shape, result.is_contiguous(), result.tolist()


@settings(derandomize=True, max_examples=400, deadline=None)
@given(OPTIONS, LIMITS, ROWS, ROWS, st.sampled_from(["", "\n", " \n\n"]))
def test_words_ids_padding_and_tensors_are_the_same(options, limits, training, unseen, ending):
    def results(field):
        rows = [field.preprocess(" ".join(row) + ending) for row in training]
        field.build_vocab(rows, **limits)
        vocab = field.vocab
        built = rows, vocab.itos, dict(vocab.stoi), vocab.freqs, len(vocab)
        batch = [field.preprocess(row) for row in unseen]
        return built, field.pad(batch), plain(field.process(batch))

    assert results(Field(**options)) == results(torchtext.data.Field(**options))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(WORDS, min_size=1), st.booleans(), st.sampled_from([None, "<unk>"]))
def test_labels_are_the_same(labels, lower, unk_token):
    def results(library):
        field = library.data.Field(sequential=False, lower=lower, unk_token=unk_token)
        cleaned = [field.preprocess(label) for label in labels]
        field.build_vocab(cleaned)
        return field.vocab.itos, plain(field.process(cleaned))

    assert results(seglab.vocab) == results(torchtext)


def random_lines(count, seed):
    chance = random.Random(seed)
    lines = (chance.choices("甲乙丙丁戊abc", k=chance.randrange(40)) for _ in range(count))
    return "".join(f" {' '.join(line)}\n" for line in lines)


def load(library, path):
    fields = [library.data.Field(eos_token="<eos>", batch_first=True) for _ in EXTS]
    dataset = library.datasets.TranslationDataset(path, EXTS, fields)
    for field in fields:
        field.build_vocab(dataset)
    return dataset


@pytest.mark.parametrize("batch_size", [1, 2, 7, 500])
@pytest.mark.parametrize(
    "options",
    [
        {"train": False},
        {"train": False, "sort_within_batch": False},
        {"train": False, "sort_key": lambda example: len(example.trg)},
        {"shuffle": False},
        {"shuffle": False, "sort_within_batch": True},
        {"sort": True},
    ],
)
def test_unshuffled_batches_are_the_same(pair, options, batch_size):
    path = pair(random_lines(260, 0), random_lines(260, 1))

    def batches(library):
        iterator = library.data.BucketIterator(load(library, path), batch_size, **options)
        return len(iterator), [(len(b), plain(b.src), plain(b.trg)) for b in iterator]

    assert batches(seglab.vocab) == batches(torchtext)


def test_splits_are_the_same(pair, tmp_path):
    for seed, name in enumerate(("train", "val", "test")):
        pair(random_lines(20, seed), random_lines(20, seed + 9), name)

    def results(library):
        field = library.data.Field()
        parts = library.datasets.TranslationDataset.splits(
            path=str(tmp_path), exts=EXTS, fields=(field, field)
        )
        field.build_vocab(parts[0], parts[1].src)
        training, *others = library.data.BucketIterator.splits(parts, batch_sizes=(3, 4, 5))
        tensors = [plain(batch.trg) for iterator in others for batch in iterator]
        return field.vocab.itos, [list(part.src) for part in parts], len(training), tensors

    assert results(seglab.vocab) == results(torchtext)


def test_an_old_lesson_runs_with_only_its_import_changed(pair):
    path = pair("我 愛 茶\n我 愛 你 們\n", "I love tea\nI love you all\n")

    def lesson(data, datasets):
        source = data.Field(pad_token="<pad>", batch_first=True)
        target = data.Field(init_token="<sos>", eos_token="<eos>", batch_first=True)
        fields = (("src", source), ("trg", target))
        test = datasets.TranslationDataset(path=path, exts=EXTS, fields=fields)
        source.build_vocab(test)
        target.build_vocab(test)
        ids = source.numericalize(source.pad([["我", "愛", "貓"], ["茶"]]))
        back = [[source.vocab.itos[x] for x in ids[i]] for i in range(len(ids))]
        return source.vocab.stoi["茶"], target.vocab.freqs.most_common(2), back

    from seglab.vocab import data, datasets

    ours = lesson(data, datasets)
    assert ours == lesson(torchtext.data, torchtext.datasets)
    assert ours[2] == [["我", "愛", "<unk>"], ["茶", "<pad>", "<pad>"]]


def built(**options):
    ours, theirs = (library.data.Field(**options) for library in LIBRARIES)
    for field in (ours, theirs):
        field.build_vocab([["a", "b"]])
    return SimpleNamespace(ours=ours, theirs=theirs)


def test_fault_looking_up_an_unknown_word_does_not_store_it():
    fields = built()
    assert fields.ours.vocab.stoi["z"] == fields.theirs.vocab.stoi["z"] == 0
    assert "z" in fields.theirs.vocab.stoi
    assert "z" not in fields.ours.vocab.stoi


def test_fault_the_unknown_token_may_be_spelled_any_way():
    fields = built(unk_token="[UNK]")
    with pytest.raises(KeyError):
        fields.theirs.process([["z"]])
    assert fields.ours.vocab.stoi["z"] == 0
    assert fields.ours.denumericalize(fields.ours.process([["z"]])) == [["[UNK]"]]


def test_fault_fix_length_never_gives_ragged_rows(refusal):
    marks, rows = {"init_token": "<s>", "eos_token": "</s>"}, [["a"], ["a", "b", "a"]]
    assert len(set(map(len, torchtext.data.Field(fix_length=1, **marks).pad(rows)))) == 2
    assert "2 or more" in refusal("fix_length_too_small", Field, fix_length=1, **marks)

    no_room = built(fix_length=2, truncate_first=True, **marks)
    assert len(set(map(len, no_room.theirs.pad(rows)))) == 2
    assert no_room.ours.pad(rows) == [["<s>", "</s>"]] * 2


def test_fault_unequal_files_are_refused_with_both_counts(pair, refusal):
    path = pair("一\n二\n三\n", "one\nthree\n")
    assert len(load(torchtext, path)) == 2
    message = refusal("unequal_files", TranslationDataset, path, EXTS, (Field(), Field()))
    assert "train.zh has 3 lines and train.en has 2 lines" in message


def test_fault_training_batches_are_bucketed_by_default(pair):
    path = pair(*[random_lines(800, 0)] * 2)

    def padding(iterator):
        return torch.cat([batch.src.flatten() == 1 for batch in iterator]).float().mean()

    assert padding(torchtext.data.BucketIterator(load(torchtext, path), 16)) > 0.3
    assert padding(BucketIterator(load(seglab.vocab, path), 16)) < 0.03
