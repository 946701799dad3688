import os

import pandas as pd
import pytest

import seglab
from seglab.words.gold import read_gold


def test_rows_are_lines_and_the_text_writers_escapes_are_undone(in_tmp):
    (in_tmp / "gold.txt").write_text("今天 很 好\n\n\nNew␣York a\\\\b \\␣\n", encoding="utf-8-sig")
    gold = read_gold("gold.txt")
    assert (gold.rows, gold.words[1]) == ([1, 4], ["New York", "a\\b", "␣"])


def test_a_line_that_only_starts_like_a_list_is_words():
    assert read_gold(["['a', {[]}]"]).words == [["['a',", "{[]}]"]]


@pytest.mark.parametrize(
    "cell", [' ["今天", "好"] ', '["今天",\u00a0"好"]\u00a0', '["今天",\n"好"]']
)
def test_a_list_in_a_cell_is_read_whatever_its_spaces(cell):
    assert read_gold(pd.DataFrame({"words": [cell]})).words == [["今天", "好"]]


def test_options_of_the_wrong_kind_are_explained():
    with pytest.raises(seglab.SeglabError, match="gentle, forced"):
        seglab.load_dictionary(["天氣"], match="froced")
    with pytest.raises(seglab.SeglabError, match="stop_words"):
        seglab.segment(pd.DataFrame({"text": ["好"]}), stop_words=5)


SENTENCES = [["我們", "明天", "去", "圖書館", "。"], ["這", "家", "餐廳", "很", "好吃", "。"]]


def lines(word, between=" ", after="\n"):
    return "".join(between.join(map(word, each)) + after for each in SENTENCES)


@pytest.mark.parametrize(
    "text",
    [
        lines(lambda word: "\n".join(f"{each}\tB" for each in word), "\n", "\n\n"),
        lines("{} Na".format, "\n", "\n\n"),
        lines("{}\t名詞".format, "\n", "\n\n"),
        lines("1\t{0}\t{0}\tNOUN\tNN\t0\troot".format, "\n", "\n\n"),
        lines("{} Na".format),
        lines("{}/Na".format),
        lines("Na {}".format),
        lines("{} n".format),
        lines("{} NOUN".format),
        lines("".join, "", "\tBEBESBMES\n") * 2,
        "今天 Nd 天氣 Na",
        *(lines(str, each) for each in (" / ", " | ", " ／ ", "/", "/ ")),
        *(lines(form.format) for form in ("{}／Na", "{}（Na）", "{}#NN", "{}/名詞", "{} 0 2")),
        lines(str, after="\tNh VK VC Na T\n"),
        lines(" ".join) * 2,
    ],
)
def test_tags_and_separators_are_never_scored_as_words(in_tmp, text):
    (in_tmp / "gold.txt").write_text(text, encoding="utf-8")
    with pytest.raises(seglab.SeglabError, match=r"carry tags|not split"):
        read_gold("gold.txt")


@pytest.mark.parametrize("saved", [list, repr])
def test_pairs_of_a_word_and_its_tag_are_refused(saved):
    with pytest.raises(seglab.SeglabError, match="carry tags"):
        read_gold([saved([(word, "Na") for word in each]) for each in SENTENCES])


def test_latin_words_and_numbers_are_not_taken_for_tags():
    gold = ["我 愛 iPhone", "他 在 2024 年 買 了 3 台 Mac", "好 ， 好 ， 好 。"]
    gold += ["今天 3 點 30 分", "謝謝 !", "Samsung S24 手機", "IBM 推出 A 和 B 兩 款", "A/B 測試"]
    gold += ["選 A 或 B", "A 比 B 好", "他 在 IBM", "A 說 B 去 IBM 了", "維他命 B 和 E"]
    assert read_gold(gold).words == [line.split() for line in gold]
    assert all(read_gold([line]).words == [line.split()] for line in gold)


@pytest.mark.parametrize(
    "gold",
    [
        ["IBM 和 HP", "A 或 B"],
        ["IBM 和 HP", "A 或 B", "A 比 B", "C 跟 B"],
        [f"維生素 {letter}" for letter in "ABCDC"],
        [f"{letter} 方案" for letter in "ABCD"],
        ["買 IBM", "賣 HP", "選 A", "維生素 C"],
    ],
)
def test_short_lines_with_latin_names_are_not_tagged(gold):
    assert read_gold(gold).words == [line.split() for line in gold]


@pytest.mark.parametrize("name", ["a.conll", "a.txt"])
def test_conllu_is_known_by_its_content(in_tmp, name):
    rest = "\t_\tNOUN\tNN\t_\t0\troot\t_\tSpaceAfter=No\n"
    text = "".join(
        f"# sent_id = {at}\n" + "".join(f"{n}\t{w}{rest}" for n, w in enumerate(words, 1)) + "\n"
        for at, words in enumerate(SENTENCES)
    )
    (in_tmp / name).write_text(text, encoding="utf-8")
    assert read_gold(name).words == SENTENCES


def test_gold_words_can_come_through_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, lines(str).encode())
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        assert read_gold(pipe).words == SENTENCES
