import io
import json

import pandas as pd
import polars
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
    panel.set("separator", "none (one column)")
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


def in_use(panel):
    return panel.control("column").value, panel.control("rows").value


@pytest.fixture
def posts():
    return pd.DataFrame({"title": ["標題"] * 40, "text": ["今天天氣很好，我們去賞花。"] * 40})


def test_reading_a_file_again_keeps_the_column_the_rows_and_the_options(open_lab, posts):
    posts.to_csv("posts.csv", index=False)
    panel = open_lab("posts.csv")
    panel.set("column", "title")
    panel.set("rows", 7)
    panel.click("reading options")
    panel.set("encoding", "utf-8")
    assert in_use(panel) == ("title", 7)

    posts[["text", "title"]].head(20).to_csv("posts.csv", index=False)
    panel.click("File")
    assert in_use(panel) == ("title", 7)
    assert "the first 7 of 20 rows" in panel.text
    assert panel.control("encoding").value == "utf-8"

    panel.set("header", "none")
    assert in_use(panel) == ("column_2", 7)
    assert "“title” is no longer there, so “column_2” is in use" in panel.text


def test_pressing_dataframe_again_takes_in_edits_and_keeps_the_rest(open_lab, posts, monkeypatch):
    frames = {"posts": posts}
    monkeypatch.setattr(notebook, "dataframes", lambda: frames)
    panel = open_lab(posts)
    panel.set("column", "title")
    panel.click("use all")
    frames["posts"] = pd.concat([posts, posts])
    panel.click("DataFrame")
    assert in_use(panel) == ("title", 80)


def test_after_a_failed_load_the_dataframe_picker_names_the_data_in_use(open_lab, df, monkeypatch):
    monkeypatch.setattr(notebook, "dataframes", lambda: {"blank": pd.DataFrame(), "posts": df})
    panel = open_lab()
    panel.click("DataFrame")
    assert "no columns" in panel.text and "model-written sample" in panel.text
    assert panel.control("variable").value == "—"
    panel.set("variable", "posts")
    panel.set("variable", "blank")
    assert "no columns" in panel.text and "posts · 3 rows" in panel.text
    assert panel.control("variable").value == "posts"


@pytest.fixture
def book(df, in_tmp):
    with pd.ExcelWriter(in_tmp / "book.xlsx") as book:
        df.to_excel(book, sheet_name="一月", index=False, startrow=1)
        df.to_excel(book, sheet_name="二月", index=False)
        pd.DataFrame().to_excel(book, sheet_name="空")
    return "book.xlsx"


def test_after_a_failed_load_the_sheet_picker_names_the_data_in_use(open_lab, book):
    panel = open_lab(book)
    panel.set("sheet", "空")
    assert "Choose with “sheet” from" in panel.text
    panel.click("reading options")  # which the error opened
    assert panel.control("sheet").value == "一月"
    panel.set("path", "absent.xlsx")
    assert "sheet" not in panel, "those are another file's sheets"
    panel.set("path", book)
    assert panel.control("sheet").value == "一月"


def test_a_header_belongs_to_its_sheet(open_lab, book):
    panel = open_lab(book)
    panel.click("reading options")
    panel.set("header", "line 2")
    panel.set("sheet", "二月")
    assert panel.control("header").value == "detect"
    assert in_use(panel) == ("text", 3)


def test_a_reading_option_settles_a_file_that_did_not_load(open_lab, in_tmp):
    (in_tmp / "a.txt").write_text(
        "今日はとても良い天気ですね。明日も晴れるでしょうか。", encoding="cp932"
    )
    panel = open_lab()
    panel.click("File")
    panel.set("path", "a.txt")
    assert "model-written sample" in panel.text and "such as “encoding: cp932”" in panel.text
    panel.set("encoding", "cp932")
    assert "a.txt · plain text · CP932 · 1 row" in panel.text
    panel.set("encoding", "utf-8")
    assert "not valid UTF-8" in panel.text
    assert panel.control("encoding").value == "cp932"


def test_a_file_with_only_a_header_gets_a_warning_and_no_tick(open_lab, in_tmp):
    (in_tmp / "empty.csv").write_text("id,text\n")
    text = open_lab("empty.csv").text
    assert "△ the table has column names and no rows" in text and "✓" not in text


def test_a_guess_is_told_until_its_option_is_set(open_lab, in_tmp):
    (in_tmp / "a.txt").write_text("貓可愛嗎\t超級可愛\n天氣如何\t非常炎熱\n", encoding="utf-8-sig")
    panel = open_lab("a.txt")
    assert "may be data. “header: none”" in panel.text and "is a guess" in panel.text
    panel.click("reading options")
    panel.set("header", "none")
    panel.set("column", "column_2")
    assert "sl-note-warn" not in panel.html and "2 rows" in panel.text


def test_nested_text_is_a_column_to_pick_and_its_code_runs(open_lab, in_tmp):
    article = {"title": "茶", "posts": [{"text": "今天天氣很好"}, {"text": "謝謝你"}]}
    (in_tmp / "a.json").write_text(json.dumps([article]))
    panel = open_lab("a.json")
    assert "Which column is the text?" in panel.text and "'posts.text'" in panel.text
    panel.set("column", "posts.text")
    panel.click("Run", "Code")
    exec(panel.code, variables := {})
    assert (
        variables["run"].words[0]
        == panel.lab.result.words[0]
        == [*["今天", "天氣", "很", "好", "謝謝", "你"]]
    )
    assert "monpa only" not in panel


def test_a_polars_table_and_a_column_named_na_open_run_and_export(open_lab):
    odd = pd.DataFrame([["1", "謝謝你"]], columns=pd.Index([pd.NA, "text"], dtype=object))
    for df in (polars.DataFrame({"text": ["謝謝你"]}), odd):
        panel = open_lab(df)
        panel.click("Run", "Code", "monpa only")
        exec(panel.code, variables := {"df": df})
        assert variables["words"] == [["謝謝", "你"]]
        assert "Saved" in panel.click("Result", "Export words", "Export the shown run")


def test_the_dictionarys_options_settle_its_warnings_and_reach_the_code(open_lab, df, in_tmp):
    (in_tmp / "w.txt").write_text("珍珠 900\n珍珠奶茶 5\n受邀、客服\n", encoding="utf-8-sig")
    panel = open_lab(df)
    panel.click("more")
    panel.set("user dictionary", "w.txt")
    assert "Line 3 of w.txt" in panel.text
    panel.set("skip bad lines", True)
    assert "1 line left out" in panel.text and "can never match" in panel.text
    panel.set("longest first", True)
    assert "can never match" not in panel.text
    panel.click("fast", "Run", "Code")
    with pytest.warns(seglab.SeglabWarning):
        exec(panel.code, variables := {"df": df})
    assert variables["run"].words.iloc[2] == panel.lab.result.words.iloc[2] == ["珍珠奶茶"]


def test_a_chat_log_with_only_nested_text_goes_through_every_page(open_lab, in_tmp):
    (in_tmp / "a.jsonl").write_text(
        json.dumps({"id": 1, "messages": [{"content": "今天天氣很好"}]})
    )
    panel = open_lab("a.jsonl")
    assert panel["column"].value == "messages.content"
    assert "is a guess" not in panel.click("keep this column")
    panel.click("fast", "Run", "Result", "Export words", "Segment all 1 row to a file")
    assert list(panel.lab.result) == ["id", "messages", "words"]
    assert list(seglab.load("seglab-files/a-words.xlsx")) == ["id", "messages", "words"]
    panel.click("Vocabulary", "Data above")
    panel.set("hold out", "50%")
    assert "4 words + 4 special tokens" in panel.text


def test_enter_on_an_unchanged_path_reads_the_edited_file(open_lab, in_tmp):
    (in_tmp / "a.txt").write_text("早安\n", encoding="utf-8")
    (in_tmp / "w.txt").write_text("早安\n", encoding="utf-8-sig")
    panel = open_lab("a.txt", userdict="w.txt")
    (in_tmp / "a.txt").write_text("早安\n晚安\n", encoding="utf-8")
    panel.enter("path")
    assert "2 rows" in panel.text
    (in_tmp / "w.txt").write_text("New York\n", encoding="utf-8-sig")
    panel.click("more")
    panel.enter("user dictionary")
    assert "Line 1 of w.txt" in panel.text and "use “skip bad lines”." in panel.text


@pytest.mark.parametrize("name", ["book.xlsx", "book (1).xlsx"])
def test_a_corrected_upload_keeps_the_sheet_the_column_and_the_rows(open_lab, posts, name):
    def upload(name, table):
        with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as book:
            posts.to_excel(book, sheet_name="一月", index=False)
            table.to_excel(book, sheet_name="二月", index=False)
        panel.set("path", str(notebook.keep_upload(name, buffer.getvalue())))

    panel = open_lab()
    panel.click("File")
    upload("book.xlsx", posts.head(20))
    for label, value in {"sheet": "二月", "column": "title", "rows": 7}.items():
        panel.set(label, value)
    upload(name, posts.head(21).assign(note="新"))
    assert in_use(panel) == ("title", 7) and "the first 7 of 21 rows" in panel.text


def test_a_remedy_that_names_a_json_key_can_be_followed(open_lab, in_tmp):
    (in_tmp / "a.json").write_text(json.dumps({k: [{"text": k}] * 2 for k in ("早安", "晚安")}))
    panel = open_lab()
    panel.click("File")
    panel.set("path", "a.json")
    assert "Pick one with “sheet”." in panel.text
    panel.set("sheet", "晚安")
    assert "晚安" in panel.click("preview") and 'role="alert"' not in panel.html
