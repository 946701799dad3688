"""One text and one dictionary give the same words, wherever they are used."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from headless import HeadlessPanel

import seglab
from seglab import dropin, tokens
from seglab.cli import main
from seglab.vocab import Field

TEXT = "颱風造成大量損失"
DF = pd.DataFrame({"text": [TEXT]})
WORDS = {"forced": ["颱風", "造", "成大", "量", "損失"], "gentle": ["颱風", "造成", "大量", "損失"]}
each_mode = pytest.mark.parametrize(("match", "words"), WORDS.items())


@pytest.fixture(autouse=True)
def files(in_tmp):
    Path("d.txt").write_text("成大 100 Nc\n", encoding="utf-8")
    Path("in.txt").write_text(TEXT, encoding="utf-8")
    Path("gold.txt").write_text(" ".join(WORDS["gentle"]), encoding="utf-8")


@pytest.fixture
def panel():
    lab = seglab.Lab(DF, device="cpu", userdict="d.txt")
    yield HeadlessPanel(lab)
    lab.close()


def exported(panel, button):
    panel.set("format", "JSON Lines")
    panel.click(button)
    [path] = Path("seglab-files").glob("*.jsonl")
    row = json.loads(path.read_text("utf-8"))
    path.unlink()
    return row


@each_mode
def test_every_function(match, words):
    options = {"userdict": "d.txt", "match": match, "device": "cpu"}
    segmenter, bpe = seglab.Segmenter(**options), tokens.load()
    assert segmenter.cut(TEXT) == [word for word, _ in segmenter.pseg(TEXT)] == words
    assert Field(tokenize=segmenter).preprocess(TEXT) == words
    for pos in False, True:
        assert seglab.segment(DF, pos=pos, **options).words[0] == words
        assert seglab.counts(DF, pos=pos, **options).word.tolist() == words
    assert [TEXT[slice(*span)] for span in tokens.align(bpe, TEXT, **options).words] == words
    trained = tokens.train([TEXT], on_words=True, **options)
    assert tokens.coverage(trained, [TEXT], **options).whole_word_share == 1
    scores = seglab.score([words], "monpa", **options)
    assert scores.f1.tolist() == [1] and f"dictionary d.txt, {match}" in repr(scores.round(2))


def test_monpas_own_interfaces_are_forced(monkeypatch):
    monkeypatch.setitem(dropin._settings, "userdict", None)
    dropin.load_userdict("d.txt")
    assert dropin.cut(TEXT) == dropin.utils.cut_mp([TEXT])[0] == WORDS["forced"]
    with pytest.warns(seglab.SeglabWarning, match="ignores the dictionary"):
        runs = seglab.compare(DF, strategies=["cut", "fast", "chunked"], userdict="d.txt")
    assert [run.words[0] for run in runs] == [WORDS["forced"], WORDS["forced"], WORDS["gentle"]]


@each_mode
def test_every_command(match, words, capsys):
    def printed(*command):
        assert main([*command, "--userdict", "d.txt", "--match", match]) == 0
        return capsys.readouterr().out

    assert printed("cut", "in.txt").split() == words
    assert printed("cut", "in.txt", "--counts").split()[2::2] == words
    assert " ".join(words) in printed("tokens", "align", TEXT)
    score = "score", "gold.txt", "--segmenter", "monpa"
    found = json.loads(printed(*score, "--json"))["monpa"]
    assert (found["f1"] == 1) == (match == "gentle")
    assert (found["gold"], found["userdict"], found["match"]) == ("gold.txt", "d.txt", match)
    label = f"the gold words in gold.txt · dictionary d.txt, {match}"
    assert label in printed(*score, "--plot", "a.svg") and label in Path("a.svg").read_text("utf-8")


@each_mode
def test_every_page(panel, match, words):
    panel.click("fast", "Run", "Words", "Dictionary", match)
    panel.set("type here", TEXT)
    assert re.search(" [A-Za-z]+ ".join(words), panel.text)  # each with its tag
    panel.click("Tokenizer", "Beside monpa")
    panel.set("type here", TEXT)
    assert [word for word in panel.text.split() if word in TEXT] == words  # between their tokens
    panel.click("Vocabulary")
    if match == "gentle":  # so the run's words are not taken
        panel.click("Build vocabulary")
    assert " ".join(words) in panel.text
    panel.click("Batching", "Result", "Export words")
    assert f"dictionary d.txt, {match}" in panel.text
    for panel["parts of speech"].value in False, True:
        assert exported(panel, "Segment all 1 row to a file")["words"] == words
        assert exported(panel, "Export the shown run")["words"] == WORDS["forced"]


def test_a_run_that_ignores_it_says_so_first_and_keeps_its_words(panel):
    assert "which ignores the dictionary" in panel.text
    assert "ignores the dictionary" not in panel.click("fast")
    panel.click("chunked", "Run", "Result", "Export words")
    assert "its strategy ignored the dictionary d.txt" in panel.text
    for label in "parts of speech", "clean":
        panel.set(label, True)
        row = exported(panel, "Export the shown run")
        assert row["words"] == WORDS["gentle"] and row["pos"][0] == "Na"
