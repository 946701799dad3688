import pytest

import seglab
from seglab import SeglabError


@pytest.fixture
def runs(df):
    options = {"device": "cpu", "check_rows": 0}
    sized = seglab.run(df.head(2), batch_size=3, sort=True, memory_limit="256 MiB", **options)
    return [sized, seglab.run(df.head(2), strategy="fast", **options)]


def test_one_call_restores_a_view(open_lab, df, runs):
    panel = open_lab(df, runs=runs, strategy="chunked", batch_size=32, repeats=3, tab="code")
    assert panel.lab.runs == runs
    assert "2 runs compared" in panel.text
    assert "batch_size=32" in panel.code and "repeats=3" in panel.code


def test_the_controls_start_as_the_shown_run_had_them(open_lab, df, runs):
    panel = open_lab(df, runs=seglab.save_runs(runs, "runs.json"), shown=1, tab="code")
    assert "Run 1" in panel.text
    assert all(each in panel.code for each in ("batch_size=3", "sort=True", "256MiB"))


def test_what_was_given_is_what_the_controls_show_and_what_runs(open_lab, df):
    panel = open_lab(df, rows=2, batch_size=2, copies=2, check_rows=3, card="3 GiB")
    panel.click("more", "Run")
    assert (panel["check"].value, panel["GPU"].value) == ("3 rows", "3 GiB GPU")
    [run] = panel.lab.runs
    assert (run.settings.batch_size, len(run.rows), run.check.checked_rows) == (2, 4, 3)


def test_a_given_run_keeps_its_own_rows(open_lab, runs):
    panel = open_lab(runs=runs[0])  # beside the sample
    assert panel.lab.result["words"].tolist() == runs[0].words.tolist()
    assert panel.lab.table["table"].isna().all()


@pytest.mark.parametrize(
    "arguments",
    [
        {"strategy": "cut"},
        {"batch_size": 0},
        {"batch_size": 10**7},
        {"memory_limit": "lots"},
        {"repeats": 21},
        {"copies": 3},
        {"check_rows": "some"},
        {"card": "Voodoo"},
        {"tab": "plots"},
        {"shown": 1},
        {"runs": [7]},
        {"runs": "missing.json"},
    ],
    ids=str,
)
def test_what_no_control_can_show_is_refused(arguments):
    with pytest.raises(SeglabError):
        seglab.Lab(device="cpu", **arguments)


def test_a_report_keeps_what_each_page_measured(open_lab, df, in_tmp):
    panel = open_lab(df, rows=3)
    assert "no results yet" in repr(panel.lab.report(all_pages=True))
    (in_tmp / "gold.txt").write_text("今天 天氣 好", encoding="utf-8")
    panel.click("Run", "Memory", "Measure as the article did", "Vocabulary", "Words")
    panel.click("Side by side", "Compare on the data", "Score")
    panel.set("gold words", "gold.txt")
    panel.click("Score them", "Tokenizer")
    everything, runs = repr(panel.lab.report(all_pages=True)), repr(panel.lab.report())
    assert "chunked 32" in runs and everything.startswith(runs)
    for part in "True peaks", "agreement", "precision", "A vocabulary of", "Pre-tokens":
        assert part.lower() in everything.lower() and part not in runs


def test_saved_runs_on_a_sample_bring_its_rows(open_lab):
    first = open_lab(rows=2)
    first.set("text", "reviews")
    first.set("rows", 2)
    first.click("Run")
    panel = open_lab(runs=seglab.save_runs(first.lab.runs, "runs.json"))
    assert (panel["text"].value, panel["rows"].value) == ("reviews", 2)


def test_a_run_on_copies_of_another_column_opens_with_them(open_lab):
    first = open_lab(column="title", rows=2, copies=4)
    first.click("Run")
    panel = open_lab(runs=first.lab.runs, tab="code")
    assert panel.code == open_lab(column="title", rows=2, copies=4, tab="code").code


def test_every_released_tab_opens_its_content(open_lab, df):
    contents = {
        "code": "seglab.run(",
        "runs": "× cut",
        "words": "陽明山",
        "differences": "cut_batch ignored the dictionary",
        "memory": "largest batches",
        "simulation": "On a simulated T4 this fits",
        "stages": "Time the stages",
        "export": "Segment all 3 rows to a file",
        "save": "Runs as JSON",
    }
    run = seglab.run(df, device="cpu", userdict=["山賞"])
    panels = {tab: open_lab(df, runs=run, tab=tab) for tab in contents}
    for tab, content in contents.items():
        panel, other = panels[tab], panels["runs" if tab == "code" else "code"]
        assert content in panel or content in panel.text, tab
        assert not (content in other or content in other.text), tab
