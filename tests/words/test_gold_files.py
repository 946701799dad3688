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
    with pytest.raises(seglab.SeglabError, match="forced, gentle"):
        seglab.load_dictionary(["天氣"], match="froced")
    with pytest.raises(seglab.SeglabError, match="stop_words"):
        seglab.segment(pd.DataFrame({"text": ["好"]}), stop_words=5)
