import re
import sys
from pathlib import Path

import pandas as pd
import pytest

import seglab

DF = pd.DataFrame(
    {
        "text": ["他在成大讀書。", "颱風造成大量損失。", "小明白天在家。"],
        "gold": ["他 在 成大 讀書 。", "颱風 造成 大量 損失 。", "小明 白天 在 家 。"],
    },
    index=["a", "b", "c"],
)


@pytest.fixture
def panel(open_lab):
    return open_lab(DF, "text", page="words", segmenters={"by character": list})


def test_a_sentence_has_its_tags_explained_and_its_doubts_marked(panel):
    panel.set("ambiguous", "下雨天留客天留我不留")
    assert "下雨<u></u>天" in panel.html and 'title="Nh: pronoun (他們)"' in panel.html
    panel.set("type here", "今天天氣很好")
    assert "<u>" not in panel.html and "Dfa adverb of degree, before the verb" in panel.text
    panel.click("One from the data", "中文")
    assert panel["請輸入"].value == DF.text["a"] and "Nh 代名詞" in panel.text


@pytest.mark.parametrize("tab", ["Tags", "Side by side"])
@pytest.mark.parametrize("text", ["", " ", "<img src=x> $a$ 😡\u200b", "a\ud800"])
def test_any_sentence_stays_text(panel, tab, text):
    panel.click(tab)
    panel.set("type here", text)
    assert "<img" not in panel.html and 'role="alert"' not in panel.html


def test_side_by_side_on_the_data(panel):
    panel.click("Side by side", "Compare on the data")
    assert all(name in panel.text for name in ("monpa 100.0%", "jieba", "by character"))
    assert "1 颱風 造成大量損失。 颱 風 造成大量損失。 b" in panel.text
    panel.set("rows", 2)
    assert "agreement (F1)" in panel.text and "Outdated. Made from df" in panel.text


def test_a_missing_peer_says_how_to_install_it(panel, monkeypatch):
    monkeypatch.setitem(sys.modules, "jieba", None)
    panel.click("Side by side")
    assert "%pip install jieba" in panel.text


def test_a_function_that_changes_the_text_is_named(open_lab):
    panel = open_lab(DF, "text", page="words", segmenters={"first": lambda text: [text[:1]]})
    panel.click("Side by side", "Compare on the data")
    assert "'first' changed the sentence in row a" in panel.text


def test_scoring_a_column_and_a_file(panel):
    panel.click("Score", "Score them")
    assert "Give a file of gold words" in panel.text
    panel.set("or this data's column", "gold")
    panel.click("Score them")
    assert f"{seglab.score(DF, 'monpa').f1['monpa']:.1%}" in panel.text
    assert "小明 白天 在家。 小 明白 天 在家。 3" in panel.text
    Path("gold.txt").write_text("今天 天氣 很 好\n", encoding="utf-8")
    panel.set("gold words", "gold.txt")
    assert "Outdated. Made from df · column gold" in panel.text
    panel.click("Score them", "Charts as SVG")
    assert "monpa 100.0% 100.0% 100.0%" in panel.text and Path("seglab-files/scores.svg").exists()


def test_an_entry_is_tried_then_added_and_reaches_the_other_pages(panel):
    panel.click("Dictionary")
    panel.set("word", "成大")
    panel.click("Find it")
    assert "is in 2 sentences. As an entry, it would change" in panel.text
    assert "be passed over in 1" in panel.text and "passed over 颱風 造成 大量 損失" in panel.text
    assert 'sl-marked">造成<' in panel.html and 'sl-marked">大量<' in panel.html
    panel.click("forced")
    assert "with it 颱風 造 成大 量 損失" in panel.text and "passed over" not in panel.text
    panel.click("gentle")
    panel.set("tag", "ORG")
    panel.click("Add it", "Save the dictionary")
    assert Path("seglab-files/userdict.txt").read_text("utf-8") == "成大 100 ORG\n"
    panel.click("Batching", "fast", "Run", "Code", "every row")
    assert "成大" in panel.lab.result.words["b"] and panel.lab.runs[0].check.passed
    assert "dictionary.txt" in panel.code
    panel.click("Result", "Same as cut does not mean right. Are these words right? →", "Remove it")
    assert "No dictionary is in use" in panel.text


def test_the_users_own_dictionary_is_copied_and_never_changed(open_lab):
    Path("mine.txt").write_text("颱風 7 Na\n", encoding="utf-8")
    panel = open_lab(DF, "text", page="words", userdict="mine.txt")
    panel.click("Dictionary")
    for word in ("小明", "白天"):
        panel.set("word", word)
        panel.click("Add it")
    assert Path("mine.txt").read_text("utf-8") == "颱風 7 Na\n"
    [own] = Path("seglab-files").iterdir()
    assert own.read_text("utf-8") == "白天 7 NER\n小明 7 NER\n颱風 7 Na\n"


def test_a_suggestion_can_be_tried(open_lab):
    panel = open_lab(page="words", rows=20)
    panel.click("Dictionary", "Suggest entries")
    assert "中世紀 中 世紀 ×1 中世紀 ×1" in panel.text
    panel.set("try", "中世紀")
    assert "“中世紀” is in 2 sentences" in panel.text and panel["word"].value == "中世紀"


def test_the_panel_names_the_licence_once(panel):
    assert panel.text.count("non-commercial") == 1


def add(panel, *words):
    for word in words:
        panel.set("word", word)
        panel.click("Add it")


def test_a_dictionary_of_two_words_is_read_back(open_lab, df):
    panel = open_lab(df, page="words")
    panel.click("Dictionary")
    add(panel, "樂團", "奶香")  # bytes that also pass for Japanese
    assert "2 entries" in panel.text and 'role="alert"' not in panel.html


def test_an_edit_keeps_frequencies_that_longest_first_ignores(open_lab, df, in_tmp):
    (in_tmp / "mine.txt").write_text("台北 500 Nc\n高雄市 7 Nc\n", encoding="utf-8-sig")
    panel = open_lab(df, userdict="mine.txt")
    panel.click("more")
    panel.set("longest first", True)
    panel.click("Words", "Dictionary")
    add(panel, "天氣")
    saved = (in_tmp / "seglab-files" / "dictionary.txt").read_text(encoding="utf-8")
    assert saved.splitlines()[1:] == ["台北 500 Nc", "高雄市 7 Nc"]


def entries():
    return Path("seglab-files/dictionary.txt").read_text("utf-8")


def test_a_typed_line_is_parsed_and_its_tag_can_be_changed(panel):
    panel.click("Dictionary")
    add(panel, "受邀、客服")
    assert "looks like several words" in panel.text and not Path("seglab-files").exists()
    add(panel, "肥宅 100 Na")
    add(panel, "iPhone 15")
    assert entries() == "iPhone 15 100 NER\n肥宅 100 Na\n" and "肥宅 Na" in panel.text
    panel.set("word", "肥宅")
    assert panel["tag"].value == "Na" and "Remove it" in panel
    panel.set("tag", "VH")
    panel.click("Change its tag")
    add(panel, '"小米 14"')
    assert entries() == "小米 14 100 NER\niPhone 15 100 NER\n肥宅 100 VH\n"


def test_a_dictionary_is_opened_here_and_offered_after_a_restart(panel, open_lab):
    Path("mine.txt").write_text("颱風 7 Na\n", encoding="utf-8")
    panel.click("Dictionary")
    panel.set("user dictionary", "mine.txt")
    add(panel, "成大")
    again = open_lab(DF, "text", page="words")
    again.click("Dictionary")
    again.set("earlier", "dictionary.txt")
    assert "dictionary.txt · 2 entries" in again.text and "earlier" not in again
    add(again, "小明")
    assert entries() == "小明 7 NER\n成大 7 NER\n颱風 7 Na\n"
    assert len([*Path("seglab-files").iterdir()]) == 1


def test_an_entry_that_matches_nothing_says_why(open_lab):
    df = pd.DataFrame({"text": ["在臺北用iPhone", "成功大學城很大", "最後一列"]})
    panel = open_lab(df, page="words", rows=2)
    panel.click("Dictionary")
    for word, why in {
        "iphone": "The data spells it iPhone.",
        "台北": "The data spells it 臺北.",
        "最後": "It is in 1 row that is not in use.",
        "大學城": "Its entry changes",
        "成功大學": "Its entry changes",
    }.items():
        add(panel, word)
        assert why in panel.text and "that entry wins" not in panel.text
    panel.set("word", "大學城")
    assert "overlaps the entry 成功大學" in panel.click("Find it")


def test_code_suggests_what_the_page_does():
    found = seglab.suggest(seglab.sample().head(20)).set_index("word")
    assert found.loc["中世紀"].tolist() == [2, {"中/世紀": 1, "中世紀": 1}]
    assert seglab.suggest(DF, "text").columns.tolist() == ["word", "count", "splits"]


def test_an_uploaded_dictionary_is_offered_but_never_rewritten(panel):
    Path("seglab-files").mkdir()
    (upload := Path("seglab-files/dictionary.txt")).write_text("肥宅\n", encoding="utf-8")
    panel.click("Dictionary")
    panel.set("earlier", upload.name)
    add(panel, "成大")
    assert entries() == "肥宅\n" and "dictionary-2.txt · 2 entries" in panel.text


@pytest.fixture
def panel_with_file(open_lab):
    Path("mine.txt").write_text("颱風 7 Na\n", encoding="utf-8")
    panel = open_lab(DF, "text", page="words", userdict="mine.txt")
    panel.click("Dictionary")
    return panel


def test_add_never_removes_a_word_that_the_file_has_just_gained(panel_with_file):
    panel = panel_with_file
    panel.set("word", "肥宅")
    Path("mine.txt").write_text("颱風 7 Na\n肥宅 5 Na\n", encoding="utf-8")
    assert "2 entries" in panel.click("Add it")


def test_results_from_before_and_after_an_edit_have_different_labels(panel):
    for word in "成大", "小明":
        panel.click("Dictionary")
        add(panel, word)
        panel.click("Side by side", "Compare on the data")
    kept = repr(panel.lab.report(all_pages=True))
    assert "gentle · 1 entry" in kept and "gentle · 2 entries" in kept


def test_the_tag_shown_follows_an_edit_of_the_file(panel_with_file):
    panel = panel_with_file
    panel.set("word", "颱風")
    Path("mine.txt").write_text("颱風 7 NER\n", encoding="utf-8")
    panel.click("Find it")
    assert panel["tag"].value == "NER" and "Remove it" in panel


def test_two_dictionaries_of_one_name_and_size_have_different_labels(panel):
    for word in "成大", "小明":
        panel.click("Dictionary")
        add(panel, word)
        panel.click("Side by side", "Compare on the data", "Dictionary", "Remove it")
    labels = re.findall("Made from.*", repr(panel.lab.report(all_pages=True)))
    assert len(set(labels)) == 2 and all("dictionary.txt, gentle · 1 entry" in e for e in labels)


def test_suggestions_are_outdated_by_another_dictionary(open_lab):
    Path("mine.txt").write_text("中世紀 7 Nd\n", encoding="utf-8")
    panel = open_lab(page="words", rows=20)
    panel.click("Dictionary", "Suggest entries")
    assert "no dictionary" in panel.text and "Outdated" not in panel.text
    panel.set("user dictionary", "mine.txt")
    assert "Outdated" in panel.text
    assert "Outdated" not in panel.click("Suggest entries")
    assert "Outdated" in panel.click("forced")


def test_a_new_panels_first_word_goes_into_the_earlier_file(panel, open_lab):
    panel.click("Dictionary")
    add(panel, "成大")
    again = open_lab(DF, "text", page="words")
    again.click("Dictionary")
    add(again, "小明")
    assert "made here earlier" in again.text and "dictionary.txt · 2 entries" in again.text
    assert entries() == "小明 100 NER\n成大 100 NER\n"
    assert len([*Path("seglab-files").iterdir()]) == 1


def test_a_copy_of_the_users_file_hides_no_earlier_dictionary(panel, panel_with_file):
    panel.click("Dictionary")
    add(panel, "成大")
    add(panel_with_file, "小明")
    assert "dictionary-2.txt · 2 entries" in panel_with_file.text
    panel_with_file.set("earlier", "dictionary.txt")
    assert "dictionary.txt · 1 entry 成大" in panel_with_file.text
    assert "dictionary-2.txt" in panel_with_file["earlier"].options


def test_a_typed_frequency_is_saved_and_can_be_changed(panel):
    panel.click("Dictionary")
    add(panel, "成大", "肥宅 500 Na")
    assert entries() == "肥宅 500 Na\n成大 100 NER\n"
    panel.set("word", "肥宅 20 Na")
    panel.click("Change its frequency")
    assert entries() == "成大 100 NER\n肥宅 20 Na\n" and "Remove it" in panel


def test_the_sentence_above_counts_among_those_that_an_entry_changes(open_lab):
    panel = open_lab(DF.head(1), "text", page="words")
    panel.click("Dictionary")
    add(panel, "白天")
    assert (
        "in the sentence above, and in 0 sentences of the data. Its entry changes 1" in panel.text
    )
    assert "above without 小 明白 天" in panel.text
    panel.set("type here", "今天天氣很好")
    assert "“白天” is in 0 sentences. Its entry changes 0" in panel.text


def test_only_forced_warns_of_an_entry_that_a_shorter_one_hides(open_lab):
    Path("mine.txt").write_text("大學 900\n大學城 1\n", encoding="utf-8")
    panel = open_lab(DF, "text", page="words", userdict="mine.txt")
    assert "can never match" not in panel.click("Dictionary")
    assert "can never match" in panel.click("forced")
