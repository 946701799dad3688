"""A user's model on monpa's path: running, the check, bad functions and saved runs."""

import json

import pandas as pd
import pytest
import torch
import transformers
from small_models import TEXTS, bert, encoder, saved

import seglab
from seglab import SeglabError, SeglabWarning
from seglab.cli import main

DF = pd.DataFrame({"text": TEXTS[:12]})


def run(model, df=DF, **options):
    return seglab.run(df, "text", model=model, **{"device": "cpu", "batch_size": 5} | options)


def text_of(*results):
    return seglab.report(*results)._page().striptags().rpartition("}")[2]  # after its styles


def test_rows_go_in_whole_and_come_back_on_their_index():
    texts = ["好" * 500 + " ", None, "乙", ["丙", "丁丁"]]
    df = pd.DataFrame({"text": texts}, index=list("aabc"))
    with pytest.warns(seglab.SeglabWarning, match="go in separately"):
        found = run(lambda texts: [len(each) for each in texts], df, sort=True)
    assert found.outputs.tolist() == [501, None, 1, [1, 2]]
    assert found.outputs.index.equals(df.index) and found.check.equal_rows == 4
    assert found.padding == 1 - 505 / (4 * 501)
    page = text_of(found)
    assert "padding in characters" in page and "same as one at a time" in page
    assert "uses no torch weights" in page and "simulated T4" not in page
    with pytest.raises(SeglabError, match=r"run\.outputs"):
        found.words  # noqa: B018


def test_compare_takes_any_strategy_and_a_right_encoder_passes():
    encode = encoder(bert())
    runs = seglab.compare(DF, model=encode, device="cpu")
    runs += seglab.compare(DF, model=encode, strategies=lambda _: [range(6, 12), range(6)])
    assert [each.strategy for each in runs] == ["cut", "all_at_once", "chunked", "lambda"]
    for each in runs:
        assert each.check.equal_rows == 12 and each.times_cut
        assert torch.allclose(each.outputs[7], encode([TEXTS[7]])[0], atol=1e-4)
    page = text_of(runs)
    assert "largest difference" in page and "simulated T4" in page and "of cut" not in page
    with pytest.raises(SeglabError, match="engine for monpa"):
        run(encode, strategy="fast")


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (lambda texts: texts[1:], "returned 1 result for 2 texts"),
        (lambda texts: texts[:2], "returned 2 results for 5 texts"),
        (lambda texts: torch.ones(len(texts), 1, 8).squeeze(), r"one text alone.*\.squeeze"),
        (lambda texts: torch.ones(len(texts), 1).squeeze().tolist(), "one text alone"),
        (lambda texts: None, "returned a NoneType"),
        (lambda texts: "ab", "returned a str"),
        (lambda texts: [1 / (len(texts) - 5)] * len(texts), r"line \d+.*ZeroDivisionError"),
        (torch.no_grad()(lambda texts: torch.ones(2) @ torch.ones(3)), "`.*torch.ones"),
        (encoder(bert().to("meta")), "meta"),
        (3, "cannot be a int"),
        ("./no/such/model", "Could not load the model ./no/such/model"),
    ],
)
def test_a_bad_function_is_named(model, said):
    with pytest.raises(SeglabError, match=said):
        run(model)


def test_a_model_that_needs_its_own_code_is_not_run(tmp_path):
    config = {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "mine.py").write_text("raise SystemExit('it ran')")
    with pytest.raises(SeglabError, match="needs code of its own"):
        run(tmp_path)


def test_a_cap_or_an_error_is_a_result():
    def square(texts):
        return torch.ones(len(texts), 1000 * len(texts) ** 3).sum(1)

    assert run(square, strategy="all_at_once", memory_limit="64M").failure.kind == "over_limit"

    def runs_out(texts):
        if len(texts) > 4:
            raise torch.OutOfMemoryError
        return texts

    runs = seglab.compare(DF, model=runs_out, batch_size=4, device="cpu")
    assert [bool(each.failure) for each in runs] == [False, True, False]


@pytest.mark.parametrize("library", ["pipeline", "SentenceTransformer", "name"])
def test_a_librarys_model_runs_at_the_size_shown_in_its_own_tokens(library, tmp_path):
    model = folder = saved(tmp_path, limit=20)
    if library == "pipeline":
        model = transformers.pipeline("text-classification", folder, device="cpu")
    elif library == "SentenceTransformer":
        transformer = pytest.importorskip("sentence_transformers").SentenceTransformer
        model = transformer(folder, device="cpu").encode
    sizes, df = [], pd.DataFrame({"text": TEXTS[:45]})

    def note(module, given):
        if isinstance(module, torch.nn.Embedding) and module.num_embeddings == 2000:
            sizes.append(len(given[0]))

    over = sum(len(each) > 20 for each in df.text)
    with (
        torch.nn.modules.module.register_module_forward_pre_hook(note),
        pytest.warns(SeglabWarning, match=f"{over} texts are over the model's 20 tokens"),
    ):
        found = run(model, df, batch_size=40, check_rows=0)
    assert sizes[-2:] == [40, 5] and found.memory.batches[0].longest == 20
    with pytest.warns(SeglabWarning):
        assert run(model).check.equal_rows == 12
        assert seglab.simulate(df, model=model).fits


def test_a_function_that_hides_its_own_batches_is_pointed_out(tmp_path):
    classify = transformers.pipeline("text-classification", saved(tmp_path), device="cpu")
    with pytest.warns(SeglabWarning, match="into batches of 1"):
        run(lambda texts: classify(texts))


@pytest.mark.parametrize(
    "kind", [transformers.AutoModel, transformers.AutoModelForTokenClassification]
)
def test_a_folder_by_command(kind, tmp_path, capsys):
    arguments = ["--sample=reviews", "--model", saved(tmp_path / "mine", kind)]
    assert main(["compare", "--rows=6", *arguments]) == 0
    printed = capsys.readouterr()
    assert printed.out.count("6 of 6 rows are the same") == 3
    assert "model mine" in printed.out and "monpa" not in printed.out + printed.err


def test_tune():
    tuning = seglab.tune(seglab.sample("reviews"), model=encoder(bert()), seconds=2, device="cpu")
    assert tuning.check.passed and tuning.check.checked_rows and tuning.peak_memory
    page = text_of(tuning)
    assert "one at a time" in page and " cut" not in page and " fast " not in page
