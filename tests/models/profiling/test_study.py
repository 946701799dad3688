"""What is learnt from real calls of a user's function, and where no figure is given."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from small_models import TEXTS, Wrapped, bert, encoder, of_config, saved, tokenizer
from torch import nn

import seglab
from seglab import SeglabError

DF = pd.DataFrame({"text": TEXTS[:12]})


def generate():
    config = transformers.GPT2Config(vocab_size=2000, n_embd=16, n_layer=1, n_head=2)
    network, tokenize = transformers.GPT2LMHeadModel(config).eval(), tokenizer()
    return lambda texts: network.generate(
        **tokenize(texts, padding=True, return_tensors="pt"), max_new_tokens=3, pad_token_id=0
    )


def branch():
    encode, more = encoder(bert()), nn.Linear(32, 4096).requires_grad_(False)
    return lambda texts: more(found) if (found := encode(texts)).abs().max() > 0 else found


def with_fast_path():
    return encoder(bert(), pool=nn.TransformerEncoderLayer(32, 2, 8, batch_first=True).eval())


def in_chunks():
    more = nn.Linear(32, 512)
    return encoder(bert(), pool=lambda s: sum(more(each).sum(1) for each in s.split(30, 1)))


def in_own_batches():
    encode = encoder(bert())
    return lambda texts: torch.cat([encode(texts[at : at + 8]) for at in range(0, len(texts), 8)])


def without_repeats():
    encode = encoder(bert())

    def encode_once(texts):
        found = dict(zip(distinct := list(dict.fromkeys(texts)), encode(distinct), strict=True))
        return [found[each] for each in texts]

    return encode_once


def under_autocast():
    return torch.autocast("cpu", torch.bfloat16)(encoder(bert()))


def quantised():
    weight = torch.quantize_per_tensor(torch.ones(32), 0.1, 0, torch.qint8)
    return encoder(bert(), pool=lambda states: states[:, 0] * weight.dequantize())


@pytest.mark.filterwarnings("ignore:The function splits", "ignore:.*quantiz")
@pytest.mark.parametrize(
    ("make", "said"),
    [
        (generate, "generates text"),
        (branch, "on reading a score"),
        (with_fast_path, "set_fastpath_enabled"),
        (in_chunks, "did not predict"),
        (lambda: encoder(bert(), pool=lambda s: (s[:, 0] @ s[:, 0].T).sum(1)), "did not predict"),
        (without_repeats, "did not predict"),
        (in_own_batches, "batches of its own"),
        (lambda: encoder(Wrapped(nn.LSTM(8, 8), 8)), "recurrent layer"),
        (lambda: encoder(Wrapped(nn.GRU(8, 8), 8)), "recurrent layer"),
        (under_autocast, "autocast"),
        (quantised, "cannot see into"),
        (lambda: lambda texts: np.ones((len(texts), 9)), "no torch weights"),
    ],
)
def test_it_gives_no_figure_where_it_cannot_know(make, said):
    model = make()
    with pytest.raises(SeglabError, match=f"cannot be simulated.*{said}"):
        seglab.simulate(DF, model=model)
    assert len(seglab.run(DF, model=model, device="cpu", check_rows=0).outputs) == len(DF)


def test_a_function_may_set_itself_up_on_its_first_call():
    network = cache(lambda: encoder(bert()))
    labels = cache(lambda: network()(["好", "壞"]))
    assert seglab.simulate(DF, model=lambda texts: network()(texts) @ labels().T).fits


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this torch has no TorchScript")
@pytest.mark.filterwarnings("ignore:.*jit")
def test_torchscript():
    head = torch.jit.trace(nn.Linear(32, 2).requires_grad_(False), torch.ones(1, 32))
    assert seglab.simulate(DF, model=encoder(bert(), pool=lambda states: head(states[:, 0]))).fits


@pytest.mark.parametrize(
    "finish",
    [
        lambda states: ["good" if each > 0 else "bad" for each in states[:, 0, 0]],
        lambda states: states.clone().unsqueeze_(1).mul_(2).numpy().mean((1, 2)),
        lambda states: states.tolist(),
        lambda states: [[each[0].exp().item() for each in row if each[1] > 2] for row in states],
        lambda states: [f"{each[0, 0]:.2f} {each[0, :2]}" for each in states[:, :, :2].numpy()],
        lambda states: [each[torch.arange(len(each)) < 3] for each in states],
        lambda states: [each[each > 0] for each in states[:, 0]],
    ],
)
def test_reading_the_results_is_no_obstacle(finish):
    plain = seglab.simulate(DF, model=encoder(bert())).peak_allocated
    found = seglab.simulate(DF, model=encoder(bert(), pool=finish)).peak_allocated
    assert found == pytest.approx(plain, rel=0.01)


def test_a_sliding_window_is_followed_past_its_width():
    network = of_config(transformers.ModernBertConfig, 32, pad_token_id=0, local_attention=64)
    assert seglab.simulate(pd.DataFrame({"text": TEXTS}), model=encoder(network)).fits


@pytest.mark.parametrize("df", [DF.head(1), DF.head(2), pd.concat([DF.head(1)] * 5)])
def test_few_texts_are_enough(df):
    few, all_ = (seglab.simulate(each, model=encoder(bert()), batch_size=1) for each in (df, DF))
    assert few.memory.batches[0].peak == all_.memory.batches[0].peak


def by_words(*, left=False, multiple=1, fixed=0, sort=False, batch_first=True):
    embed = nn.Embedding(50, 8).requires_grad_(False)

    def encode(texts):
        rows = [[1 + len(word) for word in text.split()] for text in texts]
        width = fixed or -(-max(map(len, rows)) // multiple) * multiple
        rows = sorted(rows, key=len, reverse=True) if sort else rows
        pads = [[0] * (width - len(row)) for row in rows]
        ids = torch.tensor([p + r if left else r + p for r, p in zip(rows, pads, strict=True)])
        return embed(ids).sum(1) if batch_first else embed(ids.T).sum(0)

    return encode


@pytest.mark.parametrize(
    "options",
    [{}, {"left": True}, {"multiple": 8}, {"fixed": 32}, {"sort": True}, {"batch_first": False}],
)
def test_a_plain_functions_padding_is_in_its_own_tokens(options):
    counts = [9, 1, 5, 20, 2, 7, 7, 12]
    texts = [" ".join(["x" * (1 + 13 * at % 7)] * count) for at, count in enumerate(counts)]
    run = seglab.run(pd.DataFrame({"text": texts}), model=by_words(**options), check_rows=0)
    assert run.rows.model_lengths.tolist() == counts and run.rows.unit == "tokens"
    widths = run.settings.model.footprint.profile.widths
    assert widths.of(20) == options.get("fixed", 24 if "multiple" in options else 20)


def test_a_function_that_sorts_longest_first_is_counted_right():
    encode, df = encoder(bert()), pd.DataFrame({"text": ["哈哈好", *TEXTS]})

    def sorting(texts):
        order = np.argsort([-len(each) for each in texts])
        return encode([texts[at] for at in order])[np.argsort(order)]

    found = [seglab.simulate(df, model=each, batch_size=16) for each in (encode, sorting)]
    known = seglab.simulate(df, model=seglab.Model(encode, tokenizer=tokenizer()), batch_size=16)
    assert [each.padding for each in found] == [known.padding] * 2


def test_a_function_that_truncates_sooner_than_its_tokenizer_is_followed():
    encode = encoder(bert())
    model = seglab.Model(lambda texts: encode([e[:24] for e in texts]), tokenizer=tokenizer())
    with pytest.warns(seglab.SeglabWarning, match="over the model's 24 tokens"):
        assert seglab.simulate(DF, model=model).memory.batches[0].longest == 24


def test_features_from_numpy_are_not_taken_for_weights():
    classify = nn.Linear(64, 2).requires_grad_(False)

    def bag_of_characters(texts):
        counts = [np.bincount([ord(each) % 64 for each in text], minlength=64) for text in texts]
        return classify(torch.from_numpy(np.array(counts, np.float32)))

    assert seglab.simulate(DF, model=bag_of_characters).fits


def counted(network):
    encode, calls = encoder(network), []

    def function(texts):
        found = encode(texts)
        calls.append(texts)  # only if the model has run
        return found

    return function, calls


def test_a_few_small_calls_answer_every_question():
    function, calls = counted(bert())
    model, many = seglab.Model(function), pd.DataFrame({"text": TEXTS * 50})
    assert seglab.simulate(many, model=model, card="64M").largest_batch_size > 50
    assert len(calls) == 12 and max(map(len, calls)) == 5
    for size in 1, 7, 5000:
        seglab.simulate(many, model=model, batch_size=size, card="L4", sort=True)
    seglab.simulate(DF, model=model)
    assert len(calls) == 12


def test_a_model_is_watched_again_once_it_has_changed():
    network, limits = bert(width=64), {"max_length": 8}
    tokenize, repeats, options = tokenizer(), 1, {"copies": 1}

    def widened(states):
        return states.repeat(1, 1, repeats * options["copies"])

    @torch.no_grad()
    def encode(texts):
        given = tokenize(texts, padding=True, truncation=True, return_tensors="pt", **limits)
        return widened(network(**given)[0])[:, 0]

    model = seglab.Model(encode)

    def assert_fresh():
        kept, fresh = (seglab.simulate(DF, model=each).peak_allocated for each in (model, encode))
        assert kept == fresh and kept not in seen
        seen.append(kept)

    seen = []
    assert_fresh()
    limits["max_length"] = 512
    assert_fresh()
    network.bfloat16()
    assert_fresh()
    network.set_attn_implementation("eager")
    assert_fresh()
    repeats = 100
    assert_fresh()
    options["copies"] = 2
    assert_fresh()


@pytest.mark.parametrize("most", [3, 8])
def test_a_function_that_takes_only_small_batches_still_runs(most):
    encode = encoder(bert())

    def limited(texts):
        assert len(texts) <= most, "too many"
        return encode(texts)

    assert seglab.run(DF, model=limited, batch_size=3).check.passed
    if most < 5:
        with pytest.raises(SeglabError, match=r"cannot be simulated.*AssertionError: too many"):
            seglab.simulate(DF, model=limited)
    else:
        assert seglab.simulate(DF, model=limited, batch_size=3).fits


def test_a_pipeline_keeps_its_profile(tmp_path):
    model = seglab.Model(
        transformers.pipeline("text-classification", saved(tmp_path), device="cpu")
    )
    simulations = [seglab.simulate(DF, model=model) for _ in range(3)]
    assert len({id(each.settings.model.footprint.profile) for each in simulations}) == 1


def test_a_function_may_refer_to_any_object():
    text = pytest.importorskip("sklearn.feature_extraction.text")
    vectorizer = text.TfidfVectorizer(analyzer="char").fit(TEXTS)
    assert seglab.run(DF, model=lambda texts: vectorizer.transform(texts).toarray()).check.passed
