"""Two texts that a model takes together, in the functions and the commands."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from small_models import TEXTS, bert, saved, tokenizer
from tokenizers.processors import TemplateProcessing

import seglab
from seglab import SeglabError, SeglabWarning
from seglab.cli import main
from seglab.runs.marks import mark
from seglab.simulation.cards import find_card
from seglab.text.pairs import Pair

DF = pd.DataFrame({"query": [each[:5] for each in TEXTS[20:32]], "passage": TEXTS[:12]})
PAIRS = list(zip(DF["query"], DF["passage"], strict=True))


def echo(given):
    return [repr(each) for each in given]


def run(df, column="query", **options):
    return seglab.run(df, column, **{"model": echo, "device": "cpu", "batch_size": 5} | options)


def cells(*values):
    return pd.DataFrame({"query": pd.Series(values, dtype=object)})


def reranker(*, mask=True):
    network, tokenize = bert(), tokenizer()
    tokenize.backend_tokenizer.post_processor = TemplateProcessing(
        single="[UNK] $A", pair="[UNK] $A [UNK] $B:1", special_tokens=[("[UNK]", 1)]
    )

    @torch.inference_mode()
    def score(pairs):
        given = tokenize(pairs, padding=True, truncation=True, return_tensors="pt")
        return network(given.input_ids, given.attention_mask if mask else None)[0][:, 0, 0]

    return score, tokenize


def test_two_columns_go_in_as_tuples_and_come_back_on_their_index():
    df = DF.set_axis(list("aabbccddeeff"))
    before = df.copy()
    found = run(df, pair="passage", sort=True)
    assert found.outputs.tolist() == echo(PAIRS) and found.outputs.index.equals(df.index)
    assert found.sentences.sentence.tolist() == PAIRS and found.check.passed
    assert found.rows.characters == sum(len(first + second) for first, second in PAIRS)
    assert "column query · paired with passage · 12 rows · 12 pairs" in repr(seglab.report(found))
    assert df.equals(before)


def test_the_text_column_is_guessed_among_the_others():
    assert run(DF, None, pair="passage").sentences.sentence.tolist() == PAIRS


def test_a_missing_side_is_empty_and_a_blank_row_has_no_result():
    df = pd.DataFrame({"query": ["甲", None, " ", "丁"], "year": [np.nan, 2024, np.nan, 1]})
    with pytest.warns(SeglabWarning, match="2 pairs have one blank text"):
        found = run(df, pair="year")
    assert found.outputs.tolist() == ["('甲', '')", "('', '2024')", None, "('丁', '1')"]


@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_a_cell_of_two_texts_is_a_pair(kind):
    found = run(cells(*map(kind, PAIRS[:3]), None, [], "", ["", None]))
    assert found.outputs.tolist() == [*echo(PAIRS[:3]), None, None, None, None]


def test_parquet_and_json_keep_their_pairs(tmp_path):
    df = cells(*map(list, PAIRS))
    df.to_parquet(tmp_path / "a.parquet")
    df.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    for name in "a.parquet", "a.jsonl":
        assert run(seglab.load(tmp_path / name)).outputs.tolist() == echo(PAIRS)


@pytest.mark.parametrize(("odd", "count"), [("丙", 1), (["丙"], 1), (["丙", "丁", "戊"], 3)])
def test_a_stray_row_among_pairs_is_refused(odd, count):
    with pytest.raises(SeglabError, match=f"row 1 holds {count} text.*explode"):
        run(cells(PAIRS[0], odd, PAIRS[1]))


def test_texts_that_were_split_go_in_separately_with_a_warning():
    with pytest.warns(SeglabWarning, match="1 row has two texts, which go in separately"):
        found = run(cells(["甲"], ["乙", "丙"], ["丁", "戊", "己"]))
    assert found.sentences.sentence.tolist() == list("甲乙丙丁戊己")


def test_monpa_takes_a_cell_of_two_as_two_sentences():
    assert run(cells(["今天", "很好"]), model=None).sentences.sentence.tolist() == ["今天", "很好"]


@pytest.mark.parametrize(
    "function", [seglab.run, seglab.compare, seglab.simulate, seglab.tune, seglab.Lab]
)
@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"pair": "passage", "model": None}, "monpa .* cannot take pairs"),
        ({"pair": "query"}, "named for both texts"),
        ({"pair": "pasage"}, "no column 'pasage'"),
        ({"pair": ["passage"]}, "chosen by its name"),
    ],
)
def test_a_wrong_pair_is_refused(function, options, said):
    with pytest.raises(SeglabError, match=said):
        function(DF, "query", **{"model": echo} | options)


def test_several_texts_on_one_side_are_refused():
    df = pd.DataFrame({"query": ["甲", "乙"], "passage": [["丙"], ["丁", "戊"]]}, index=["a", "b"])
    with pytest.raises(SeglabError, match="Row 'b' of the column 'passage' holds 2 texts"):
        run(df, pair="passage")


def test_two_pairs_that_look_alike_are_never_taken_for_one():
    one, other = Pair("a ‖ b", "c"), Pair("a", "b ‖ c")
    assert len({one, other, str(one)}) == 3 and one != other and str(one) != one
    assert pickle.loads(pickle.dumps(one)) == one
    model = seglab.Model(echo)
    found = run(cells(one.texts, other.texts), model=model)
    assert found.outputs.tolist() == echo([one.texts, other.texts]) and found.check.passed
    assert not found.is_comparable_to(run(cells(other.texts, one.texts), model=model))
    assert run(cells(str(one)), model=model).outputs.tolist() == echo([str(one)])


@pytest.mark.parametrize("is_told_the_tokenizer", [False, True])
def test_a_reranker_is_simulated_checked_and_tuned_in_its_tokens(is_told_the_tokenizer):
    score, tokenize = reranker()
    model = seglab.Model(score, tokenizer=tokenize if is_told_the_tokenizer else None)
    tokens = [len(each) for each in tokenize(PAIRS).input_ids]
    given = {"pair": "passage", "model": model}
    simulation = seglab.simulate(DF, "query", strategy="all_at_once", **given)
    assert simulation.fits and simulation.peak_allocated
    assert simulation.padding == pytest.approx(1 - sum(tokens) / (len(tokens) * max(tokens)))
    found = run(DF, **given)
    assert found.rows.unit == "tokens" and found.check.passed
    assert torch.allclose(torch.stack(found.outputs.tolist()), score(PAIRS), atol=1e-4)
    assert seglab.tune(DF, "query", seconds=2, device="cpu", **given).check.passed


def test_a_reranker_with_no_mask_fails_the_check():
    assert not run(DF, pair="passage", model=reranker(mask=False)[0]).check.passed


def test_a_saved_run_has_its_pairs_and_is_marked_by_them(tmp_path):
    model = seglab.Model(reranker()[0])
    tables = {"a": DF, "b": DF, "c": DF.assign(passage=TEXTS[1:13])}
    runs = {name: run(df, pair="passage", model=model) for name, df in tables.items()}
    paths = [seglab.save_runs(each, tmp_path / f"{name}.json") for name, each in runs.items()]
    [opened] = seglab.load_runs(paths[0])
    assert [each.texts for each in opened.rows.sentences] == PAIRS
    assert opened.rows.pair == "passage" and opened.is_comparable_to(runs["a"])
    assert "paired with passage" in repr(seglab.report(opened))
    marks = mark(paths, find_card("T4"), "en").table
    assert marks.problem.notna().tolist() == [False, False, True] and marks.data.nunique() == 2

    document = json.loads(paths[0].read_text("utf-8"))
    assert document["runs"][0]["summary"]["pair"] == "passage"
    document["data"][0]["second_texts"].pop()
    paths[0].write_text(json.dumps(document))
    with pytest.raises(SeglabError, match=r"data\[0\]\.second_texts"):
        seglab.load_runs(paths[0])


def test_the_commands_take_a_pair(tmp_path, capsys):
    DF.to_csv(path := tmp_path / "a.csv", index=False)
    given = [str(path), "--pair", "passage", "--device=cpu", "--model", saved(tmp_path / "mine")]
    assert main(["compare", *given, "--rows=3", "--copies=2", "--strategy=chunked", "--json"]) == 0
    [data] = json.loads(capsys.readouterr().out)["data"]
    assert (data["column"], data["pair"]) == ("query", "passage")
    assert data["second_texts"] == TEXTS[:3] * 2
    assert main(["tune", *given, "--seconds=2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["characters"] == sum(len(a + b) for a, b in PAIRS)
    assert main(["compare", str(path), "--pair", "passage"]) != 0
    assert "cannot take pairs" in capsys.readouterr().err
