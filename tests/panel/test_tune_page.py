import re

import pandas as pd
import pytest
from small_models import saved

import seglab

USE_IT = "Use it on the Batching page"


def test_a_result_is_for_the_whole_column_and_outlives_a_stop_and_a_change_of_data(
    open_lab, in_tmp
):
    (in_tmp / "words.txt").write_text("天氣很好 100 NER\n", encoding="utf-8")
    panel = open_lab(pd.DataFrame({"text": ["今天天氣很好"] * 2}), userdict="words.txt")
    panel.set("rows", 1)
    panel.set("batch size", 77)
    panel.click("fast", "Tune", "this CPU")
    panel.set("seconds", 2)
    panel.click("Find the best way")
    assert "for the whole data, 2 rows" in panel.text
    assert "sl-note-warn" not in panel.html, "the dictionary is left out of the check"

    with panel.interrupting(lambda: "Use batch size" not in panel.text):
        panel.click("Find the best way")
    assert "Stopped" in panel.text and "Use batch size" in panel.text

    panel.click("use all")
    assert "Outdated" not in panel.text
    panel.click("Sample")
    assert "Outdated. Made from model monpa · df · column text · 2 rows" in panel.text

    size = int(re.search(r"Use batch size (\d+):", panel.text)[1])
    panel.click("Use it on the Batching page", "Code")
    assert f'strategy="chunked", batch_size={size},' in panel.text

    panel.click("Tune", "中文")
    assert f"建議批次大小 {size}" in panel.text


def test_the_limit_travels_with_the_size_and_batching_does_not_send_you_back(open_lab):
    panel = open_lab(pd.DataFrame({"text": ["今天天氣很好"] * 2}), page="tune", card=None)
    panel.set("seconds", 2)
    panel.set("memory limit", "300M")
    panel.click("Find the best way", "Use it on the Batching page", "Run")
    assert panel.lab.runs[0].settings.memory_limit == 300 * 2**20
    assert "what Tune chose" in panel.text and "let Tune" not in panel.text


def test_using_it_sets_up_just_what_was_tuned(open_lab):
    df = pd.DataFrame({"text": ["今天天氣很好"] * 40})
    panel = open_lab(df, page="tune", card=None, memory_limit="64M", copies=2, sort=True)
    panel.set("seconds", 2)
    panel.click("Find the best way", "Use it on the Batching page", "Run")
    [run] = panel.lab.runs
    assert (len(run.rows), run.settings.memory_limit, run.settings.sort) == (40, None, False)


def test_another_limit_outdates_the_result(open_lab):
    panel = open_lab(pd.DataFrame({"text": ["今天天氣很好"] * 2}), page="tune", card=None)
    panel.set("seconds", 2)
    panel.set("memory limit", "300M")
    panel.click("Find the best way")
    for limit in "", "64M", "lots":
        panel.set("memory limit", limit)
        assert "Outdated. Made from a memory limit of 300 MiB" in panel.text
    assert "'lots' is not a size" in panel.click("Find the best way").replace("&#39;", "'")
    panel.set("memory limit", "300 MiB")
    assert "Outdated" not in panel.text


def recommended(panel):
    return re.search(r"Use (batch[^:]*):", panel.text)[1]


def tuned(df, **options):
    return str(seglab.tune(df, **options).chosen.name)


def test_a_simulated_gpu_is_tuned_at_once_and_follows_the_controls(open_lab):
    df = seglab.sample()
    panel = open_lab(df, page="tune")
    assert "seconds" not in panel and "Find the best way" not in panel
    assert recommended(panel) == tuned(df, card="T4")
    panel["GPU"].label = "A100"
    assert recommended(panel) == tuned(df, card="A100")
    panel.set("memory limit", "lots")
    assert "'lots' is not a size" in panel.text and USE_IT not in panel
    assert "Use batch" not in panel.text
    panel.set("memory limit", "128M")
    assert recommended(panel) == tuned(df, card="A100", memory_limit="128M")
    assert "not a size" not in panel.text and "Outdated" not in panel.text
    assert repr(panel.lab.report(all_pages=True)).count("Use batch") == 1

    reserved = re.search(r"job reserves (\d+ MiB)", panel.text)[1]
    time = re.search(r"estimated time (about \S+ s)", panel.text)[1]
    panel.click(USE_IT)
    assert panel["rows"].value == len(df)
    assert reserved in panel.text and time in panel.text and "would not fit" not in panel.text


@pytest.mark.parametrize("limit", [None, "128M"])
def test_using_it_sets_the_order_and_the_size_or_the_budget(open_lab, limit):
    df = seglab.sample() if limit else seglab.sample("reviews")
    options = seglab.tune(df, card="T4", memory_limit=limit).options
    assert options["sort"] and bool(options["max_tokens"]) == bool(limit)
    panel = open_lab(df, page="tune", batch_size=3, max_tokens=77)
    panel.set("memory limit", limit or "")
    panel.click(USE_IT)
    panel.set("rows", 1)
    panel.click("Run")
    [run] = panel.lab.runs
    assert {name: getattr(run.settings, name) for name in options} == options


def test_each_device_has_its_own_tuning_and_its_own_advice(open_lab):
    panel = open_lab(pd.DataFrame({"text": ["今天天氣很好"] * 2}), batch_size=77)
    panel.click("Run", "Tune")
    simulated = recommended(panel).removeprefix("batch ")
    assert f"Tune chose “{simulated}” for this data" in panel.click("Batching")
    assert "Tune chose" not in panel.click("this CPU")
    assert "simulated" not in panel.click("Tune") and USE_IT not in panel
    panel.set("seconds", 2)
    panel.click("Find the best way")
    measured = panel.text
    assert "checked equal cut" not in panel.click("simulated GPU")
    panel.click("this CPU")
    assert panel.text == measured
    assert "Tune chose" in panel.click("Batching")
    panel.click("simulated GPU")
    panel["GPU"].label = "L4"
    assert "Tune chose" not in panel.text


def test_the_simulation_follows_a_users_model_and_its_edits(open_lab, cell):
    panel = open_lab(seglab.sample("reviews").head(8), page="tune")
    assert "Give your model" in panel.click("your model") and USE_IT not in panel
    cell("def count(texts): return [len(each) for each in texts]")
    panel["from the notebook"].label = "count"
    assert "count cannot be tuned for a simulated GPU" in panel.text and USE_IT not in panel
    cell("import small_models; count = small_models.encoder(small_models.bert())")
    panel.click("Tune")
    assert "Made from simulated T4 · model count" in panel.text and "cannot" not in panel.text
    cell("count = small_models.encoder(small_models.bert(width=64))")
    assert "has been defined again" in panel.click(USE_IT)
    panel.click(USE_IT)
    assert "Run" in panel


def test_a_type_and_a_limit_are_tuned_and_reach_the_code(open_lab, tmp_path):
    df, name = seglab.sample("reviews"), saved(tmp_path)
    given = {"model": name, "dtype": "float16", "max_length": 16}
    panel = open_lab(df, page="tune", **given)
    assert recommended(panel) == tuned(df, card="T4", **given)
    assert "float16, max length 16" in panel.text
    assert 'dtype="float16"' in panel.click(USE_IT, "Run", "Code").replace("&#34;", '"')
    assert "max_length=16" in panel.text
