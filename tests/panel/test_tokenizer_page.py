from dataclasses import replace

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
    assert "Outdated. Made from bpe-400 · ids_snapshot.json" in page.click("Train")
    assert "IDs differ" in page.click("Verify")
    assert "✕" in page.click("Speed", "History")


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
    page.click("Speed")
    page[f"{tokenizers.__version__} against"].value = "newest"
    assert "is not a version number" in page.click("Install and race")


def test_the_history_saves_its_charts(page, in_tmp):
    page.click("Speed", "Time it", "History", "Charts as SVG")
    saved = {path.stem for path in in_tmp.glob("seglab-files/*.svg")}
    assert saved == {"encode", "encode_batch", "decode_batch"}


def test_monpas_words_follow_the_labs_dictionary(open_lab, in_tmp):
    (in_tmp / "words.txt").write_text("今天天氣 100 NER\n", encoding="utf-8")
    df = pd.DataFrame({"text": ["今天天氣很好"]})
    page = open_lab(df, page="tokenizer", userdict="words.txt")
    page.click("One from the data", "Beside monpa")
    assert ">今天天氣<" in page.html

    page.set("on", "your data")
    page.set("monpa's words first", True)
    page.click("Train", "Measure over the data")
    assert page.html.count(">今天天氣<") == 2, "as a word, and as a token"
    assert "100.0%" in page.text, "each of the dictionary's words is one token"

    (in_tmp / "words.txt").write_text("天氣很好 100 NER\n", encoding="utf-8")
    page.click("Beside monpa")
    assert ">天氣很好<" in page.html
    assert "Outdated" in page.text, "that was over the old words"


def test_a_new_emoji_is_drawn_and_invisible_characters_are_named(page):
    page.set("type here", "🩷\u3000👩\u200d💻")
    assert "🩷 ⟨IDSP⟩ 👩 ⟨ZWJ⟩ 💻" in page.text and "\\u" not in page.text.lower()
    assert "⟨IDSP⟩ is the full-width space" in page.text


@pytest.mark.parametrize("field", ["open a snapshot", "name or path"])
def test_a_verdict_is_marked_outdated_under_a_later_error(page, field):
    assert "IDs identical" in page.click("Open", "Snapshot", "Save a snapshot", "Verify")
    page.set(field, "absent.json")
    if field == "name or path":
        page.click("Load")
    assert "absent.json" in page.text and "Outdated. Made from bpe-400" in page.text


def test_every_difference_is_listed_in_its_context(open_lab):
    texts = [f"{number} {'the tea ' * 9}is 好喝 today" for number in range(84)]
    before = tokens.snapshot(tokens.load(), texts)
    ids = {text: [*each[:-1], 0] for text, each in before.ids.items()}
    page = open_lab(page="tokenizer")
    page.click("Snapshot")
    page.set("open a snapshot", str(replace(before, ids=ids).save("ids.json")))
    assert page.text.count("is 好喝 today▸") == 84


def test_results_from_the_first_rows_say_so(page):
    warning = "only the first 2 of 4 rows"
    page.set("rows", 2)
    for clicks in (
        ("Beside monpa", "Measure over the data"),
        ("Speed", "Time it"),
        ("Snapshot", "Save a snapshot"),
    ):
        assert warning not in page.click(clicks[0])
        assert warning in page.click(clicks[1])
    page.set("on", "your data")
    assert warning in page.click("Four stages", "Train", "use all")


def test_a_report_has_the_stages_once_the_page_has_been_open(page):
    page.set("type here", "臺灣")
    page.click("Batching")
    assert "臺灣" in repr(page.lab.report(all_pages=True))


def test_edited_files_are_read_again_before_the_next_action(page, in_tmp, texts):
    path, other = tokens.load().save("mine.json"), tokens.train(texts)
    page.click("Open")
    page.set("name or path", "mine.json")
    assert "IDs identical" in page.click("Load", "Snapshot", "Save a snapshot", "Verify")
    tokens.snapshot(other, texts).save("seglab-files/ids_snapshot.json")
    assert "IDs differ" in page.click("Verify")
    other.save(path)
    shown = page.click("Verify")
    assert "IDs identical" in shown and "read again" in shown and "<b>mine.json_2</b>" in shown
    path.write_text("{")
    assert "earlier contents are still in use" in page.click("Verify")


def test_a_typed_vocabulary_size_is_the_one_that_is_used(page):
    page.set("vocabulary, typed", 30_000)
    assert page["vocabulary, typed"].value == 30_000 and "ran out of pairs" in page.click("Train")
    page.set("vocabulary, typed", 100)
    assert "258" in page.click("Train")


@pytest.mark.parametrize("path", ["absent.json", "broken.json"])
def test_a_snapshot_that_fails_to_open_leaves_the_held_one(page, in_tmp, path):
    (in_tmp / "broken.json").write_text("{")
    page.click("Snapshot", "Save a snapshot")
    page.enter("open a snapshot", path)
    assert 'role="alert"' in page.html and page["open a snapshot"].value == path
    assert "IDs identical" in page.click("Verify")
    assert "Made from bpe-400 · ids_snapshot.json" in page.text
