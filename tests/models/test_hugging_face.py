"""A name gives its own library's results, and a library's object is called as it needs."""

import json
import os
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers as hub
from sentence_transformers import CrossEncoder, SentenceTransformer
from small_models import TEXTS, bert, saved, tokenizer

import seglab
from seglab import SeglabError, SeglabWarning
from seglab.engine.devices import BORROWED
from seglab.text.pairs import Pair

LIMIT = 24
SHORT = [text[:length] for text, length in zip(TEXTS, (3, 9, 5, 14, 7), strict=False)]
MIXED = [*SHORT, "".join(TEXTS)[:80]]
PAIRS = [(SHORT[0], each) for each in MIXED]
NO_LIMIT = int(1e30)
CLASSIFIER = hub.AutoModelForSequenceClassification


def frame(texts):
    cells = [each if isinstance(each, str) else Pair(*each) for each in texts]
    return pd.DataFrame({"text": pd.Series(cells, dtype=object)})


def run(model, texts=SHORT):
    return seglab.run(frame(texts), "text", model=model, device="cpu", batch_size=4)


def run_truncated(model, texts=MIXED, limit=LIMIT):
    with pytest.warns(SeglabWarning, match=f"1 text is over the model's {limit} tokens"):
        return run(model, texts)


def simulates(model, texts=MIXED):
    with warnings.catch_warnings(action="ignore", category=SeglabWarning):
        return seglab.simulate(frame(texts), "text", model=model).fits


def difference(found, expected):
    """The largest, between numbers. All else must be equal."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        return max(difference(found[key], expected[key]) for key in expected)
    if isinstance(expected, list):
        return max((difference(*both) for both in zip(found, expected, strict=True)), default=0)
    if isinstance(expected, str | int):
        assert found == expected
        return 0
    return np.abs(np.asarray(found) - np.asarray(expected)).max()


def assert_gives(found, expected):
    assert found.check.passed
    assert difference(list(found.outputs), list(expected)) < 1e-4


def store(folder, network, tokenize):
    network.save_pretrained(folder)
    tokenize.save_pretrained(folder)
    return str(folder)


def small(config, kind, **options):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    made = config(vocab_size=2000, initializer_range=0.3, **sizes | options)
    return kind.from_config(made).eval()


def gpt2(kind):
    return small(hub.GPT2Config, kind, n_positions=LIMIT, bos_token_id=1, eos_token_id=1)


def roberta(kind):
    options = {"intermediate_size": 32, "max_position_embeddings": LIMIT + 1, "pad_token_id": 0}
    return small(hub.RobertaConfig, kind, **options)


def unpadded_tokenizer(side="right"):
    tokenize = tokenizer(NO_LIMIT)
    tokenize.pad_token, tokenize.eos_token, tokenize.padding_side = None, "[UNK]", side
    tokenize.init_kwargs |= {"pad_token": None, "padding_side": side}  # which is what it saves
    return tokenize


def classifier(folder, labels=1, **settings):
    network = small(hub.BertConfig, CLASSIFIER, intermediate_size=32, num_labels=labels, **settings)
    return store(folder, network, tokenizer(LIMIT))


def pipeline(task, model, **options):
    return hub.pipeline(task, model, device="cpu", **options)


@pytest.fixture
def embedder(tmp_path):
    """Its pooling, its normalising and its limit all differ from a bare encoder's."""
    made = SentenceTransformer(saved(tmp_path / "bare", hub.AutoModel), device="cpu")
    made.max_seq_length = LIMIT
    made.save(str(folder := tmp_path / "embedder"), create_model_card=False)
    pooling = {"word_embedding_dimension": 32, "pooling_mode_max_tokens": True}
    pooling["pooling_mode_mean_tokens"] = False
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    modules = json.loads((folder / "modules.json").read_text())
    kind = "sentence_transformers.models.Normalize"
    modules.append({"idx": 2, "name": "2", "path": "2_Normalize", "type": kind})
    (folder / "modules.json").write_text(json.dumps(modules))
    return str(folder)


# The library's own results.


def test_an_embedder_gives_what_sentence_transformers_does(embedder):
    found = run_truncated(model := seglab.Model(embedder))
    assert_gives(found, SentenceTransformer(embedder, device="cpu").encode(MIXED))
    assert np.linalg.norm(found.outputs[0]) == pytest.approx(1)
    assert "mean" not in repr(seglab.report(found)) and simulates(model)
    assert run(embedder).is_comparable_to(run(embedder))


@pytest.mark.parametrize("stored", ["with modules.json", "with config.json alone"])
def test_a_reranker_gives_what_its_cross_encoder_does(stored, tmp_path):
    folder = classifier(tmp_path, sbert_ce_default_activation_function="torch.nn.Identity")
    ranker = CrossEncoder(folder, device="cpu")
    if stored == "with modules.json":
        ranker.save(folder := str(tmp_path / "ranker"), create_model_card=False)
    model = seglab.Model(folder)
    assert_gives(run_truncated(model, PAIRS), ranker.predict(PAIRS))
    assert simulates(model, PAIRS)
    # A CrossEncoder takes no single texts, and transformers does.
    expected = pipeline("text-classification", folder)(MIXED, truncation=True)
    assert_gives(run_truncated(model), expected)
    assert_gives(run(model, PAIRS[:2]), ranker.predict(PAIRS[:2]))


@pytest.mark.parametrize(
    ("labels", "problem"),
    [(3, None), (3, "multi_label_classification"), (1, "regression"), (1, None)],
)
def test_a_classifier_gives_what_its_pipeline_does(labels, problem, tmp_path):
    folder = classifier(tmp_path, labels, problem_type=problem)
    found = run_truncated(folder)
    assert_gives(found, pipeline("text-classification", folder)(MIXED, truncation=True))
    assert len({each["score"] for each in found.outputs}) == len(MIXED)


def test_a_token_classifier_gives_what_its_pipeline_does(tmp_path):
    folder = saved(tmp_path, hub.AutoModelForTokenClassification, LIMIT)
    model = seglab.Model(folder)
    assert_gives(run_truncated(model), pipeline("token-classification", folder)(MIXED))
    assert simulates(model)


@pytest.mark.parametrize("kind", [hub.AutoModel, hub.AutoModelForMaskedLM])
def test_a_bare_encoder_gives_the_masked_mean_and_the_page_says_so(kind, tmp_path):
    found, network = run(saved(tmp_path, kind)), bert(kind).base_model
    with torch.inference_mode():
        states = [network(**tokenizer()(each, return_tensors="pt"))[0][0] for each in SHORT]
    assert_gives(found, [each.mean(0) for each in states])
    assert "mean of its last hidden states" in seglab.report(found)._repr_html_()
    assert found.is_comparable_to(run(tmp_path))


def test_an_encoder_stored_without_its_decoder_is_a_bare_encoder(tmp_path):
    config = hub.T5Config(vocab_size=2000, d_model=16, d_ff=16, num_layers=1, num_heads=2)
    assert run(store(tmp_path, hub.T5EncoderModel(config), tokenizer())).check.passed


def test_only_a_model_that_seglab_loaded_is_unloaded_between_runs(embedder, tmp_path):
    folder, before = classifier(tmp_path / "classifier"), set(BORROWED)
    own = seglab.Model(pipeline("text-classification", folder))
    assert set(BORROWED) <= before
    models = [own, seglab.Model(folder), seglab.Model(embedder)]
    assert len(set(BORROWED) - before) == len(models) - 1


# What a name is refused for.


@pytest.mark.parametrize("kind", ["decoder", "encoder and decoder"])
def test_a_generator_is_refused_with_a_line_that_works(kind, tmp_path):
    if kind == "decoder":
        network = small(hub.GPT2Config, hub.AutoModelForCausalLM, bos_token_id=1, eos_token_id=1)
    else:
        sizes = {"d_model": 16, "d_ff": 16, "num_layers": 1, "num_heads": 2}
        config = hub.T5Config(vocab_size=2000, decoder_start_token_id=0, **sizes)
        network = hub.T5ForConditionalGeneration(config)
    with pytest.raises(SeglabError, match="generates text") as refusal:
        run(store(tmp_path, network, tokenizer()))
    exec(str(refusal.value).partition("as the model: ")[2], names := {})
    with warnings.catch_warnings(action="ignore", category=SeglabWarning):
        device = str(getattr(names["model"], "device", "cpu"))
        found = seglab.run(frame(SHORT[:3]), "text", model=names["model"], device=device)
    assert found.check.equal_rows == 3


def test_a_head_that_no_library_calls_on_a_text_is_refused(tmp_path):
    with pytest.raises(SeglabError, match=r"is a BertForQuestionAnswering.*pass a function"):
        run(saved(tmp_path, hub.AutoModelForQuestionAnswering))


@pytest.mark.parametrize("kind", ["mine.Module", "sentence_transformers.models.Router"])
def test_a_module_of_the_repositorys_own_is_not_run(kind, embedder):
    modules = [{"idx": 0, "name": "0", "path": "", "type": kind}]
    Path(embedder, "router_config.json").write_text(json.dumps({"types": {"a": "mine.Module"}}))
    Path(embedder, "modules.json").write_text(json.dumps(modules))
    Path(embedder, "mine.py").write_text("raise SystemExit('it ran')")
    with pytest.raises(SeglabError, match="needs code of its own"):
        run(embedder)


def test_a_missing_library_is_named(embedder, monkeypatch):
    monkeypatch.setattr("seglab.models.pretrained.find_spec", lambda name: name == "transformers")
    with pytest.raises(SeglabError, match="pip install sentence-transformers"):
        run(embedder)


@pytest.mark.parametrize("kind", ["embedder", "classifier"])
def test_a_folder_with_no_tokenizer_is_refused_and_the_given_one_is_used(kind, embedder, tmp_path):
    folder = embedder if kind == "embedder" else classifier(tmp_path / "classifier")
    expected = run(folder).outputs
    for each in Path(folder).glob("tokenizer*"):
        each.unlink()
    with pytest.raises(SeglabError, match=r"has no tokenizer.*seglab\.Model"):
        run(folder)
    given = tokenizer(NO_LIMIT)
    assert_gives(run(seglab.Model(folder, tokenizer=given)), expected)
    assert given.model_max_length == NO_LIMIT
    with pytest.raises(SeglabError, match="must be one of transformers"):
        seglab.Model(folder, tokenizer=list)


def test_a_pipeline_from_a_folder_with_no_tokenizer_is_refused(tmp_path):
    bert(CLASSIFIER).save_pretrained(tmp_path)
    with pytest.raises(SeglabError, match="has no vocabulary"):
        run(pipeline("text-classification", str(tmp_path)))


@pytest.mark.parametrize("embeddings", [1500, 3000])
def test_another_models_tokenizer_is_refused(embeddings, tmp_path):
    network = bert()
    network.resize_token_embeddings(embeddings, mean_resizing=False)
    folder = store(tmp_path, network, tokenizer())
    for given in None, tokenizer():
        with pytest.raises(SeglabError, match=f"2,000 tokens, and the model has {embeddings:,}"):
            seglab.Model(folder, tokenizer=given)


# Padding and limits.


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("kind", [hub.AutoModel, CLASSIFIER, hub.AutoModelForTokenClassification])
def test_a_folder_passes_whatever_its_padding_side_with_no_pad_token(kind, side, tmp_path):
    folder = store(tmp_path, gpt2(kind), unpadded_tokenizer(side))
    stored = hub.AutoTokenizer.from_pretrained(folder)
    assert (stored.pad_token, stored.padding_side) == (None, side)
    assert run_truncated(folder).check.equal_rows == len(MIXED)


def test_a_classifier_is_padded_with_the_token_that_it_looks_for(tmp_path):
    network = gpt2(CLASSIFIER)
    network.config.pad_token_id = 1999
    folder = store(tmp_path, network, tokenizer())
    assert_gives(run(folder), pipeline("text-classification", folder)(SHORT))


def test_a_users_pipeline_is_lent_a_pad_token_and_left_as_it_was():
    network, tokenize = gpt2(CLASSIFIER), unpadded_tokenizer("right")
    classify = pipeline("text-classification", network, tokenizer=tokenize)
    with pytest.warns(SeglabWarning, match="Before you batch it yourself") as said:
        found = run(classify)
    assert tokenize.pad_token is None
    assert (network.config.pad_token_id, tokenize.model_max_length) == (None, NO_LIMIT)
    assert_gives(found, classify(SHORT))
    exec(str(said[0].message).partition("set: ")[2], {"tokenizer": tokenize, "model": network})
    assert_gives(found, classify(SHORT, batch_size=4))

    tokenize.padding_side = "left"  # which their own batches would have too
    df = pd.DataFrame({"text": SHORT})
    assert seglab.run(df, model=classify, device="cpu").check.cause == "positions"


@pytest.mark.parametrize(
    ("task", "kind"),
    [
        (None, hub.AutoModel),
        (None, CLASSIFIER),
        ("text-classification", CLASSIFIER),
        ("token-classification", hub.AutoModelForTokenClassification),
        ("SentenceTransformer", hub.AutoModel),
    ],
)
def test_with_no_limit_in_the_tokenizer_a_text_is_truncated_at_the_models(task, kind, tmp_path):
    model = folder = store(tmp_path, roberta(kind), tokenizer(NO_LIMIT))
    if task == "SentenceTransformer":
        model = SentenceTransformer(folder, device="cpu")
    elif task:
        model = pipeline(task, folder)
    assert run_truncated(model).check.passed


def test_a_pipeline_with_nested_options_truncates_too(tmp_path):
    tokenize = tokenizer(NO_LIMIT)
    tokenize.mask_token = SHORT[0][0]
    folder = store(tmp_path, roberta(hub.AutoModelForMaskedLM), tokenize)
    assert run_truncated(pipeline("fill-mask", folder), [SHORT[0], MIXED[-1]]).check.passed
    extract = pipeline("feature-extraction", folder)
    for model in extract, partial(extract, truncation=True):
        assert len(run_truncated(model).outputs[5][0]) == LIMIT


def test_a_generators_prompt_leaves_room_for_what_it_writes():
    options = {"tokenizer": tokenizer(NO_LIMIT), "max_new_tokens": 2, "do_sample": False}
    write = pipeline("text-generation", gpt2(hub.AutoModelForCausalLM), **options)
    assert run_truncated(write, limit=LIMIT - 2).check.passed


def test_a_pipelines_own_truncation_is_kept(tmp_path):
    classify = pipeline("text-classification", classifier(tmp_path), truncation=True, max_length=16)
    assert_gives(run_truncated(classify, limit=16), classify(MIXED))


# Pairs, and the libraries' objects.


def test_a_cross_encoder_and_its_predict_score_each_pair(tmp_path):
    ranker = CrossEncoder(classifier(tmp_path), device="cpu")
    for model in ranker, ranker.predict:
        assert_gives(run_truncated(model, PAIRS), ranker.predict(PAIRS))
    with pytest.raises(SeglabError, match="2 texts have no second text"):
        run(ranker, SHORT[:2])  # which the library would take for one pair


def test_a_classifier_takes_pairs_by_name_or_as_a_pipeline(tmp_path):
    classify = pipeline("text-classification", folder := classifier(tmp_path, 3))
    given = [{"text": first, "text_pair": second} for first, second in PAIRS]
    expected = classify(given, truncation=True)
    for model in folder, classify:
        assert_gives(run_truncated(model, PAIRS), expected)
    assert_gives(run(classify, [SHORT[1], PAIRS[0]]), [*classify(SHORT[1]), expected[0]])


def test_a_model_of_single_texts_refuses_pairs(embedder, tmp_path):
    for model in embedder, saved(tmp_path / "tagger", hub.AutoModelForTokenClassification):
        with pytest.raises(SeglabError, match="takes single texts"):
            run(model, PAIRS)


def test_a_pipeline_built_from_its_class_takes_each_batch_whole():
    parts = {"model": bert(CLASSIFIER), "tokenizer": tokenizer(LIMIT), "device": "cpu"}
    classify = hub.TextClassificationPipeline(**parts)
    assert not classify.task
    assert_gives(run_truncated(classify), classify(MIXED, truncation=True))
    assert simulates(classify)


def test_a_pipeline_on_a_macs_gpu_is_given_a_remedy_that_works(tmp_path):
    classify = pipeline("text-classification", classifier(tmp_path))
    classify.device = torch.device("mps", 0)
    with pytest.raises(SeglabError, match='Choose device="mps:0"') as refusal:
        run(classify)
    exec(str(refusal.value).partition("move the pipeline: ")[2], {"pipe": classify})
    assert_gives(run(classify), classify(SHORT))


def test_a_run_leaves_the_tokenizers_threads_on(tmp_path, monkeypatch):
    monkeypatch.delenv("TOKENIZERS_PARALLELISM", raising=False)
    run(classifier(tmp_path))
    assert "TOKENIZERS_PARALLELISM" not in os.environ


# Real models.

ENGLISH = [
    "The soup was cold.",
    "Our train left Berlin twenty minutes late, and nobody told Anna Smith why.",
    "Great value!",
    "The library in Taipei opens at nine on weekdays. " * 60,
    "I would not go back.",
]
QUESTIONS = [("when can I borrow a book", each) for each in ENGLISH]
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


def classified(name, texts):
    return pipeline("text-classification", name)(texts, truncation=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "texts", "limit", "library"),
    [
        (
            "sentence-transformers/all-MiniLM-L6-v2",
            ENGLISH,
            256,
            lambda name, texts: SentenceTransformer(name, device="cpu").encode(texts),
        ),
        (RERANKER, QUESTIONS, 512, lambda name, t: CrossEncoder(name, device="cpu").predict(t)),
        (RERANKER, ENGLISH, 512, classified),
        ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", ENGLISH, 512, classified),
        ("dslim/bert-base-NER", ENGLISH, 512, lambda name, texts: pipeline("ner", name)(texts)),
    ],
    ids=["embedder", "reranker", "reranker on single texts", "classifier", "token classifier"],
)
def test_a_real_model_by_name_gives_its_librarys_results(name, texts, limit, library):
    model = seglab.Model(name)
    found, expected = run_truncated(model, texts, limit), list(library(name, texts))
    print("largest difference", difference(list(found.outputs), expected))
    assert_gives(found, expected)
    assert simulates(model, texts)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["distilbert/distilgpt2", "google/flan-t5-small"])
def test_a_real_generator_is_refused_with_a_line_that_works(name):
    with pytest.raises(SeglabError, match="generates text") as refusal:
        run(name)
    exec(str(refusal.value).partition("as the model: ")[2], names := {})
    device = str(getattr(names["model"], "device", "cpu"))
    assert seglab.run(frame(ENGLISH[:3]), "text", model=names["model"], device=device).check.passed
