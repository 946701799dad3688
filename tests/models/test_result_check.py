"""The check of a user's model: same, different or cannot tell, and why."""

import collections
import enum
import functools
import hashlib
import threading
import types
from dataclasses import dataclass

import attrs
import faults
import numpy as np
import pandas as pd
import polars
import pydantic
import pytest
import torch
import transformers
from faults import CHINESE, ENGLISH, bert, embedder, masked_mean
from small_models import TEXTS, tokenizer

import seglab
from seglab.wording import LANGUAGES

DF = pd.DataFrame({"text": CHINESE})
TYPES = pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
COLUMNS = pytest.mark.parametrize("texts", [ENGLISH, CHINESE], ids=["English", "Chinese"])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def run(model, texts=CHINESE, **options):
    df = texts if isinstance(texts, pd.DataFrame) else pd.DataFrame({"text": texts})
    return seglab.run(df, "text", model=model, **{"device": "cpu", "batch_size": 4} | options)


def page_of(found, lang="en"):
    return seglab.report(found, lang=lang)._page().striptags().rpartition("}")[2]


TABLE = torch.nn.Embedding.from_pretrained(torch.randn(5000, 64, generator=torch.Generator()))


def ids_of(texts):
    rows = [torch.tensor([ord(each) % 4999 + 1 for each in text]) for text in texts]
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)


def right(texts):
    return masked_mean(TABLE(ids := ids_of(texts)), ids > 0)


def unmasked(texts):
    return TABLE(ids_of(texts)).mean(1)


@COLUMNS
@TYPES
@pytest.mark.parametrize(("cause", "make"), faults.FAULTS, ids=[e for e, _ in faults.FAULTS])
def test_a_fault_fails_and_is_named(cause, make, dtype, texts):
    check = run(make(dtype), texts).check
    assert (check.outcome, check.cause) == ("different", cause)
    assert all(check.diagnosis[0].text(lang) for lang in LANGUAGES)


@COLUMNS
@TYPES
@pytest.mark.parametrize("name", faults.RIGHT)
def test_a_right_model_passes(name, dtype, texts):
    check = run(faults.RIGHT[name](dtype), texts).check
    assert (check.passed, check.cause, check.equal_rows) == (True, None, len(texts))


@COLUMNS
def test_greedy_generation_padded_on_the_left_passes(texts):
    assert run(faults.writer(torch.float32, "left"), texts).check.passed


def pooled(pool, **options):
    return embedder(bert(torch.float32), pool, **options)


def convolving():
    """A layer inside the model mixes each token with its neighbours, whatever the mask."""
    network, mixing = bert(torch.float32), torch.nn.Conv1d(64, 64, 3, padding=1)
    network.embeddings.register_forward_hook(lambda *given: mixing(given[2].mT).mT)
    return embedder(network)


def last_state():
    lstm = torch.nn.LSTM(64, 8, batch_first=True).requires_grad_(False)
    return lambda texts: lstm(TABLE(ids_of(texts)))[1][0][0]


def counting_padding():
    network = faults.gpt(torch.float32)

    def step(ids, mask):
        positions = torch.arange(ids.shape[1])[None]
        return network(ids, attention_mask=mask, position_ids=positions).logits[:, -1]

    return faults.function(step, "left")


def nan_when_padded(texts):
    ids = ids_of(texts)
    states, at = TABLE(ids), torch.arange(ids.shape[1])
    is_seen = ((at[:, None] - at).abs() <= 2) & (ids > 0)[:, None]
    mixed = (states @ states.mT).masked_fill(~is_seen, -torch.inf).softmax(-1) @ states
    return masked_mean(mixed, ids > 0)


@pytest.mark.parametrize(
    ("make", "causes"),
    [
        (lambda: pooled(lambda states, _: states.mean(1), masks=False), ["no_mask", "mean"]),
        (lambda: pooled(lambda states, _: states[:, -1]), ["wrong_position"]),
        (lambda: pooled(lambda states, _: states.amax(1)), ["pooling"]),
        (lambda: pooled(lambda states, _: states), ["pooling"]),
        (lambda: pooled(lambda states, _: states[:, 0].softmax(0)), ["other_texts"]),
        (lambda: pooled(lambda states, _: states[:, 0] + torch.rand(64)), ["random"]),
        (last_state, ["no_mask", "pooling"]),
        (counting_padding, ["positions"]),
        (convolving, ["ignored_mask"]),
        (lambda: nan_when_padded, ["nan"]),
        (lambda: lambda texts: sorted(texts, key=len), ["order"]),
        (
            lambda: lambda texts: [len(e) / max(map(len, texts)) + len(e) for e in texts],
            ["padding"],
        ),
        (lambda: seglab.Model(pooled(masked_mean), tolerance=0), ["rounding"]),
    ],
)
def test_other_faults_and_a_second_cause(make, causes, tmp_path):
    found = run(make())
    largest = found.check.largest
    assert [each for each in (found.check.cause, largest.other_cause) if each] == causes
    remedy = str(found.check.diagnosis[0])
    assert all(remedy in each for each in (page_of(found), repr(found), repr(seglab.report(found))))
    assert "1e+18" not in page_of(found)
    assert seglab.load_runs(seglab.save_runs(found, tmp_path / "a.json"))[0].check == found.check


def test_it_never_advises_what_the_function_does():
    positions = repr(run(faults.next_token(torch.float32, has_positions=False)).check)
    assert "position_ids" in positions and "attention mask" not in positions
    sampling = repr(run(faults.writer(torch.float32, "left", samples=True)).check)
    assert "do_sample" in sampling and "eval" not in sampling


def test_a_wrong_mask_is_not_called_a_missing_one():
    network = bert(torch.float32)

    def step(ids, mask):
        return masked_mean(network(ids, attention_mask=torch.ones_like(mask))[0], mask)

    assert run(faults.function(step)).check.cause == "ignored_mask"


def test_a_missing_mask_shows_in_the_small_numbers_of_a_wide_bfloat16_unit_vector():
    config = transformers.BertConfig(vocab_size=500, num_hidden_layers=1, intermediate_size=256)
    network = transformers.BertModel(config).eval().bfloat16()
    assert run(embedder(network, masks=False)).check.cause == "no_mask"
    assert run(embedder(network)).check.passed


def test_neither_small_numbers_nor_one_huge_one_hide_reversed_rows():
    weights = torch.randn(64, 50_000)
    assert run(lambda texts: (right(texts) @ weights).softmax(-1).flip(0)).check.cause == "order"
    huge = torch.tensor([-1e9] + [0] * 63)
    assert run(lambda texts: right(texts).flip(0) + huge).check.cause == "order"


@pytest.mark.parametrize("place", [3, 250, 599])
def test_a_sample_has_the_most_padded_batch_and_the_longest_text(place):
    def last_100(texts):
        states = TABLE(ids := ids_of(texts)[:, -100:])
        return states.mean(1) if ids.shape[1] == 100 else masked_mean(states, ids > 0)

    texts = [TEXTS[at % 100] + str(at) for at in range(600)]
    texts[place] = "好" * 300
    check = run(last_100, texts, check_rows=2).check
    assert check.checked_rows <= 6 and check.rows_with("differs") == 3


def cached(function, key=str):
    known = {}

    def answer(texts):
        if due := [text for text in dict.fromkeys(texts) if key(text) not in known]:
            known.update(zip(map(key, due), function(due), strict=True))
        return [known[key(text)] for text in texts]

    return answer


def lengths(texts):
    return [len(text) / 7 for text in texts]


def by_functools(texts, one=functools.cache(lambda text: len(text) / 7)):  # noqa: B008
    return [one(text) for text in texts]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: lambda texts: right(texts) * torch.nan, "not_finite"),
        (lambda: lambda texts: right(texts) / 0, "not_finite"),
        (lambda: lambda texts: pd.DataFrame({"n": lengths(texts), "score": np.nan}), "not_finite"),
        (lambda: lambda texts: right(texts).half() * 60_000 * 100, "overflow"),
        (lambda: lambda texts: right(texts)[:, :1].softmax(-1), "constant"),
        (lambda: lambda texts: [{"label": "A", "score": 1.0} for _ in texts], "constant"),
        (lambda: cached(unmasked), "cache"),
        (lambda: cached(lengths), "cache"),
        (lambda: cached(lengths, lambda text: hashlib.md5(text.encode()).digest()), "cache"),
        (lambda: lambda texts: pd.DataFrame({"text": texts, "score": 1.0}), "constant"),
        (lambda: by_functools, "cache"),
        (lambda: lambda texts: [object() for _ in texts], "incomparable"),
        (lambda: lambda texts: [{"lock": threading.Lock()} for _ in texts], "incomparable"),
    ],
)
def test_it_says_in_words_where_it_cannot_tell(make, cause, tmp_path):
    model = make()
    for found in run(model), run(model):  # the second time, a cache is full from the start
        assert (found.check.outcome, found.check.cause) == ("cannot_tell", cause)
        assert not found.check.passed and not found.check.equal_rows
        assert len(found.outputs) == len(CHINESE)
    assert "cannot tell" in page_of(found) and "✓" not in page_of(found)
    assert "無法判斷" in page_of(found, "zh-TW") and "cannot tell" in repr(found)
    assert seglab.load_runs(seglab.save_runs(found, tmp_path / "a.json"))[0].check == found.check


def test_a_run_that_was_not_checked_does_not_pass():
    check = run(right, check_rows=0).check
    assert (check.passed, check.outcome, check.cause) == (False, "cannot_tell", "unchecked")


def test_tune_claims_no_equal_results_where_it_cannot_tell():
    tuning = seglab.tune(DF, model=lambda texts: [1.0] * len(texts), seconds=2, device="cpu")
    assert tuning.check.cause == "constant" and "are the same as" not in repr(tuning)


class Label(enum.Enum):
    SHORT, LONG = 1, 2


class Scored(pydantic.BaseModel):
    score: float


@dataclass(frozen=True, slots=True)
class Entity:
    label: str
    vector: object


class Plain:
    def __init__(self, vector):
        self.vector = vector


@attrs.define
class Defined:
    score: float


@dataclass
class Node:
    score: float
    parent: object = None
    children: tuple = ()


def tree(vector):
    root = Node(0.0)
    root.children = tuple(Node(each, root) for each in vector.tolist())
    return root


Named = collections.namedtuple("Named", "vector count")
FORMS = {
    "pydantic": lambda vector: Scored(score=float(vector[0])),
    "dataclass": lambda vector: Entity("PER", vector),
    "namedtuple": lambda vector: Named(vector, 1),
    "namespace": lambda vector: types.SimpleNamespace(vector=vector),
    "attrs": lambda vector: Defined(float(vector[0])),
    "tree": tree,
    "plain object": Plain,
    "nested": lambda vector: {"a": [(np.float32(vector[0]), "x")], "b": None, "c": {1, 2}},
    "list": torch.Tensor.tolist,
    "Series": lambda vector: pd.Series(vector.numpy()),
    "sparse": torch.Tensor.to_sparse,
    "rounded": lambda vector: round(float(vector[0]), 4),
    "enum": lambda vector: [Label.LONG if each > 0 else Label.SHORT for each in vector],
    "missing": lambda vector: [pd.NA if each > 0 else "no" for each in vector],
}


@pytest.mark.parametrize("form", FORMS)
def test_any_ordinary_result_is_copied_whole_and_compared(form):
    buffer = torch.zeros(600, 64)

    def in_that_form(model):
        def answer(texts):
            buffer[: len(texts)] = model(texts)
            return [FORMS[form](each) for each in buffer[: len(texts)]]

        return answer

    found = run(in_that_form(right))
    assert found.check.passed and type(found.outputs[0]) is type(FORMS[form](buffer[0]))
    assert run(in_that_form(unmasked)).check.outcome == "different"


@pytest.mark.parametrize(
    "model",
    [
        lambda texts: pd.DataFrame({"n": [len(e) if len(e) % 2 else None for e in texts]}),
        lambda texts: pd.Series(texts).str.extract("(好)")[0],
        lambda texts: pd.DataFrame(
            {"n": lengths(texts), "none": pd.Series(texts).str.extract("(§)")[0]}
        ),
        lambda texts: polars.DataFrame({"n": lengths(texts)}),
        lambda texts: [0.99988 + len(each) / 10**6 for each in texts],
        lambda texts: [Label.LONG for _ in texts],
        lambda texts: [pd.NA for _ in texts],
        lambda texts: [Named(each * torch.ones(1, requires_grad=True), 1) for each in right(texts)],
    ],
)
def test_missing_values_one_label_for_all_and_gradients_pass(model):
    assert run(model).check.passed


def test_a_function_that_only_stores_or_looks_up_has_no_cache():
    stored, seen, gold = {}, collections.Counter(), dict.fromkeys(CHINESE, "label")
    code_of = functools.cache(ord)

    def answer(texts):
        seen.update(texts)
        found = [len(gold[text]) + sum(map(code_of, text)) / 7 for text in texts]
        stored.update(zip(texts, found, strict=True))
        return found

    assert run(answer).check.passed and run(answer).check.passed


def test_a_series_index_is_compared():
    def named(texts):
        return [pd.Series({"pos" if len(texts) > 1 else "neg": each}) for each in lengths(texts)]

    assert run(named).check.outcome == "different"


@pytest.mark.parametrize("masks", [True, False])
def test_far_apart_clusters_do_not_hide_a_missing_mask_in_a_half_type(masks):
    logits = faults.classifier(torch.bfloat16, masks=masks)

    def confident(texts):
        return logits(texts).float() + torch.tensor([[50.0 * (len(e) % 2)] for e in texts])

    assert run(confident).check.cause == (None if masks else "no_mask")


def test_the_last_decimal_of_a_rounded_score_may_tip():
    def scores(texts):
        return [round(0.99 + len(e) / 10**4 + (len(texts) > 1) / 10**4, 4) for e in texts]

    assert run(scores).check.passed


def test_labels_are_exact_and_come_first():
    def classify(texts):
        shift = 0.25 * (len(texts) > 1)
        return [
            {
                "score": len(e) + shift * (e != texts[0]) * 9,
                "label": f"L{shift}" if e == "好" else "L",
            }
            for e in texts
        ]

    found = run(classify)
    first = found.check.differences[0]
    assert (first.sentence, first.words[0]) == ("好", "['label'] 'L0.25'")
    assert page_of(found).index("'L0.25'") < page_of(found).index("['score']")
    assert not run(lambda texts: [np.array([10**9 + len(texts)]) for _ in texts]).check.passed


def test_the_largest_difference_is_given_with_its_row():
    def off(texts):
        return [len(e) + 0.25 * (len(texts) > 1) * (1 + (e == CHINESE[3])) for e in texts]

    assert "largest difference 0.5, in row 103" in repr(run(off, DF.set_index(DF.index + 100)))
    assert run(seglab.Model(off, tolerance=0.5)).check.passed


def test_an_experiment_that_raises_does_not_lose_the_run():
    calls = []

    def fragile(texts):
        calls.append(len(texts))
        if len(texts) == 2 and 4 in calls:
            raise ValueError
        return unmasked(texts)

    found = run(seglab.Model(fragile, tokenizer=tokenizer()))
    assert found.check.cause == "unknown" and len(found.outputs) == len(CHINESE)
