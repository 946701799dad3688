"""The Vocabulary page's handlers, with no display."""

import re
from pathlib import Path

import pandas as pd
import pytest

import seglab
from seglab.vocab import Dataset, Field, Vocab

TEXTS = ["我喜歡喝茶。", "你喜歡喝咖啡嗎？", None, "今天天氣很好。", "謝謝你！", "火車來了。"]


@pytest.fixture
def page(open_lab):
    return open_lab(pd.DataFrame({"text": TEXTS}), page="vocabulary")


def use_files(page, path):
    page["Parallel files"].click()
    page["source file"].value = f'"{path}.zh"'
    assert "Outdated" in page.text, "those are the sample's words"
    page["target file"].value = f"{path}.en"


def test_one_click_segments_and_new_data_outdates_the_result(page):
    assert "Last run" not in page
    page["Build vocabulary"].click()
    assert "text, segmented by monpa · counts are of all 5 rows" in page.text
    page["rows"].value = 1
    assert "Outdated. Made from df · column text · 6 rows" in page.text and "all 5" in page.text
    page["Build vocabulary"].click()
    assert "all 1 row" in page.text and "Outdated" not in page.text
    assert repr(page.lab.report(all_pages=True)).count("A vocabulary of") == 2
    assert "unknown in held-out rows" not in page.text


def test_a_run_shows_at_once_without_its_copies(page):
    page["Batching"].click()
    page.click("more")
    page.set("data", "×2")
    page["Run"].click()
    page["Vocabulary"].click()
    assert len(page.lab.runs[0].rows) == 12
    assert (
        "The words of run 1 · df · column text · no dictionary · counts are of all 5 rows"
        in page.text
    )


def test_controls_follow_each_other_and_files_are_saved(page, pair):
    use_files(page, pair("甲 甲 甲 乙 乙 丙\n" * 10, "a b\n" * 10))
    page.set("hold out", "20%")
    page["look up"].value = "丙"
    assert "丙 → ID 6, seen 8 times" in page.text
    page["max_size"].value = 2
    assert "丙 → ID 0 (<unk>)" in page.text
    page["min_freq"].value = 17
    assert "1 word + 4 special tokens" in page.text

    page["show batch"].value = 2
    page["batch size"].value = 50
    assert "int64 [8, 6]" in page.text
    page["sos and eos"].value = True
    page["fix_length (0: none)"].value = 1
    assert "Use 2 or more" in page.text
    page["fix_length (0: none)"].value = 3
    assert "<sos> 甲 <eos>" in page.text

    page["Save vocabulary"].click()
    assert Vocab.load("seglab-files/vocabulary.json").itos[4:] == ["甲"]
    page["Charts as SVG"].click()
    assert len(list(Path("seglab-files").glob("*.svg"))) == 5

    page["show target"].click()
    assert "train.en, split at spaces" in page.text
    page["中文"].click()
    assert "詞彙表大小" in page.text


def test_unequal_files_are_explained_and_can_be_mended(page, pair):
    use_files(page, pair("一\n二\n", "one\n"))
    assert "train.zh has 2 lines and train.en has 1 line" in page.text
    pair("一\n二\n", "one\ntwo\n")
    page["Build vocabulary"].click()
    assert "all 2 rows" in page.text
    page["target file"].value = ""
    page["Build vocabulary"].click()
    assert "Only one file is given" in page.text


def test_an_edited_parallel_file_is_read_again(page, pair):
    use_files(page, pair("甲 乙\n" * 5, "a b\n" * 5))
    assert "all 5 rows" in page.text
    pair("甲 乙\n" * 10, "a b\n" * 10)
    page.click("Parallel files")
    assert "all 10 rows" in page.text

    pair("甲 乙\n" * 20, "a b\n" * 20)
    page.set("min_freq", 3)
    assert "Outdated" in page.text and "all 10 rows" in page.text
    page.click("Build vocabulary")
    assert "all 20 rows" in page.text


def test_max_size_holds_on_both_sides_and_all_words_means_all(page, pair):
    use_files(page, pair("甲 乙 丙\n" * 5, "a b c d e\n" * 5))
    page.set("max_size", 2)
    page.click("show target")
    assert page["max_size"].value == 2
    assert "2 words + 4 special tokens" in page.text

    page.set("max_size", 4)
    page.click("show source", "show target")
    assert page["max_size"].value == 4
    page.click("show source")
    page.set("max_size", 1)
    page.set("max_size", 3)
    page.click("show target")
    assert "5 words + 4 special tokens" in page.text


def test_a_small_files_counts_are_the_users_own_until_rows_are_held_out(open_lab):
    texts = ["我喜歡貓", "我喜歡狗", "你喜歡貓", "他喜歡喝茶", "我喜歡喝咖啡"]
    page = open_lab(pd.DataFrame({"text": texts}), page="vocabulary")
    page.click("Build vocabulary")
    assert (page["hold out"].value, page["min_freq"].value) == ("none", 1)
    page.set("look up", "狗")
    assert re.search(r"狗 → ID \d+, seen 1 time ", page.text) and "100.0%" in page.text
    page.set("hold out", "20%")
    page.click("held-out rows")
    assert "seen 0 times in the training rows, and 1 in those held out" in page.text
    assert "counts are of the training rows" in page.text and "1 row 我 喜歡 狗" in page.text


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("中央 研究院 在 臺北 市", {"中央", "研究院", "在", "臺北", "市"}),
        ("I like green tea", {"I", "like", "green", "tea"}),
        (["中央", "研究院", "New York"], {"中央", "研究院", "New York"}),
    ],
)
def test_the_users_own_words_are_kept_even_after_a_run(open_lab, cell, words):
    page = open_lab(pd.DataFrame({"text": [cell]}))
    page.click("fast", "Run", "Vocabulary", "Save vocabulary")
    assert set(Vocab.load("seglab-files/vocabulary.json").itos[4:]) == words
    assert "a guess" in page.text
    page.click("by monpa")
    assert "segmented by monpa" in page.text and "a guess" not in page.text


def test_each_parallel_file_can_be_split_the_other_way(page, pair):
    use_files(page, pair("中央研究院 國立臺灣大學\n", "Academia Sinica\n"))
    assert "train.zh, segmented by monpa" in page.text
    page.click("at spaces")
    assert "train.zh, split at spaces" in page.text and "2 words + 4" in page.text
    page.click("show target")
    assert "a guess" in page.text


def test_the_first_rows_are_owned_up_to_and_all_rows_give_the_lessons_figures(open_lab):
    df = seglab.sample("reviews")
    page = open_lab(df, page="vocabulary")
    assert "only the first 30 of 100 rows" in page.click("Build vocabulary")

    page = open_lab(df, page="vocabulary", rows=100)
    assert "only the first" not in page.click("Build vocabulary", "Save vocabulary")
    field = Field(tokenize="monpa", init_token="<sos>", eos_token="<eos>")
    field.build_vocab(Dataset.from_dataframe(df, {"text": field}).split(0.8)[0], min_freq=2)
    assert Vocab.load("seglab-files/vocabulary.json") == field.vocab


def test_an_edited_file_is_read_again_and_keeps_the_choice_of_spaces(open_lab):
    Path("a.txt").write_text("今天天氣很好\n", encoding="utf-8")
    page = open_lab("a.txt", page="vocabulary")
    assert "all 1 row" in page.click("at spaces")
    Path("a.txt").write_text("今天天氣很好\n好笑<br>再來\n", encoding="utf-8")
    page.click("bucketed")
    assert "a.txt has changed, so it was read again" in page.text and "has HTML" in page.text
    assert "split at spaces · counts are of all 2 rows" in page.text and "a guess" not in page.text
    Path("a.txt").write_text("")
    assert "earlier contents are still in use" in page.click("plain")
    assert "a guess" in page.click("Sample")


def test_a_report_names_the_limits_and_25_rows_can_be_counted_whole(open_lab):
    page = open_lab(pd.DataFrame({"text": ["tea or coffee"] * 25}), page="vocabulary")
    assert "min_freq=2 · 20% of the rows held out" in repr(page.lab.report(all_pages=True))
    page.set("hold out", "none")
    page.set("min_freq", 3)
    page.set("max_size, typed", 2)
    assert "counts are of all 25 rows" in page.text
    assert "min_freq=3 · max_size=2\n" in repr(page.lab.report(all_pages=True))
