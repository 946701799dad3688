"""A model with a `dtype` or a `max_length` is held to the model as given, which stays as it was."""

import json
import random
import subprocess
import sys
from copy import deepcopy
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
import torch
import transformers as hub
from sentence_transformers import CrossEncoder, SentenceTransformer
from small_models import TEXTS, bert, encoder, saved, tokenizer

import seglab
from seglab import SeglabError
from seglab.cli import main
from seglab.models.choosing import as_model, prepare
from seglab.models.converting import Conversion
from seglab.probes.context import RunContext
from seglab.runs.comparing import comparing
from seglab.runs.marks import mark
from seglab.runs.settings import Settings
from seglab.simulation.cards import find_card

LENGTHS = 3, 30, 5, 9, 24, 7
DF = pd.DataFrame({"text": [(text * 9)[:n] for text, n in zip(TEXTS, LENGTHS, strict=False)]})
CLASSIFIER = hub.AutoModelForSequenceClassification


def run(model, df=DF, **options):
    return seglab.run(df, "text", model=model, **{"device": "cpu", "batch_size": 4, **options})


def fastest(runs, **options):
    """The text of the tile that names the best of them."""
    page = seglab.report(runs, **options)._repr_html_()
    return page.split('class="sl-tile-label"')[1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("changed") / "bare", hub.AutoModel)


@pytest.fixture
def embedder(folder):
    return SentenceTransformer(folder, device="cpu")


@pytest.fixture(scope="module")
def truncated(folder):
    model = SentenceTransformer(folder, device="cpu")
    return seglab.compare(DF, "text", model=model, max_length=16, device="cpu", batch_size=4)


def classifier(network=None, **options):
    network = network or bert(CLASSIFIER)
    return hub.pipeline(
        "text-classification", network, tokenizer=tokenizer(), device="cpu", **options
    )


class Counter(torch.nn.Module):
    """A plain function's model: the sum of a text's embeddings, through one layer."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embedding, self.layer = torch.nn.Embedding(256, 32), torch.nn.Linear(32, 32)

    @torch.inference_mode()
    def forward(self, texts):
        rows = [torch.tensor([ord(each) % 256 for each in text]) for text in texts]
        return self.layer(torch.stack([self.embedding(each).sum(0) for each in rows]))


def test_a_run_cut_to_16_tokens_fails_and_is_never_named_fastest(truncated, folder):
    assert [(each.strategy, each.model.key.max_length, each.check.cause) for each in truncated] == [
        ("cut", None, None),
        ("all_at_once", 16, "max_length"),
        ("chunked", None, None),
        ("chunked", 16, "max_length"),
    ]
    check, short = truncated[-1].check, SentenceTransformer(folder, device="cpu")
    whole = short.encode(DF.text.tolist())
    short.max_seq_length = 16
    cut = short.encode(DF.text.tolist())
    np.testing.assert_allclose(np.stack(truncated[-1].outputs), cut, atol=1e-4)
    cosine = torch.cosine_similarity(torch.tensor(whole), torch.tensor(cut)).min().item()
    assert check.effect.worst_cosine == pytest.approx(cosine, abs=1e-4) and cosine < 0.99
    assert (check.effect.dropped_tokens, check.effect.truncated_texts) == (14 + 8, 2)
    assert sorted(each.row for each in check.differences) == [1, 4]
    for card in "T4", None:
        assert "max length" not in fastest(truncated, card=card)
        assert "no run passed the check" in fastest(truncated[1::2], card=card)
        text = repr(seglab.report(truncated, card=card))
        assert "22 tokens dropped (28%) from 2 texts" in text and "worst cosine 0." in text
        assert "chunked 4, max length 16, against the model as given" in text
        assert "A max_length of 16 drops their ends: raise it" in text


@pytest.mark.parametrize("dtype", ["float16", torch.bfloat16])
def test_a_type_gives_the_converted_models_results_and_passes(embedder, dtype):
    found, name = run(embedder, dtype=dtype), str(dtype).removeprefix("torch.")
    assert found.check.passed and 0.99 < found.check.effect.worst_cosine < 1
    expected = deepcopy(embedder).to(getattr(torch, name)).encode(DF.text[0])
    one = run(embedder, DF.head(1), dtype=dtype, check_rows=0).outputs[0]
    assert np.array_equal(one, expected) and not np.array_equal(one, embedder.encode(DF.text[0]))
    assert f"chunked, {name} on cpu" in repr(found)


def state_of(model):
    network = getattr(model, "model", model)
    weights = {
        name: (e.dtype, e.data_ptr(), e.tolist()) for name, e in network.state_dict().items()
    }
    return weights, model.tokenizer.model_max_length, model.tokenizer.backend_tokenizer.to_str()


def test_the_users_object_is_left_as_it_was_after_a_run_an_error_and_a_cancel(embedder):
    before, change = state_of(embedder), {"dtype": "bfloat16", "max_length": 8}
    model = as_model(embedder, **change)
    rows, model = prepare(model, model.rows_of(DF.text))
    steps = comparing(rows, RunContext.on("cpu"), [Settings.of("chunked", model, batch_size=2)])
    for _ in range(4):
        next(steps)
        assert state_of(embedder) == before
    steps.close()
    assert run(embedder, **change).check.cause == "max_length"

    def refuse(module, given):
        if module.weight.dtype == torch.bfloat16:
            raise ValueError("not in this type")

    embedder[0].auto_model.encoder.layer[0].output.dense.register_forward_pre_hook(refuse)
    with pytest.raises(SeglabError, match=r"runs as given, but not in bfloat16.*not in this type"):
        run(embedder, **change)
    assert state_of(embedder) == before and embedder.max_seq_length == 512


def test_a_classifiers_flipped_labels_are_counted():
    df = pd.DataFrame({"text": [text[:20] for text in TEXTS[:16]]})
    model = classifier(max_length=18, truncation=True)
    model.model.classifier.bias.data.zero_()
    before = state_of(model)
    with pytest.warns(seglab.SeglabWarning, match="over the model's 18 tokens"):
        found = run(model, df, max_length=2)
    assert state_of(model) == before
    whole, cut = (model(df.text.tolist(), max_length=limit) for limit in (18, 2))
    flipped = sum(one["label"] != other["label"] for one, other in zip(whole, cut, strict=True))
    assert [each["label"] for each in found.outputs] == [each["label"] for each in cut]
    assert found.check.effect.flipped_rows == flipped > 0
    assert found.check.effect.worst_cosine is None and "flipped in" in repr(found)


def test_a_prompt_counts_towards_the_limit(embedder):
    found = run(partial(embedder.encode, prompt="好吃好吃"), max_length=12)
    assert [each.cause for each in found.check.differences] == ["max_length"] * 3
    assert found.check.effect.dropped_tokens == sum(max(0, n + 4 - 12) for n in LENGTHS)


def test_a_reranker_takes_both(tmp_path):
    model = CrossEncoder(saved(tmp_path / "reranker"), device="cpu")
    df = DF.assign(query="好吃")
    assert run(model, df, pair="query", dtype="float16", max_length=40).check.passed
    assert run(model, df, pair="query", dtype="float16", max_length=8).check.cause == "max_length"


@pytest.mark.parametrize("seed", range(3))
def test_a_small_sample_finds_the_one_row_that_is_truncated(folder, seed):
    chance = random.Random(seed)
    texts = [text[: chance.randint(2, 6)] for text in chance.sample(TEXTS, 40)]
    texts[at := chance.randrange(40)] = (TEXTS[seed] * 9)[:12]
    found = run(folder, pd.DataFrame({"text": texts}), max_length=8, check_rows=1, batch_size=1)
    assert [each.row for each in found.check.differences] == [at]
    assert found.check.checked_rows < 40


@pytest.mark.parametrize("tolerance", [None, 1e9])
def test_overflow_in_one_short_row_never_passes_whatever_the_sample(tolerance):
    network = Counter()
    network.embedding.weight.data[ord("!")] *= 1e6
    texts = [f"text number {at}" for at in range(60)]
    texts[37] = "!"
    model = seglab.Model(network, tolerance=tolerance)
    found = run(model, pd.DataFrame({"text": texts}), dtype="float16", check_rows=1, batch_size=1)
    assert found.check.cause == "dtype_overflow" and found.check.checked_rows < 60
    assert "NaN or infinity in 1 row" in repr(found) and "such as bfloat16" in repr(found)


def test_a_type_that_loses_more_than_its_rounding_is_named():
    network = Counter()

    def differences(texts):  # between numbers that bfloat16 cannot tell apart
        states = network(texts)
        return (states + 4000) - 4000

    found = run(differences, dtype="bfloat16")
    assert found.check.cause == "dtype" and "bfloat16 moves a number" in repr(found)


def test_a_batching_fault_is_not_blamed_on_the_type():
    found = run(encoder(bert(), mask=False), dtype="float16")
    assert (found.check.cause, found.check.largest.other_cause) == ("no_mask", None)
    assert run(encoder(bert().train()), dtype="float16").check.cause == "dropout"


def test_a_batching_fault_and_a_limit_are_both_named():
    model = classifier()
    model.tokenizer.model_input_names = ["input_ids"]
    largest = run(model, max_length=16).check.largest
    assert (largest.cause, largest.other_cause) == ("max_length", "no_mask")


def test_a_function_runs_under_autocast_and_has_no_simulated_figure():
    function = encoder(bert())
    runs = seglab.compare(DF, model=function, dtype="bfloat16", device="cpu", strategies="chunked")
    assert [each.check.passed for each in runs] == [True, True]
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.stack(list(runs[1].outputs)).equal(function(DF.text.tolist()))
    text = repr(seglab.report(runs))
    assert "(measured on the CPU)" in text and "simulated" not in text
    with pytest.raises(SeglabError, match="autocast chooses other types"):
        seglab.simulate(DF, model=function, dtype="bfloat16")


def cached():
    network = Counter()
    one = cache(lambda text: network([text])[0])
    return lambda texts: [one(each) for each in texts]


def to_numpy():
    network = Counter()
    return lambda texts: network(texts).numpy()


def with_its_own_length(folder):
    model = SentenceTransformer(folder, device="cpu")
    return partial(model.encode, processing_kwargs={"text": {"max_length": 20}})


@pytest.mark.parametrize(
    ("make", "change", "said"),
    [
        (lambda _: None, {"dtype": "float16"}, "dtype is for a model of your own"),
        (lambda _: None, {"max_length": 8}, "max_length is for a model of your own"),
        (str, {"dtype": torch.int8}, "dtype cannot be 'int8'. Choose one of: float32, float16"),
        (str, {"max_length": 0}, "max_length must be a whole number"),
        (str, {"max_length": 1}, "leaves no room for text"),
        (str, {"max_length": 513}, "reads 512 tokens at most"),
        (str, {"max_length": 8, "strategy": "cut"}, "always the model as given"),
        (with_its_own_length, {"max_length": 8}, "still read 20 tokens"),
        (lambda _: Counter(), {"max_length": 8}, "cannot set max_length for Counter"),
        (lambda _: lambda texts: [*map(len, texts)], {"dtype": "float16"}, "would change nothing"),
        (lambda _: Counter().double(), {"dtype": "float16"}, "would change nothing"),
        (lambda _: Counter().half(), {"dtype": "float32"}, "would change nothing"),
        (lambda _: cached(), {"dtype": "float16"}, "answers from a cache"),
        (lambda _: to_numpy(), {"dtype": "bfloat16"}, r"Call \.float\(\) before"),
    ],
)
def test_what_cannot_apply_is_refused(folder, make, change, said):
    with pytest.raises(SeglabError, match=said):
        run(make(folder), **change)


def test_the_copy_follows_the_users_weights(embedder):
    model, table = seglab.Model(embedder), embedder[0].auto_model.embeddings.word_embeddings
    first = run(model, dtype="float16")
    table.weight.data[embedder.tokenizer(DF.text[0]).input_ids[0], 1:9] += (
        3  # the version misses it
    )
    second = run(model, dtype="float16")
    assert second.check.passed and not np.allclose(first.outputs[0], second.outputs[0], atol=0.01)


def test_the_copy_has_the_types_that_transformers_loads(tmp_path):
    t5 = hub.T5Config(vocab_size=2000, d_model=16, d_ff=32, num_layers=1, num_heads=2)
    llama = hub.LlamaConfig(
        vocab_size=2000,
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
    )
    for config in t5, llama:
        (network := hub.AutoModel.from_config(config)).save_pretrained(tmp_path / config.model_type)
        loaded = hub.AutoModel.from_pretrained(tmp_path / config.model_type, dtype=torch.float16)
        ours, theirs = (
            {name: each.dtype for name, each in [*e.named_parameters(), *e.named_buffers()]}
            for e in (Conversion(network, network, torch.float16).owner, loaded)
        )
        assert ours == theirs and set(ours.values()) == {torch.float16, torch.float32}


def test_the_simulation_is_that_of_the_model_changed_by_hand(embedder):
    by_hand = deepcopy(embedder).half()
    by_hand.max_seq_length = 16
    df = pd.concat([DF] * 200, ignore_index=True)
    simulate = partial(seglab.simulate, df, "text", batch_size=600)
    found, given = (
        simulate(model=embedder, dtype="float16", max_length=16),
        simulate(model=embedder),
    )
    with pytest.warns(seglab.SeglabWarning, match="over the model's 16 tokens"):
        expected = simulate(model=by_hand)
    assert (found.peak_allocated, found.seconds) == (expected.peak_allocated, expected.seconds)
    assert found.peak_allocated < given.peak_allocated
    assert found.estimate.gpu_seconds < given.estimate.gpu_seconds
    assert found.cut_estimate.seconds == given.cut_estimate.seconds
    assert "does not check what float16, max length 16 does" in repr(seglab.report(found))


def test_saved_runs_and_marks_carry_both(truncated, folder, tmp_path):
    runs = [truncated[-1], run(folder, dtype="float16", max_length=16)]
    path = seglab.save_runs(runs, tmp_path / "runs.json")
    opened = seglab.load_runs(path)
    assert [each.check for each in opened] == [each.check for each in runs]
    for ours, theirs in zip(opened, runs, strict=True):
        told = [repr(seglab.report(each)).split("\n", 1)[1] for each in (ours, theirs)]
        assert told[0] == told[1] and "against the model as given (simulated T4)" in told[0]
    whole = seglab.save_runs(truncated[0], tmp_path / "whole.json")
    marks = mark([path, whole], find_card("T4"), "en")
    assert marks.table.dtype.tolist() == [None, "float16", None] and not marks.problems
    assert marks.table.max_length.tolist() == [16, 16, None]

    for key, damage in ("original", lambda e: e), ("effect", lambda e: e["check"]):
        document = json.loads(path.read_text("utf-8"))
        damage(document["runs"][0])[key] = None
        (tmp_path / "damaged.json").write_text(json.dumps(document))
        with pytest.raises(SeglabError, match=key):
            seglab.load_runs(tmp_path / "damaged.json")


def test_the_command_takes_both_and_fails_with_the_check(folder, tmp_path, capsys):
    DF.to_csv(path := tmp_path / "texts.csv", index=False)
    flags = ["compare", str(path), "--model", folder, "--device", "cpu", "--strategy", "chunked"]
    assert main([*flags, "--dtype", "float16", "--max-length", "16"]) == 1
    assert "chunked 8, float16, max length 16, against the model" in capsys.readouterr().out
    assert main([*flags, "--dtype", "float16", "--max-length", "30"]) == 0
    assert "no token dropped" in capsys.readouterr().out


def key_of(given, **change):
    model = as_model(given, **change)
    return prepare(model, model.rows_of(DF.text))[1].key


def test_each_change_has_its_own_key(folder):
    model = seglab.Model(folder)
    keys = [key_of(model, **e) for e in ({}, {"dtype": "float16"}, {"max_length": 8})]
    assert len(set(keys)) == 3 and {each.as_given for each in keys} == {keys[0]}


@pytest.mark.slow
def test_a_key_is_the_same_in_another_process(folder):
    code = (
        "import pandas as pd; from seglab.models.choosing import *; "
        f"m = as_model({folder!r}, dtype='float16', max_length=8); "
        "print(prepare(m, m.rows_of(pd.Series(['好', '很好', '非常好吃'])))[1].key)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert printed.stdout.strip() == repr(key_of(folder, dtype="float16", max_length=8))


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("is_named", [True, False])
def test_on_a_gpu_the_peak_is_the_changed_models_or_says_what_else_it_holds(tmp_path, is_named):
    network = bert(width=256)
    network.save_pretrained(tmp_path)
    tokenizer().save_pretrained(tmp_path)
    size = sum(each.nbytes for each in network.parameters())
    model = str(tmp_path) if is_named else SentenceTransformer(str(tmp_path), device="cuda")
    compare = partial(seglab.compare, DF, "text", strategies="chunked", check_rows=2)
    for _ in range(2):  # the first's check has had both on the GPU
        given, half = compare(model=model, dtype="float16", device="cuda")
        held = half.memory.before.allocated - half.unused_weights
        assert given.memory.before.allocated - held == pytest.approx(size / 2, rel=0.02)
    assert half.unused_weights == (0 if is_named else pytest.approx(size, rel=0.02))
    text = repr(seglab.report([given, half]))
    assert "less memory" in text and ("your own object's weights" in text) != is_named
    if not is_named:
        assert {(e.dtype, e.device.type) for e in model.parameters()} == {(torch.float32, "cuda")}


@pytest.mark.usefixtures("gpu")
def test_a_pipeline_on_cuda_with_no_index_runs_and_stays_there():
    model = hub.pipeline(
        "text-classification", bert(CLASSIFIER), tokenizer=tokenizer(), device="cuda"
    )
    assert run(model, dtype="float16", device="cuda").check.passed
    assert (model.model.dtype, model.model.device.type) == (torch.float32, "cuda")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_small_types_rounding_does_not_excuse_truncation(embedder, dtype):
    df = pd.DataFrame({"text": [*TEXTS[:8], "。".join(TEXTS)[:500]]})
    assert not run(embedder, df, max_length=499).check.passed
    assert run(embedder, df, dtype=dtype).check.passed
    assert run(embedder, df, dtype=dtype, max_length=499).check.cause == "max_length"


def test_an_unchecked_change_is_never_recommended(embedder):
    assert not run(embedder, max_length=16, check_rows=0).can_be_recommended
    assert run(embedder, check_rows=0).can_be_recommended


def test_tune_does_not_recommend_results_of_nan():
    tuning = seglab.tune(DF, model=lambda texts: np.full((len(texts), 2), np.nan), seconds=2)
    assert str(tuning.messages()[0]).startswith("Do not use")


def test_tune_forecasts_a_type_without_the_weights_as_given(gpu, tmp_path):
    bert(width=512).save_pretrained(tmp_path)
    tokenizer().save_pretrained(tmp_path)
    options = {"model": seglab.Model(tmp_path), "dtype": "float16", "device": "cuda"}
    alone = seglab.run(DF, "text", batch_size=1, check_rows=0, **options).memory.peak_reserved
    tuning = seglab.tune(DF, "text", seconds=4, **options)
    assert tuning.sweep.trials[0].forecast == pytest.approx(alone, rel=0.1)
