import gc
import re
import sys
from collections import Counter

import ipywidgets as widgets
import pandas as pd
import pytest
from matplotlib.figure import Figure

import seglab
from seglab.views.images import THEMES

TABS = "Runs", "Result", "Memory", "Code", "Save and open"
LONG = pd.DataFrame(
    {"text": [f"第{n}次，" + "臺灣位於東亞島弧的中段" * 16 + "。" for n in range(16)]}
)


def test_a_run_gives_figures_a_table_and_words_and_leaves_the_data_alone(open_lab, df):
    before, panel = df.copy(), open_lab(df)
    with pytest.raises(seglab.SeglabError, match="Press Run"):
        _ = panel.lab.result
    panel.click("Compare all")

    table = panel.lab.table
    assert list(table.strategy) == ["cut", "per_row", "all_at_once", "chunked", "fast"]
    assert (table.equal_rows == 3).all()
    assert "3 of 3 rows equal cut" in panel.text
    assert (
        "best way to batch on a simulated T4" in panel.text and "yes, in all 5 runs" in panel.text
    )
    assert "least memory, simulated T4 cut · 2" in panel.text
    assert "Memory of chunked 32, simulated T4" in panel.text and "process" not in panel.text
    panel.click("this CPU")
    fastest = table.strategy[table.seconds[:4].idxmin()].replace("_", " ")
    assert f"fastest way to batch on the CPU {fastest}" in panel.text
    assert "another engine: fast" in panel.text
    assert "Memory of chunked 32, measured on the CPU" in panel.text
    assert "simulated" not in panel.text
    result = panel.lab.result
    assert list(result.index) == ["a", "b", "b"]
    assert ["".join(words) for words in result.words] == list(df.text)
    pd.testing.assert_frame_equal(df, before)


def test_the_map_and_forecast_follow_the_controls_without_a_run(open_lab):
    panel = open_lab()

    def padding():
        return int(re.search(r"(\d+)% padding", panel.text)[1])

    unsorted = padding()
    panel.set("sort by length", True)
    assert padding() < unsorted
    panel.click("all at once")
    assert "1 batch ·" in panel.text and "batch size" not in panel
    panel.click("chunked")
    panel.set("batch size, typed", 1)
    assert padding() == 0
    panel.set("batch size, typed", 5000)
    assert panel.control("batch size").value == 5000
    panel.click("use all", "all at once", "more")
    panel.set("data", "×16")
    assert "×16 data" in panel.text
    assert "simulated T4: batch 1 needs" in panel.text and "would not fit" in panel.text
    panel.set("GPU", "A100")
    assert "simulated A100: peak reserved" in panel.text
    assert not panel.lab.runs


def test_the_cap_fails_all_at_once_and_lets_chunked_through(open_lab):
    panel = open_lab(LONG, check_rows=1)
    panel.click("more", "all at once")
    panel.set("memory cap", "128 MiB")
    panel.set("data", "×2")
    panel.click("Run")
    assert "The lab stopped batch 1" in panel.text
    panel.click("this CPU")
    assert "cap 128 MiB" in panel.text
    panel.click(*TABS)
    panel.set("data", "×1")
    panel.click("chunked", "Run")
    assert f"2. chunked 32 · {panel.lab.runs[1].rows.characters:,} chars" in panel.text
    assert list(panel.lab.table.failure.fillna("")) == ["over_limit", ""]


def test_a_run_that_finished_is_never_drawn_as_failed(open_lab):
    panel = open_lab(LONG, batch_size=16, memory_limit="128 MiB", check_rows=1)
    panel.click("Run")
    assert "fits" in panel.text and "would not fit" not in panel.text, "the cap is the CPU's alone"
    small = open_lab(LONG, runs=panel.lab.runs, card="96 MiB")
    assert "would not fit on a simulated 96 MiB GPU" in small.text and "16 / 16" in small.text
    assert not any(each in small.html for each in ("✕", "sl-bad", "#e5484d", "out of memory"))


def test_on_a_gpu_the_figures_are_the_gpus_and_the_article_is_shown_wrong(gpu, open_lab, long_rows):
    panel = open_lab(long_rows, device="cuda")
    assert gpu.probe.name in panel.text
    assert panel.control("batch size").value == 100
    panel.set("batch size", 1)
    panel.click("Memory", "Measure as the article did")
    assert "measured on the GPU" in panel.text
    figures = re.findall(r"([\d.]+) [MG]iB / ([\d.]+) MiB", panel.text.partition("Once a run")[0])
    *_, true_peaks, afterwards, published = [
        [float(each.replace(",", "")) for each in pair] for pair in figures
    ]
    assert afterwards[0] > true_peaks[0], "all-at-once's reserve is still there"
    assert afterwards[1] < true_peaks[1], "its tensors have gone"
    assert published == [4.64, 8.8]


def test_a_dictionary_fails_monpas_batches_and_the_difference_is_marked(open_lab, df, in_tmp):
    (in_tmp / "words.txt").write_text("陽明山賞花 100 NER\n", encoding="utf-8")
    panel = open_lab(df)
    panel.click("more")
    panel.set("user dictionary", "words.txt")
    panel.click("Run", "Result")
    assert "ignores the user dictionary" in panel.text
    assert 'sl-marked">陽明山賞花<' in panel.html
    panel.click("fast", "Run", "Result")
    panel.set("part-of-speech tags", True)
    assert "3 of 3 rows equal cut" in panel.text
    assert "陽明山賞花 NER" in panel.text
    (in_tmp / "words.txt").write_text("山賞 100 NER\n", encoding="utf-8")
    panel.click("Run")
    assert "山賞" in panel.lab.result.words.iloc[0]


def test_an_unchecked_run_can_be_checked_afterwards(open_lab, df):
    panel = open_lab(df)
    panel.click("more")
    panel.set("check", "nothing")
    panel.click("Run", "Result")
    assert "not checked" in panel.text
    panel.click("Check every row")
    assert panel.lab.runs[0].check.equal_rows == 3
    assert "the speed of cut" in panel.text and "no timing of cut" not in panel.text


def test_an_interrupt_keeps_earlier_runs_and_the_next_run_works(open_lab, df):
    panel = open_lab(df)
    with panel.interrupting(lambda: "all at once: warming up" in panel.text):
        panel.click("Compare all")
    assert "Stopped" in panel.text
    panel.click("Run")
    assert list(panel.lab.table.strategy) == ["cut", "per_row", "chunked"]


@pytest.mark.parametrize(
    ("stage", "passes"), [("all at once, pass 2", [2, 2, 1, 1, 1]), ("per row, pass 1", [1])]
)
def test_an_interrupt_keeps_the_passes_that_had_finished(open_lab, df, stage, passes):
    panel = open_lab(df, repeats=3)
    with panel.interrupting(lambda: stage in panel.text):
        panel.click("Compare all")
    assert [len(run.times) for run in panel.lab.runs] == passes and "Stopped" in panel.text


def test_a_run_that_is_stopped_in_its_check_stays_and_can_be_checked(open_lab, df):
    panel = open_lab(df, tab="words")
    with panel.interrupting(lambda: "checking against" in panel.text):
        panel.click("Run")
    assert "not checked" in panel.text
    assert "3 of 3 rows equal cut" in panel.click("Check every row")


def test_runs_side_by_side_share_one_cut(open_lab, df):
    panel = open_lab(df.tail(1))
    panel.click("Run", "Compare all", "per row", "Run")
    table = panel.lab.table
    assert list(table.times_cut * table.seconds) == pytest.approx([table.seconds[2]] * 7)


def test_saved_runs_open_in_another_lab_marked_as_recorded(open_lab, df, in_tmp):
    panel = open_lab(df)
    panel.click("Run", "where the time goes", "Time the stages")
    assert "Viterbi" in panel.text
    panel.click("Charts as PNG", "Charts as SVG", "Save and open", "Runs as JSON", "Report as HTML")
    panel.click("Charts as PNG", "Charts as SVG")
    charts = {
        f"{name}.{end}"
        for name in ("padding", "memory", "pool", "runs", "stages", "timeline")
        for end in ("png", "svg")
    }
    assert {path.name for path in in_tmp.glob("*/*")} == {"runs.json", "report.html", *charts}

    other = open_lab()
    other.click("Save and open")
    other.set("open saved runs", "seglab-files/runs.json")
    other.click(*TABS)
    assert "recorded on" in other.text
    assert list(other.lab.result.words) == list(panel.lab.result.words)
    assert len(panel.lab.runs) == 1


def test_switching_language_keeps_the_state_and_leaves_no_english(open_lab, df):
    panel = open_lab(df)
    panel.set("batch size", 2)
    panel.click("Run", "more", "中文")
    assert panel.control("批次大小").value == 2
    assert "3 列中 3 列與 cut 相同" in panel.text
    names = {"seglab", "text", "cut", "monpa", "CPU", "cpu", "MiB", "GiB", "Viterbi", "JSON"}
    names |= {"GPU", "CUDA", "torch", "cuBLAS", "empty", "cache", "python", "pandas", "Linux"}
    names |= {"kernel"}  # a GPU's, since 核心 is the notebook's
    names |= set(re.findall("[A-Za-z]+", panel.lab.runs[0].machine.name))
    for tab in ("執行紀錄", "時間花在哪裡", "結果", "記憶體", "上方的設定", "儲存與開啟"):
        panel.click(tab)
        assert set(re.findall("[A-Za-z]{3,}", panel.text)) <= names


def test_the_users_text_stays_text(open_lab):
    hostile = "<img src=x onerror=alert(1)>"
    panel = open_lab(pd.DataFrame({hostile: [f"{hostile}你好\ud83d"]}, [hostile], dtype=object))
    panel.click("preview", "fast", "Run")
    for tab in TABS:
        panel.click(tab)
        assert "<img" not in panel.html
        panel.html.encode()
    assert "<img src" not in panel.lab.report()._repr_html_()


def test_more_runs_leave_widgets_and_memory_flat(open_lab, df):
    def census():
        gc.collect()
        kinds = Counter(map(type, gc.get_objects()))
        live = sum(
            count for kind, count in kinds.items() if issubclass(kind, widgets.Widget | Figure)
        )
        return live, sys.getallocatedblocks()

    panel = open_lab(df.tail(1), runs=[seglab.run(df.tail(1), device="cpu")] * 8)  # a full view
    panel.click(*["Run"] * 2)
    live, blocks = census()
    panel.click(*["Run"] * 4)
    live_after, blocks_after = census()
    assert len(panel.lab.runs) == 14
    assert live_after == live
    assert blocks_after < blocks * 1.002


def test_a_mistyped_dictionary_stays_in_its_field_and_nothing_runs(open_lab, df, in_tmp):
    (in_tmp / "words.txt").write_text("山賞 100 NER\n", encoding="utf-8")
    panel = open_lab(df, userdict="words.txt")
    panel.click("fast", "more")
    panel.set("user dictionary", "wrods.txt")
    assert panel.text.count("wrods.txt") == 1
    panel.click("Run")
    assert panel.text.count("wrods.txt") == 2, "said again beside the button"
    assert (panel.control("user dictionary").value, panel.lab.runs) == ("wrods.txt", [])

    (in_tmp / "wrods.txt").write_text("陽明山賞花 100 NER\n", encoding="utf-8")
    panel.click("Run")
    assert "陽明山賞花" in panel.lab.result.words.iloc[0]
    assert 'role="alert"' not in panel.html


def test_tags_come_from_the_runs_own_dictionary(open_lab, df, in_tmp):
    (in_tmp / "then.txt").write_text("珍珠 100 THEN\n", encoding="utf-8")
    (in_tmp / "today.txt").write_text("陽明山 100 TODAY\n珍珠 100 TODAY\n", encoding="utf-8")
    seglab.save_runs(seglab.run(df, strategy="fast"), "runs.json")
    panel = open_lab(df, userdict="then.txt")
    panel.click("fast", "Run", "more")
    panel.set("user dictionary", "today.txt")
    panel.click("Result")
    panel.set("part-of-speech tags", True)
    assert "珍珠 THEN" in panel.text

    panel.click("Save and open")
    panel.set("open saved runs", "runs.json")
    panel.click("Result")
    assert "陽明山 LOC" in panel.text
    assert "TODAY" not in panel.text and "THEN" not in panel.text


def test_the_charts_of_an_opened_run_are_all_of_that_run(open_lab, df, in_tmp):
    seglab.save_runs(seglab.run(df, strategy="per_row"), "runs.json")
    panel = open_lab()
    panel.set("rows", 1)
    panel.click("Time the stages", "Save and open")
    panel.set("open saved runs", "runs.json")
    panel.click("Charts as SVG")
    assert not (in_tmp / "seglab-files" / "stages.svg").exists()
    padding = (in_tmp / "seglab-files" / "padding.svg").read_text(encoding="utf-8")
    assert "3 batches · 0.0% padding" in padding
    assert "3 sentences, in the order" in padding


def test_an_outdated_chart_is_saved_with_its_label_and_may_be_dark(open_lab, df, in_tmp):
    panel = open_lab(df, tab="stages")
    panel.click("Time the stages")
    panel.set("batch size", 2)
    label = "Made from chunked 32 · df · column text · 3 rows · on cpu"
    assert f"Outdated. {label}" in panel.text
    panel.set("dark", True)
    panel.click("Charts as SVG")
    saved = (in_tmp / "seglab-files" / "stages.svg").read_text(encoding="utf-8")
    assert label in saved and THEMES["dark"][1] in saved
    panel.set("batch size", 32)
    assert "Outdated" not in panel.text


def test_the_timeline_follows_the_controls_with_no_run_and_gives_way_to_results(open_lab):
    panel = open_lab(rows=20)
    panel.set("batch size", 1)
    assert "The limit is launches" in panel.text
    starved = int(re.search(r"GPU busy (\d+)%", panel.text)[1])
    panel.set("batch size", 32)
    assert "The limit is waits" in panel.text and "timeline of chunked 32, T4" in panel.text
    assert int(re.search(r"GPU busy (\d+)%", panel.text)[1]) > 2 * starved
    panel.set("GPU", "128 MiB GPU")
    assert "There is no timeline" in panel.text and "GPU busy" not in panel.text
    panel.set("rows", 1)
    assert "at a T4's speed" in panel.text
    panel.click("this CPU")
    assert not re.search(r"timeline|about \d", panel.text)
    panel.click("simulated GPU", "Run")
    assert "timeline" not in panel.text and "measured on the CPU" in panel.text
    panel.click("where the time goes")
    assert "timeline" in panel.text


def test_the_code_follows_the_controls(open_lab, df, in_tmp):
    df.to_csv(in_tmp / "a.csv", index=False, encoding="cp950", sep=";")
    panel = open_lab("a.csv")
    panel.click("Code", "monpa only")
    panel.set("rows", 2)
    panel.set("batch size, typed", 5)
    assert 'seglab.load("a.csv").head(2)' in panel.code and "at + 5" in panel.code
    panel.click("fast")
    assert "monpa only" not in panel and 'strategy="fast"' in panel.code


def test_on_a_gpu_the_cap_verdict_is_the_gpus(gpu, open_lab):
    panel = open_lab(pd.DataFrame({"text": ["好" * 200] * 20}), device="cuda", check_rows=0)
    panel.click("more", "all at once")
    panel.set("memory cap", "128 MiB")
    assert "over the cap" in panel.text
    panel.click("Run")
    panel.set("rows", 4)
    assert "fits" in panel.text
    panel.click("Run", "Memory", "Picture this GPU's pool")
    assert list(panel.lab.table.failure.fillna("")) == ["out_of_memory", ""]
    assert "the pool, measured on the GPU" in panel.text


def test_the_articles_way_is_simulated_with_no_gpu_and_no_run(open_lab):
    panel = open_lab()
    panel.click("Memory", "Measure as the article did")
    assert "simulated T4" in panel.text and "4.64 GiB / 8.8 MiB" in panel.text
    assert not panel.lab.runs
    panel.set("rows", 5)
    assert "4.64 GiB / 8.8 MiB" in panel.text and "Outdated" in panel.text
    assert "simulated T4" not in panel.click("this CPU")


def test_what_arrives_during_a_job_waits_for_it_and_a_second_click_is_dropped(open_lab, df):
    panel = open_lab(df)
    rows, run = panel["rows"], panel["Run"]

    def arrive_late():
        if "warming up" in panel.text and rows.value != 1:
            rows.value = 1
            run.click()

    with panel.interrupting(arrive_late):
        panel.click("Run")
    assert len(panel.lab.runs) == 1
    assert list(panel.lab.result.text) == list(df.text)
    assert "the first 1 of 3 rows" in panel.text


def test_the_words_of_a_shorter_run_open_on_a_page_that_exists(open_lab):
    panel = open_lab(pd.DataFrame({"text": ["珍珠奶茶"] * 7}))
    panel.click("fast", "Run", "Result")
    panel.set("page", 2)
    panel.set("rows", 2)
    panel.click("Runs", "Run", "中文", "結果")
    assert "奶茶" in panel.text


def test_an_error_about_the_data_goes_when_the_data_does(open_lab):
    panel = open_lab(pd.DataFrame({"text": [""]}))
    assert 'role="alert"' in panel.click("Run")
    assert 'role="alert"' not in panel.click("Sample")


def test_timings_on_a_thread_are_flagged_where_the_idle_team_stays(open_lab, monkeypatch):
    monkeypatch.setattr("seglab.panel.notebook.can_use_threads", lambda: True)
    for stays in (True, False):
        monkeypatch.setattr("seglab.panel.section.idle_team_stays", lambda stays=stays: stays)
        assert ("Upgrade torch" in open_lab().text) == stays


def test_a_cap_that_is_no_size_stays_in_its_field_and_nothing_runs(open_lab, df):
    panel = open_lab(df)
    panel.click("more")
    panel.set("memory cap", "lots")
    panel.click("Run")
    assert "'lots' is not a size" in panel.text and not panel.lab.runs
    panel.set("memory cap", "512M")
    assert "fits" in panel.text and "lots" not in panel.text


def test_a_run_names_its_file_sheet_column_and_dictionary_wherever_it_goes(open_lab, df, in_tmp):
    with pd.ExcelWriter("book.xlsx") as book:
        for sheet in ("一月", "二月"):
            df.to_excel(book, sheet_name=sheet, index=False)
    (in_tmp / "words.txt").write_text("山賞 100 NER\n", encoding="utf-8")
    panel = open_lab("book.xlsx", userdict="words.txt")
    panel.set("sheet", "二月")
    panel.click("fast", "Run", "Sample")
    names = "book.xlsx · sheet 二月 · column text · dictionary words.txt"
    assert names in panel.text
    assert names in panel.lab.report()._repr_html_()
    assert list(panel.lab.table.loc[1, ["table", "sheet", "column", "userdict"]]) == [
        "book.xlsx",
        "二月",
        "text",
        "words.txt",
    ]
    seglab.save_runs(panel.lab.runs, "runs.json")
    assert names in open_lab("runs.json").text


def test_runs_are_removed_cleared_and_brought_back(open_lab, df):
    panel = open_lab(df.tail(1))
    panel.click("fast", "Run", "per row", "Run", "chunked", "Run")
    panel.set("showing", "1. fast")
    panel.click("Remove run 1")
    assert list(panel.lab.table.strategy) == ["per_row", "chunked"]
    assert panel["showing"].value == "1. per row"
    panel.click("Vocabulary", "Last run", "Batching", "Clear all", *TABS, "Vocabulary")
    assert not panel.lab.runs and "vocabulary size" not in panel.text
    panel.click("Batching", "Runs", "Undo")
    assert list(panel.lab.table.strategy) == ["fast", "per_row", "chunked"] and "Undo" not in panel
    assert panel["showing"].value == "1. fast"


def test_the_table_has_the_newest_run_and_reaches_the_others(open_lab, df):
    run = seglab.run(df.tail(1), device="cpu")
    panel = open_lab(df.tail(1), runs=[run] * 19)
    panel.click("fast", "Run")
    assert "runs 13 to 20 of 20" in panel.text and "<td>20</td>" in panel.html
    panel.set("showing", "2. chunked 8")
    assert "runs 2 to 9 of 20" in panel.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saved_runs_open_once_by_any_way_in(open_lab, df, in_tmp, encoding):
    first = open_lab(df)
    first.click("fast", "Run", "Save and open", "Runs as JSON")
    hinted = first["open saved runs"].placeholder.partition(",")[0]
    first.set("open saved runs", hinted)
    assert "already here" in first.text and len(first.lab.runs) == 1

    (in_tmp / "copy.json").write_text((in_tmp / hinted).read_text("utf-8"), encoding)
    assert len(open_lab("copy.json").lab.runs) == 1
    panel = open_lab(page="tune")
    panel.click("File")
    for _ in range(2):
        panel.set("path", "copy.json")
        assert "recorded on" in panel.text and len(panel.lab.runs) == 1


@pytest.mark.parametrize("form", ["Python", "monpa only", "every row"])
def test_the_code_runs_on_a_repeated_column_name(open_lab, form):
    df = pd.DataFrame([["早安", "今天天氣很好"]], columns=["text", "text"])
    panel = open_lab(df)
    panel.click("Code", form)
    variables = {"df": df}
    exec(panel.code, variables)
    name = {"Python": "run", "every row": "segmented"}.get(form)
    words = variables[name].words if name else variables["words"]
    assert list(words) == [["今天", "天氣", "很", "好"]]


def test_the_code_for_every_row_has_the_labs_file_column_and_dictionary(open_lab, df, in_tmp):
    df.assign(long="這一欄比較長，但不是選的那一欄。" * 9).to_csv("a.csv", index=False)
    (in_tmp / "words.txt").write_text("陽明山賞花 100 NER\n", encoding="utf-8")
    panel = open_lab("a.csv", "text", userdict="words.txt", rows=1)
    panel.click("fast", "Run", "Code", "every row")
    exec(panel.code, variables := {})
    words = variables["segmented"].words
    assert len(words) == 3 and "陽明山賞花" in words[0] and words[0] == panel.lab.result.words[0]


def test_a_cap_says_what_it_is_on_wherever_it_acts(open_lab, df):
    panel = open_lab(df, memory_limit="64M", strategies=["per_row", "chunked"])
    line = r"simulated T4: .* forecast for the CPU: peak live tensors .* fits the cap of 64 MiB"
    assert re.search(line, panel.text) and "memory cap" not in panel
    panel.click("Run")
    assert "Run 1 chunked 32 live tensors on the CPU capped at 64 MiB" in panel.text
    panel.click("Compare all")
    assert "3 runs compared live tensors on the CPU capped at 64 MiB" in panel.text


def test_the_largest_size_is_within_the_cap(open_lab):
    panel = open_lab(LONG, memory_limit="64M", check_rows=0)
    assert "within the cap of 64 MiB on this CPU" in panel.click("largest that fits")
    size = panel["batch size, typed"].value
    panel.click("Run")
    panel.set("batch size, typed", size + 1)
    panel.click("Run")
    assert list(panel.lab.table.failure.fillna("")) == ["", "over_limit"]


def test_on_a_gpu_the_largest_size_is_for_no_hidden_gpu_and_within_the_cap(gpu, open_lab):
    panel = open_lab(LONG, device="cuda", tab="memory", copies=4)
    panel.set("GPU", "128 MiB GPU")
    assert "fits on a simulated 128 MiB GPU is" in panel.click("largest that fits")
    panel.click("Runs", "largest that fits")
    assert "GPU" not in panel and panel["batch size, typed"].value == 4 * len(LONG)

    panel.click("more", "Memory")
    panel.set("memory cap", "100M")
    for card in gpu.probe.name, "H100":
        panel.set("GPU", card)
        assert "within the cap of 100 MiB on this GPU" in panel.click("largest that fits")
        assert "fits the cap of 100 MiB" in panel.text


def test_enter_in_a_path_acts_once_on_the_text_that_is_there(open_lab, df):
    for name, count in ("old.json", 2), ("new.json", 1):
        seglab.save_runs([seglab.run(df, strategy="fast") for _ in range(count)], name)
    panel = open_lab(df, tab="save")
    panel.enter("open saved runs", "old.json")
    panel.click("Runs", "Clear all", "Save and open")
    panel.enter("open saved runs", "new.json")
    assert "Opened 1 recorded run." in panel.text and len(panel.lab.runs) == 1
    panel.click("Runs", "Remove run 1", "Save and open")
    panel.enter("open saved runs")
    assert len(panel.lab.runs) == 1


@pytest.mark.parametrize("form", ["Python", "monpa only", "every row"])
def test_the_code_leaves_every_variable_of_the_notebook_as_it_is(open_lab, cell, form):
    cell("import pandas; texts = pandas.DataFrame({'text': ['今天天氣很好', '早安']})")
    cell("def batches(sentences): return [range(len(sentences))]")
    panel = open_lab(cell("texts"), strategy=cell("batches"), copies=2)
    assert "follows the controls above" in panel.click("Code", form)
    cell("table = run = segmented = words = words_2 = rows = batch = re = pd = monpa = object()")
    before = dict(cell("globals()"))
    exec(panel.code, after := dict(before))
    assert all(after[name] is value for name, value in before.items())
    name = {"Python": "run_2", "every row": "segmented_2"}.get(form)
    words = after[name].words if name else after["words_3"]
    assert next(iter(words)) == ["今天", "天氣", "很", "好"]
