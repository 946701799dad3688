import pandas as pd
import pytest

import seglab
from seglab.panel import notebook


def test_it_opens_on_thirty_rows_of_the_sample(open_lab):
    panel = open_lab()
    assert "model-written sample · the first 30 of 100 rows" in panel.text
    panel.click("use all")
    assert "sample · 100 rows" in panel.text
    panel.set("text", "reviews")
    assert "the first 30 of 100 rows" in panel.text


def test_the_text_column_is_guessed_and_can_be_changed(open_lab, df):
    panel = open_lab(df)
    assert panel.control("column").value == "text"
    panel.set("column", "id")
    assert "3 sentences · 9 characters" in panel.text
    assert open_lab(df, "id").control("column").value == "id"


def test_a_big5_file_says_what_was_detected(open_lab, df, in_tmp):
    df.to_csv(in_tmp / "評論.csv", index=False, encoding="cp950", sep=";")
    panel = open_lab()
    panel.click("File")
    panel.set("path", '"評論.csv"')
    panel.click("preview")
    assert "評論.csv · CSV · Big5" in panel.text
    assert "007 今天天氣很好" in panel.text


def test_a_file_that_fails_keeps_the_data_and_reading_options_settle_it(open_lab, df, in_tmp):
    panel = open_lab(df)
    panel.click("File")
    panel.set("path", "absent.csv")
    assert 'role="alert"' in panel.html
    assert "absent.csv" in panel.text
    assert "df · 3 rows" in panel.text

    (in_tmp / "lines.csv").write_text("text\n今天,下雨\n明天,放晴\n", encoding="utf-8")
    panel.set("path", "lines.csv")
    panel.click("reading options")
    panel.set("separator", "none: one column")
    panel.set("header", "none")
    assert "lines.csv" in panel.text
    assert "3 rows · 3 sentences · 14 characters" in panel.text


def test_a_workbook_offers_its_sheets(open_lab, df, in_tmp):
    with pd.ExcelWriter(in_tmp / "book.xlsx") as book:
        df.to_excel(book, sheet_name="一月", index=False)
        df.head(2).to_excel(book, sheet_name="二月", index=False)
    panel = open_lab(in_tmp / "book.xlsx")
    panel.set("sheet", "二月")
    assert "2 rows · 2 sentences" in panel.text


def test_the_notebooks_dataframes_are_offered(open_lab, df, monkeypatch):
    panel = open_lab()
    panel.click("DataFrame")
    assert "no DataFrame yet" in panel.text
    frames = {"posts": df, "few": df.head(1)}
    monkeypatch.setattr(notebook, "dataframes", lambda: frames)
    panel.click("DataFrame")
    panel.set("variable", "few")
    assert "few · 1 row" in panel.text


def test_a_column_that_is_not_text_is_refused_and_the_choice_goes_back(open_lab, df):
    panel = open_lab(df.assign(extra=[{"a": 1}] * 3))
    panel.set("column", "extra")
    assert "which is not text" in panel.text
    assert panel.control("column").value == "text"


def test_an_empty_table_opens_and_says_why_it_cannot_run(open_lab):
    panel = open_lab(pd.DataFrame({"text": []}))
    panel.click("Run")
    assert "has no text" in panel.text


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ({"df": ["文字"]}, "pd.DataFrame"),
        ({"column": "body"}, "Choose one of"),
        ({"lang": "zh"}, "zh-TW"),
        ({"page": "home"}, "batching"),
        ({"device": "tpu"}, "cpu"),
    ],
)
def test_bad_arguments_name_the_remedy(arguments, remedy):
    with pytest.raises(seglab.SeglabError, match=remedy):
        seglab.Lab(**arguments)


def test_words_stay_with_their_rows_when_the_users_table_changes(open_lab, df):
    panel = open_lab(df)
    panel.click("Run")
    df.sort_values("id", ascending=False, inplace=True)
    result = panel.lab.result
    assert ["".join(words) for words in result.words] == list(result.text)


def test_part_of_a_table_is_not_taken_for_the_notebooks_df(open_lab, df, monkeypatch):
    monkeypatch.setattr(notebook, "dataframes", lambda: {"df": df})
    panel = open_lab(df.head(2))
    panel.click("DataFrame")
    assert "your_table · 2 rows" in panel.text
