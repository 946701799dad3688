"""`seglab.apply` on a DataFrame: its batches, its first check, and a model that fails."""

import random
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from small_models import TEXTS, bert, encoder, saved, tokenizer

import seglab
from seglab import SeglabError, SeglabWarning
from seglab.job.applying import job

pytestmark = pytest.mark.filterwarnings("error::seglab.SeglabWarning")


class Lengths:
    """Gives each text's length, and keeps its batches."""

    def __init__(self, refuses=lambda texts: None):
        self.batches, self.refuses = [], refuses

    def __call__(self, texts):
        if error := self.refuses(texts):
            raise error
        self.batches.append(texts)
        return [len(text) for text in texts]

    def of_the_job(self, count):
        """The last batches, which hold that many texts. The others were for the check."""
        found = []
        while sum(map(len, found)) < count:
            found.insert(0, self.batches[-1 - len(found)])
        return found


def table(count, seed=0):
    chance = random.Random(seed)
    return pd.DataFrame({"text": [f"{n}號" + "好" * chance.randrange(40) for n in range(count)]})


@pytest.fixture(scope="module")
def embed():
    return seglab.Model(encoder(bert()))


@pytest.mark.parametrize("seed", range(8))
def test_rows_come_back_in_their_order_whatever_the_batches(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(job, "WINDOW_ROWS", chance.choice([1, 7, 1000]))
    cells = [*table(20, seed).text, None, "", " ", ["甲", "乙丙", "丁"], ["甲", "乙"]]
    texts = [cells[0], *chance.choices(cells, k=60)]
    df = pd.DataFrame({"id": range(61), "text": texts}, chance.choices("abc", k=61))
    before = df.copy()
    options = {
        "batch_size": chance.choice([None, 1, 5]),
        "max_tokens": chance.choice([None, 1, 90]),
        "sort": chance.random() < 0.5,
    }
    result = seglab.apply(df, "text", model=Lengths(), **options)
    expected = [
        list(map(len, cell)) if isinstance(cell, list) else len((cell or "").strip()) or None
        for cell in texts
    ]
    assert result["outputs"].tolist() == expected
    pd.testing.assert_frame_equal(result.drop(columns="outputs"), before)
    pd.testing.assert_frame_equal(df, before)


def test_by_default_it_sorts_within_a_window_and_keeps_to_a_budget(monkeypatch):
    monkeypatch.setattr(job, "WINDOW_ROWS", 100)
    df, model = table(300), Lengths()
    seglab.apply(df, model=model, device="cpu")
    batches = model.of_the_job(300)
    windows = [{int(text.partition("號")[0]) // 100 for text in batch} for batch in batches]
    assert windows == sorted(windows, key=min) and {len(each) for each in windows} == {1}
    assert 900 < max(len(batch) * max(map(len, batch)) for batch in batches) <= 1024
    first = [list(map(len, batch)) for batch, at in zip(batches, windows, strict=True) if at == {0}]
    assert all(min(a) >= max(b) for a, b in pairwise(first))


def test_a_plain_size_runs_the_rows_as_they_come():
    df, model = table(50), Lengths()
    seglab.apply(df, model=model, batch_size=20, max_tokens=None, sort=False)
    texts = df.text.tolist()
    assert model.of_the_job(50) == [texts[:20], texts[20:40], texts[40:]]


def test_a_repeated_text_runs_once_and_each_row_gets_its_own_result(monkeypatch):
    monkeypatch.setattr(job, "WINDOW_ROWS", 10)
    df, seen = pd.DataFrame({"text": ["甲", "乙丙"] * 50}), []

    def letters(texts):
        seen.extend(texts)
        return [list(text) for text in texts]

    outputs = seglab.apply(df, model=letters)["outputs"]
    outputs[0].append("!")
    assert outputs[:3].tolist() == [["甲", "!"], ["乙", "丙"], ["甲"]] and len(seen) < 20


def test_the_budget_is_in_the_tokens_that_a_function_makes():
    """It has no tokenizer to ask, and it makes three tokens of each character."""
    network, positions = torch.nn.Embedding(9, 4), []

    @torch.inference_mode()
    def embed(texts):
        ids = [torch.tensor([1 + ord(each) % 8 for each in text * 3]) for text in texts]
        vectors = network(padded := torch.nn.utils.rnn.pad_sequence(ids, batch_first=True))
        positions.append(padded.numel())
        return (vectors * (padded > 0)[..., None]).sum(1)

    seglab.apply(table(200), model=embed, max_tokens=600, device="cpu")
    assert 500 < max(positions[-20:]) <= 600


def test_vectors_are_those_of_one_text_at_a_time(embed):
    df = pd.DataFrame({"text": TEXTS[:60], "outputs": 1})
    with pytest.warns(SeglabWarning, match="outputs_2"):
        result = seglab.apply(df, "text", model=embed, device="cpu")
    alone = [encoder(bert())([text])[0] for text in TEXTS[:60:7]]
    assert np.allclose(np.stack(result["outputs_2"][::7]), np.stack(alone), atol=1e-4)
    assert set(result["outputs"]) == {1}


def test_a_pipeline_gives_its_own_results_and_truncation_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(job, "WINDOW_ROWS", 25)
    folder, texts = saved(tmp_path, limit=20), TEXTS[:30] + TEXTS[:10]
    with pytest.warns(SeglabWarning) as told:
        result = seglab.apply(pd.DataFrame({"text": texts}), model=folder, device="cpu")
    own = transformers.pipeline("text-classification", folder, device="cpu")(texts, truncation=True)
    assert [each["label"] for each in result["outputs"]] == [each["label"] for each in own]
    over = [n - 20 for n in map(len, tokenizer()(texts)["input_ids"]) if n > 20]
    early, total = (str(each.message) for each in told)
    assert early.startswith("In the first 25 rows")
    assert total.startswith(f"{len(over)} texts are over") and f" {sum(over):,} tokens" in total


def test_pairs_in_two_columns_or_in_one(monkeypatch):
    monkeypatch.setattr(job, "WINDOW_ROWS", 2)
    df = pd.DataFrame({"q": ["甲", "乙", None], "p": ["丙丁", "戊", None]})
    joined = lambda pairs: ["+".join(pair) for pair in pairs]  # noqa: E731
    expected = ["甲+丙丁", "乙+戊", None]
    assert seglab.apply(df, "q", pair="p", model=joined)["outputs"].tolist() == expected
    within = pd.DataFrame({"text": [("甲", "丙丁"), ("乙", "戊"), None]})
    assert seglab.apply(within, model=joined)["outputs"].tolist() == expected


def test_with_no_model_it_gives_monpas_words(reviews):
    result = seglab.apply(reviews, batch_size=None, max_tokens=200, sort=True)
    assert result["outputs"].tolist() == seglab.segment(reviews)["words"].tolist()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"batch_size": 0}, "batch_size"),
        ({"check_rows": "all"}, "check_rows"),
        ({"dtype": "int8"}, "float16"),
        ({"column": "txet"}, "txet"),
        ({"device": "cuda:99"}, "no device"),
    ],
)
def test_wrong_arguments(options, said):
    with pytest.raises(SeglabError, match=said):
        seglab.apply(table(3), model=Lengths(), **options)


def test_a_column_with_no_text():
    with pytest.raises(SeglabError, match="no text"):
        seglab.apply(pd.DataFrame({"text": [None, " "]}), "text", model=Lengths())


# The first check.


def test_wrong_results_stop_the_job_before_it_starts():
    wrong, seen = encoder(bert(), mask=False), set()

    def embed(texts):
        vectors = wrong(texts)
        seen.update(texts)
        return vectors

    df = pd.DataFrame({"text": TEXTS})
    with pytest.raises(SeglabError, match=r"(?s)not started.*attention mask.*check_rows=0"):
        seglab.apply(df, model=embed, device="cpu")
    assert len(seen) < len(TEXTS)
    assert seglab.apply(df, model=wrong, check_rows=0, device="cpu")["outputs"].notna().all()


@pytest.mark.parametrize("options", [{}, {"batch_size": 128, "sort": False}])
def test_a_fault_of_large_batches_alone_stops_it(options):
    def numbers(texts):
        found = [int(text.partition("號")[0]) for text in texts]
        return found[::-1] if len(texts) > 32 else found

    with pytest.raises(SeglabError, match="not started"):
        seglab.apply(table(900), model=numbers, **options)


@pytest.mark.parametrize("usual", [100, 600], ids=["in batches", "each filling the budget"])
def test_a_fault_of_padding_stops_it_where_few_texts_are_padded(usual):
    texts = [f"{n:04}".ljust(usual, "好") for n in range(900)]
    texts[400:410] = [text[: 20 + at] for at, text in enumerate(texts[400:410])]
    share = lambda texts: [int(e[:4]) + len(e) / max(map(len, texts)) * 99 for e in texts]  # noqa: E731
    with pytest.raises(SeglabError, match="not started"):
        seglab.apply(pd.DataFrame({"text": texts}), model=share)


def test_a_limit_that_changes_the_results_stops_it_though_one_row_is_long(tmp_path):
    df = pd.DataFrame({"text": [text[:8] for text in TEXTS] + [TEXTS[0] * 3]})
    folder = saved(tmp_path, transformers.AutoModel)
    with pytest.raises(SeglabError, match=r"not started.*worst cosine.*max_length"):
        seglab.apply(df, model=folder, max_length=16, device="cpu")
    with pytest.warns(SeglabWarning, match="1 text is over the model's 16 tokens"):
        seglab.apply(df, model=folder, max_length=16, check_rows=0, device="cpu")


def test_results_of_nan_stop_it():
    with pytest.raises(SeglabError, match=r"not started.*NaN"):
        seglab.apply(table(9), model=lambda texts: np.full((len(texts), 2), np.nan))


def test_a_nan_that_the_sample_missed_is_named():
    def score(texts):
        return [float("nan" if text[:3] in ("77號", "78號") else len(text)) for text in texts]

    with pytest.warns(SeglabWarning) as told:
        seglab.apply(table(2000), model=score, batch_size=8, sort=False)
    first, total = (str(each.message) for each in told)
    assert "row 77 holds NaN" in first and "2 texts" in total


# A model that fails.


def test_a_batch_that_runs_out_of_memory_is_halved_and_later_ones_are_not_tried():
    refused = []

    def refuses(texts):
        if len(texts) * max(map(len, texts)) > 300:
            refused.append(texts)
            return torch.OutOfMemoryError("CUDA out of memory")
        return None

    df = table(500)
    with pytest.warns(SeglabWarning, match="did not fit in memory") as told:
        result = seglab.apply(df, model=Lengths(refuses), max_tokens=1000)
    assert result["outputs"].tolist() == df.text.str.len().tolist()
    assert len(told) == 1 and len(refused) < 10


def test_a_batch_that_would_fill_the_ram_is_never_run(monkeypatch):
    embed, sizes = encoder(bert()), []

    def watched(texts):
        vectors = embed(texts)
        sizes.append(len(texts))
        return vectors

    df = pd.DataFrame({"text": [f"{n}{TEXTS[0] * 8}"[:200] for n in range(400)]})
    monkeypatch.setattr("seglab.probes.device_probes.available_ram", lambda: 80 * 2**20)
    with pytest.warns(SeglabWarning, match="did not fit in memory"):
        result = seglab.apply(df, model=watched, batch_size=400, check_rows=0, device="cpu")
    assert result["outputs"].notna().all() and max(sizes) <= 200


def test_a_function_that_takes_only_small_batches_still_finishes():
    model = Lengths(lambda texts: len(texts) > 8 and ValueError("at most 8"))
    with pytest.warns(SeglabWarning, match=r"its halves did not.*at most 8"):
        result = seglab.apply(df := table(60), model=model)
    assert result["outputs"].tolist() == df.text.str.len().tolist()


@pytest.mark.parametrize("error", [KeyError("好"), MemoryError()], ids=repr)
def test_a_row_that_raises_is_named_and_the_finished_rows_are_kept(error, monkeypatch):
    monkeypatch.setattr(job, "WINDOW_ROWS", 500)
    df = table(2000).rename(index="r{}".format)
    model = Lengths(lambda texts: df.text["r1234"] in texts and error)
    with pytest.raises(SeglabError, match="row 'r1234', '1234號") as stopped:
        seglab.apply(df, model=model)
    finished = stopped.value.finished
    assert stopped.value.row == "r1234" and "r1234" not in finished.index
    assert 1000 <= len(finished) < 1500 and f"{len(finished):,} rows" in str(stopped.value)
    assert finished["outputs"].tolist() == finished.text.str.len().tolist()


@pytest.mark.parametrize("text", ["!", "!" * 99], ids=["the shortest", "the longest"])
def test_a_row_of_the_sample_that_raises_is_named(text):
    df = pd.DataFrame({"text": [*table(5).text, text]})
    with pytest.raises(SeglabError, match=r"row 5, '!.*ZeroDivisionError"):
        seglab.apply(df, model=Lengths(lambda texts: text in texts and ZeroDivisionError()))


def test_a_row_that_the_tokenizer_refuses_is_named():
    df = pd.DataFrame({"text": [*table(2000).text, "half \ud83d"]}, dtype=object)
    with pytest.raises(SeglabError, match="row 2000, 'half"):
        seglab.apply(df, model=seglab.Model(Lengths(), tokenizer=tokenizer()))


def test_a_row_that_the_function_leaves_out_is_named():
    model = lambda texts: [len(text) for text in texts if not text.startswith("777號")]  # noqa: E731
    with pytest.raises(SeglabError, match=r"row 777.*returned 0 results"):
        seglab.apply(table(2000), model=model)


def test_no_row_is_blamed_once_every_text_fails():
    model = Lengths()
    model.refuses = lambda texts: len(model.batches) > 60 and ConnectionError("gone")
    with pytest.raises(SeglabError, match=r"a text that it took before.*gone") as stopped:
        seglab.apply(table(900), model=model, batch_size=10)
    assert stopped.value.row is None and 0 < len(stopped.value.finished) < 900


def test_the_gpu_runs_out_and_the_rows_are_those_of_a_job_with_room(gpu, fill_gpu):
    embed = encoder(bert(width=128).cuda())
    df = pd.DataFrame({"text": [f"{n}{text * 4}"[:150] for n, text in enumerate(TEXTS[:120])]})
    whole = seglab.apply(df, model=embed, batch_size=120)["outputs"]
    fill_gpu(48 * 2**20)
    with pytest.warns(SeglabWarning, match="did not fit in memory"):
        halved = seglab.apply(df, model=embed, batch_size=120)["outputs"]
    assert np.allclose(np.stack(halved), np.stack(whole), atol=1e-4)
