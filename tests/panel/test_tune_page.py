import re

import pandas as pd


def test_a_result_is_for_the_whole_column_and_outlives_a_stop_and_a_change_of_data(
    open_lab, in_tmp
):
    (in_tmp / "words.txt").write_text("天氣很好 100 NER\n", encoding="utf-8")
    panel = open_lab(pd.DataFrame({"text": ["今天天氣很好"] * 2}), userdict="words.txt")
    panel.set("rows", 1)
    panel.set("batch size", 77)
    panel.click("fast", "Tune")
    panel.set("seconds", 2)
    panel.click("Find the batch size")
    assert "for the whole data, 2 rows" in panel.text
    assert "sl-note-warn" not in panel.html, "the dictionary is left out of the check"

    with panel.interrupting(lambda: "Use batch size" not in panel.text):
        panel.click("Find the batch size")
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
    panel = open_lab(pd.DataFrame({"text": ["今天天氣很好"] * 2}), page="tune")
    panel.set("seconds", 2)
    panel.set("memory limit", "300M")
    panel.click("Find the batch size", "Use it on the Batching page", "Run")
    assert panel.lab.runs[0].settings.memory_limit == 300 * 2**20
    assert "the size that Tune chose" in panel.text and "let Tune" not in panel.text


def test_using_it_sets_up_just_what_was_tuned(open_lab):
    df = pd.DataFrame({"text": ["今天天氣很好"] * 40})
    panel = open_lab(df, page="tune", memory_limit="64M", copies=2, sort=True)
    panel.set("seconds", 2)
    panel.click("Find the batch size", "Use it on the Batching page", "Run")
    [run] = panel.lab.runs
    assert (len(run.rows), run.settings.memory_limit, run.settings.sort) == (40, None, False)


def test_another_limit_outdates_the_result(open_lab):
    panel = open_lab(pd.DataFrame({"text": ["今天天氣很好"] * 2}), page="tune")
    panel.set("seconds", 2)
    panel.set("memory limit", "300M")
    panel.click("Find the batch size")
    for limit in "", "64M", "lots":
        panel.set("memory limit", limit)
        assert "Outdated. Made from a memory limit of 300 MiB" in panel.text
    assert "'lots' is not a size" in panel.click("Find the batch size").replace("&#39;", "'")
    panel.set("memory limit", "300 MiB")
    assert "Outdated" not in panel.text
