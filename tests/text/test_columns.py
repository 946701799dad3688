import numpy as np
import pandas as pd
import pytest

from seglab import SeglabError
from seglab.text.cells import cells_of, texts_of
from seglab.text.columns import text_column
from seglab.text.guessing import Guess

REVIEW = "這家店的牛肉麵很好吃"


def test_the_chinese_column_beats_a_longer_latin_one():
    df = pd.DataFrame({"id": [1], "slug": ["beef-noodle-shop-near-the-station"], "評論": [REVIEW]})
    assert Guess.of([df]).position == 2
    assert text_column(df, None).name == "評論"


def test_whole_texts_beat_their_own_sentences():
    df = pd.DataFrame({"chunk": [[REVIEW]], "text": [REVIEW], "meta": [{"a": "新"}]})
    assert text_column(df, None).name == "text"


def test_a_lone_column_is_the_text_even_if_empty():
    assert text_column(pd.DataFrame({"a": [None]}), None).name == "a"


@pytest.mark.parametrize("name", [0, ("a", "b"), ""])
def test_any_label_names_a_column(name):
    assert text_column(pd.DataFrame({"other": [REVIEW], name: ["甲"]}), name).tolist() == ["甲"]


@pytest.mark.parametrize(
    ("df", "column", "advice"),
    [
        (pd.DataFrame({"a": [REVIEW], "b": [REVIEW]}), None, "Name it: one of 'a', 'b'"),
        (pd.DataFrame({"a": [REVIEW]}), "text", "no column 'text'.*'a'"),
        (pd.DataFrame([[REVIEW, REVIEW]], columns=["a", "a"]), "a", "Rename"),
        (pd.DataFrame(), None, "no columns"),
        ("reviews.csv", None, "seglab.load"),
    ],
)
def test_a_doubtful_column_is_asked_about(df, column, advice):
    with pytest.raises(SeglabError, match=advice):
        text_column(df, column)


@pytest.mark.parametrize(
    ("cell", "texts"),
    [
        (pd.NaT, []),
        (np.float32("nan"), []),
        (np.int64(7), ["7"]),
        (2024.0, ["2024"]),
        (3.5, ["3.5"]),
        ("2.0", ["2.0"]),
        ("nan", ["nan"]),
        ("甲".encode(), ["甲"]),
        (np.array(["甲", "乙"]), ["甲", "乙"]),
        (["甲", [None, 2]], ["甲", "2"]),
    ],
)
def test_a_cell_as_text(cell, texts):
    assert texts_of(cell) == texts


@pytest.mark.parametrize(
    ("cell", "advice"), [({"a": "甲"}, "dict"), ({"甲"}, "set"), ("甲".encode("big5"), "decode")]
)
def test_a_cell_that_is_not_text_is_refused(cell, advice):
    with pytest.raises(SeglabError, match=advice):
        texts_of(cell)


@pytest.mark.parametrize("table", [pd.DataFrame({"text": ["甲"]}), {"text": ["甲"]}])
def test_a_table_is_not_mistaken_for_its_column_names(table):
    with pytest.raises(SeglabError, match="one column"):
        cells_of(table)


ARTICLES = pd.DataFrame(
    {
        "title": ["茶", "麵"],
        "posts": [[{"said": {"text": "山區種了很多茶"}}, {"said": {"text": "好喝"}}], None],
    }
)


def test_a_dotted_name_reaches_nested_text_and_is_asked_about():
    assert list(text_column(ARTICLES, "posts.said.text")) == [["山區種了很多茶", "好喝"], []]
    with pytest.raises(SeglabError, match=r"Which column .* 'posts\.said\.text', 'title'"):
        text_column(ARTICLES, None)
    with pytest.raises(SeglabError, match=r"one of: 'posts\.said\.text', 'title'"):
        text_column(ARTICLES, "posts.text")


def test_the_likeliest_of_many_columns_are_named_first():
    df = pd.DataFrame(
        [["1"] * 22 + ["住宅大樓", "親友間交易"]], columns=[*range(22), "型態", "備註"]
    )
    with pytest.raises(SeglabError, match=r"one of '備註', '型態', 0, .* and 4 more"):
        text_column(df, None)


@pytest.mark.parametrize("rows", [1, 400, 401, 3333])
@pytest.mark.parametrize("size", [7, 500])
def test_a_guess_is_the_same_in_chunks(rows, size):
    df = pd.DataFrame({"a": ["字" * (n % 13) for n in range(rows)], "b": "ok"})
    assert Guess.of(df.iloc[at : at + size] for at in range(0, rows, size)) == Guess.of([df])


def test_a_column_in_place_of_its_name_and_a_name_that_is_missing():
    df = pd.DataFrame([["1", "好吃"]], columns=pd.Index([pd.NA, "text"], dtype=object))
    assert list(text_column(df, "text")) == ["好吃"] and list(text_column(df, pd.NA)) == ["1"]
    with pytest.raises(SeglabError, match="chosen by its name"):
        text_column(df, df["text"])


def test_a_sample_does_not_fall_in_step_with_alternating_rows():
    df = pd.DataFrame(
        {"role": ["使用者", "助理"] * 512, "text": ["", "這家店的牛肉麵很好吃" * 2] * 512}
    )
    assert text_column(df, None).name == "text"
    assert len(text_column(df.set_axis([1.0, float("nan")], axis=1), None)) == 1024


PROSE = ["作業有點太多了", "", "希望多一點實作", "老師講得很清楚"]


@pytest.mark.parametrize(
    "rival",
    [
        ["系上公告;同學或學長姐推薦;社群網站貼文", "同學或學長姐推薦;社群網站貼文"] * 2,
        *([f"同學或學長姐推薦{mark}社群網站貼文"] * 4 for mark in (", ", "、", "；", "\n")),
        [f"https://example.org/{'path/' * 40}{number}" for number in range(4)],
        ["進度剛剛好，作業的份量也都還可以接受"] * 4,
        ["進度剛剛好，份量也還可以接受", "進度太快了，常常跟不上老師"] * 2,
    ],
)
def test_prose_beside_a_longer_column_of_choices_or_with_no_chinese_is_asked_about(rival):
    with pytest.raises(SeglabError, match=r"Which column .* one of 'b', 'a'"):
        text_column(pd.DataFrame({"a": rival, "b": PROSE}), None)


@pytest.mark.parametrize("choice", ["非常滿意", "進度剛剛好，作業的份量也都還可以接受"])
@pytest.mark.parametrize("answers", [PROSE, [*PROSE, *["沒有"] * 20], ["太快", "想要講義"]])
def test_a_choice_that_everyone_made_is_never_taken_for_the_few_free_answers(choice, answers):
    df = pd.DataFrame({"a": choice, "b": [*answers, *[""] * 100]})
    with pytest.raises(SeglabError, match=r"Which column .* one of 'b', 'a'"):
        text_column(df, None)


def test_nested_prose_beats_a_column_with_no_chinese():
    df = pd.DataFrame({"kind": "comment", "snippet": [{"text": each} for each in PROSE]})
    with pytest.raises(SeglabError, match=r"one of 'snippet\.text'"):
        text_column(df, None)


def test_repeated_rows_and_english_beside_names_are_still_the_text(recwarn):
    names = ["王小明", "李大華", "陳美玲", "林志強"]
    for texts in [each * 3 for each in PROSE], [f"{n}: {'very good ' * 30}" for n in range(4)]:
        df = pd.DataFrame({"name": names, "text": texts})
        for copies in 1, 2, 500:
            assert text_column(pd.concat([df] * copies), None).name == "text" and not recwarn


def test_a_text_beats_its_own_words_saved_as_a_string():
    df = pd.DataFrame({"words": ['["這家店", "的", "牛肉麵", "很", "好吃"]'], "text": [REVIEW]})
    assert text_column(df, None).name == "text"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (REVIEW.encode().decode("latin-1"), "read as Latin-1"),
        ("今天天氣".encode().decode("cp1252"), "read as Latin-1"),
        ("好笑<br>再來", "has HTML"),
        ("<font color=red>天氣&hellip;", "has HTML"),
        (r"\u4eca\u5929", "is JSON"),
        ("他說&quot;好&quot;", "has HTML"),
        ('{\n "JFULL": "被告應返還借款"\n}', "is JSON"),
        ('["今天", "好"]', "saved as text"),
        ("[('今天', 'Nd')]", "saved as text"),
        *((text, None) for text in ("café, crème brûlée", "a<b>c", "R&D", "[問卦] 好嗎", "{好}")),
    ],
)
def test_a_few_cells_that_are_not_text_are_warned_of(text, warning, recwarn):
    text_column(pd.DataFrame({"text": [REVIEW, None, text]}), "text")
    assert [warning in str(each.message) for each in recwarn] == [True] * bool(warning)


REVIEWS = [
    f"{first}，{second}"
    for first in ("杯子很保溫", "出貨有點慢", "顏色跟照片一樣")
    for second in ("下次還會再買", "包裝也很完整", "客服回得很快")
]
WITH_A_DEFAULT = [*REVIEWS, *["買家沒有留下評論"] * 9]
SCALE = [f"{how}同意這個說法" for how in ("非常", "有點", "不太", "完全不", "說不上")]


@pytest.mark.parametrize("reviews", [REVIEWS * 2, WITH_A_DEFAULT])
@pytest.mark.parametrize("name", ["新竹市東區光復路二段{}號", "雙層真空不鏽鋼隨行杯" * 4 + "{}"])
def test_reviews_that_repeat_come_before_long_names(reviews, name):
    df = pd.DataFrame({"a": map(name.format, range(18)), "b": reviews})
    with pytest.raises(SeglabError, match=r"Which column .* one of 'b', 'a'"):
        text_column(df, None)


@pytest.mark.parametrize(
    "reviews", [REVIEWS * 2, WITH_A_DEFAULT, [each.replace("，", "") for each in REVIEWS] * 2]
)
@pytest.mark.parametrize("names", [["台北", "台南"] * 9, [f"隨行杯{n}" for n in range(18)]])
def test_reviews_that_repeat_are_plainly_the_text_beside_short_names(reviews, names):
    assert text_column(pd.DataFrame({"a": names, "b": reviews}), None).name == "b"


@pytest.mark.parametrize(
    ("choices", "answers"),
    [
        (SCALE[:2] * 10, ["不錯", "沒有", "太難了", "不錯", "辛苦了"] * 4),
        ([*SCALE, SCALE[1]], ["想要更多例題", None, None, "聲音太小", None, None]),
        (SCALE[:2] * 10, [*["目前沒有意見"] * 5, "想要更多例題", "教室有點太冷", *[None] * 13]),
        ([f"第{n}類的應用科學系" for n in range(12)] * 6, [*PROSE, *[None] * 68]),
    ],
)
def test_free_answers_that_are_short_few_or_alike_are_asked_about(choices, answers):
    with pytest.raises(SeglabError, match=r"Which column .* one of 'b', 'a'"):
        text_column(pd.DataFrame({"a": choices, "b": answers}), None)
