import pandas as pd
import pytest
import tokenizers

from seglab import tokens


@pytest.fixture
def page(open_lab, texts):
    return open_lab(pd.DataFrame({"text": texts}), page="tokenizer")


def test_a_snapshot_fails_after_training_another_tokenizer(page):
    assert "IDs identical on 4 texts" in page.click("Snapshot", "Save a snapshot", "Verify")
    page["on"].index = 1
    assert "IDs identical" not in page.click("Train")
    assert "IDs differ" in page.click("Verify")
    assert "✕" in page.click("History")


def test_each_tokenizer_adds_a_row_beside_monpa(page):
    page.click("Beside monpa", "Measure over the data")
    page["on"].index = 1
    page["monpa's words first"].value = True
    shown = page.click("Train", "Measure over the data")
    assert "<td>bpe-400</td>" in shown and "-words</td>" in shown


def test_a_saved_tokenizer_opens_by_its_path(page, in_tmp):
    page["vocabulary"].value = 300
    page.click("Train", "Save tokenizer.json", "Open")
    path = in_tmp / "seglab-files" / "tokenizer.json"
    assert tokens.load(path).vocab_size == 300
    page["name or path"].value = f'"{path}"'
    assert "<b>tokenizer.json</b> · 300 tokens" in page.click("Load")
    page["name or path"].value = " "
    assert "Type a Hugging Face name" in page.click("Load")


def test_the_sentence_comes_from_the_data_or_is_shortened(page, texts):
    page.click("One from the data")
    assert page["type here"].value == texts[0]
    page["type here"].value = "字" * 500
    assert "200 characters became 600 tokens" in page.click()


def test_a_version_that_is_not_one(page):
    page.click("Race versions")
    page[f"{tokenizers.__version__} against"].value = "newest"
    assert "is not a version number" in page.click("Install and race")


def test_the_history_saves_its_charts(page, in_tmp):
    page.click("Speed", "Time it", "History", "Charts as SVG")
    saved = {path.stem for path in in_tmp.glob("seglab-files/*.svg")}
    assert saved == {"encode", "encode_batch", "decode_batch"}


def test_monpas_words_follow_the_labs_dictionary(open_lab, in_tmp):
    (in_tmp / "words.txt").write_text("天天氣 100 NER\n", encoding="utf-8")
    df = pd.DataFrame({"text": ["今天天氣"]})
    page = open_lab(df, page="tokenizer", userdict="words.txt")
    page.click("One from the data", "Beside monpa")
    assert ">天天氣<" in page.html

    page.set("on", "your data")
    page.set("monpa's words first", True)
    page.click("Train", "Measure over the data")
    assert page.html.count(">天天氣<") == 2, "as a word, and as a token"
    assert "100.0%" in page.text, "each of the dictionary's words is one token"

    (in_tmp / "words.txt").write_text("今天天 100 NER\n", encoding="utf-8")
    page.click("Beside monpa")
    assert ">今天天<" in page.html
    assert "Tokens per character" not in page.text, "that was over the old words"
