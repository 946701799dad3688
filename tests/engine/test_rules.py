"""Gentle matching, cleaning and spans, through `Segmenter`."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
import regex
import torch
from awkward_text import seeded, short_texts, texts_of_length
from hypothesis import given
from hypothesis import strategies as st

from seglab import SeglabError, Segmenter, counts, segment
from seglab.engine.dictionary import Dictionary, Entry
from seglab.engine.userdict import load_dictionary, typed_entry
from seglab.text.characters import content, visible

EXTRA = ("\x1b[1;33m", "https://a.tw/1 ", "14:30", "\U000e01e1", "⽅", "台\n灣")
messy = st.lists(short_texts | st.sampled_from(EXTRA), max_size=4).map("".join)


def cut(text, **options):
    return Segmenter(device="cpu", **options).cut(text)


@pytest.mark.parametrize("draft", [False, True])
def test_a_gentle_entry_is_taken_where_it_fits_and_nowhere_else(draft):
    text, options = (
        "他在成大讀書，颱風造成大量損失。",
        {"userdict": {"成大": "ORG"}, "draft": draft},
    )
    assert cut(text, match="forced", **options).count("成大") == 2
    pairs = Segmenter(**options).pseg(text)
    assert [pair for pair in pairs if "成" in pair[0]] == [("成大", "ORG"), ("造成", "VG")]
    assert "大量" in dict(pairs)


def test_gentle_joins_words_prefers_the_longer_and_splits_off_no_single_character():
    userdict = {"寫作": 900, "在家寫作業": 1, "明": 500}
    assert cut("明天在家寫作業", userdict=userdict, match="gentle") == ["明天", "在家寫作業"]


def test_gentle_moves_a_boundary_that_the_model_was_unsure_of():
    assert cut("小明白天在家")[:2] == ["小", "明白"]
    assert cut("小明白天在家", userdict=["小明", "白天"], match="gentle")[:2] == ["小明", "白天"]


def test_a_lead_is_the_best_score_with_a_boundary_less_the_best_without(tagger):
    sentence = "下雨天留客天"
    [(_, leads), _] = tagger.paths([sentence, "好" * 9], pos=False, capacity=0, leads=True)
    with torch.inference_mode():
        emissions = tagger.encoder([tagger.alphabet.ids(sentence)])

    def best(place, starts):
        held = emissions.clone()
        held[place + 1, tagger.alphabet.starts_word != starts] = -1e4
        last = tagger.host_viterbi(held, [len(held)]).scores[-1].numpy()
        return (last + tagger.host_viterbi.into[-1]).max()

    expected = [best(place, True) - best(place, False) for place in range(1, 6)]
    np.testing.assert_allclose(leads[1:6], expected, atol=0.01)


@pytest.mark.parametrize("count", [2, 20], ids=["decoded on the host", "on the card"])
def test_gentle_on_a_gpu(gpu, count):
    texts, options = ["小明白天在家", "造成大量損失"] * (count // 2), {"userdict": ["小明", "成大"]}
    found = Segmenter(match="gentle", **options).cut_batch(texts)
    assert found == [cut(text, match="gentle", **options) for text in texts]


def test_an_unknown_match_is_refused():
    with pytest.raises(SeglabError, match="gentle, forced"):
        Segmenter(match="soft")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "圖在 https://example.com/a/Ab3.jpg 大家看",
            "圖|在|https://example.com/a/Ab3.jpg|大家|看",
        ),
        (
            "http://a.tw/1.jpg http://b.tw/2http://c.tw.",
            "http://a.tw/1.jpg|http://b.tw/2|http://c.tw|.",
        ),
        ("(https://a.tw/A_(b)?u=https://c.tw)", "(|https://a.tw/A_(b)?u=https://c.tw|)"),
        (
            "寄到a.b@mail.tw，2024-03-05 14:30-15:00見",
            "寄到|a.b@mail.tw|，|2024-03-05|14:30|-|15:00|見",
        ),
        ("獲利-4.5%，毛利剩12%", "獲利|-4.5%|，|毛利|剩|12%"),
        ("氣溫-8度到-2度，漲了＋３％", "氣溫|-8|度|到|-2|度|，|漲|了|＋３％"),
        ("虧損−1,200元", "虧損|−1,200|元"),
        ("1912年-1949年，3-5天", "1912年|-|1949年|，|3|-|5|天"),
        ("10%-20%，50元-80元", "10%|-|20%|，|50|元|-|80|元"),
        ("我愛台\n灣", "我|愛|台|灣"),
        ("New\nYork", "New|York"),
        ("Taipei 101 is tall. I like it!", "Taipei|101|is|tall|.|I|like|it|!"),
        ("他去 New York 玩", "他|去|New York|玩"),
        ("他在銀行\U000e01e1工作", "他|在|銀行\U000e01e1|工作"),
        ("Coupé和Coupe\u0301", "Coupé|和|Coupe\u0301"),
        ("gua\u0301 tsi\u030dt", "gua\u0301|tsi\u030dt"),
        ("使⽤者可以⽅便地管理⽂件", "使⽤|者|可以|⽅便|地|管理|⽂件"),
        ("\x1b[1;33m好\x1b[m吃\x1b[m", "好吃"),
    ],
)
def test_clean_words(text, words):
    assert cut(text, clean=True) == words.split("|")


@pytest.mark.parametrize("match", ["forced", "gentle"])
def test_clean_lets_no_entry_into_an_address_or_a_latin_word(match):
    found = cut("GMAIL https://a.tw/AI/ 的AI", clean=True, userdict=["AI"], match=match)
    assert found == ["GMAIL", "https://a.tw/AI/", "的", "AI"]


@pytest.mark.parametrize("match", ["forced", "gentle"])
def test_clean_keeps_an_entry_that_has_a_space_or_an_emoji(match):
    found = cut("我買了小米 14，好吃😋", clean=True, userdict=["小米 14", "好吃😋"], match=match)
    assert found[-3:] == ["小米 14", "，", "好吃😋"]


@pytest.mark.parametrize(
    "text",
    [
        *("殲-20", "台北-101", "圖-1", "α-1", "ＣＯＶＩＤ－１９", "30分鐘-1小時", "20℃-25℃"),
        *("1千-2萬", "9點半-10點", "5號-3樓", "（一）-1月9日", "20度-25度", "5% -8%", "9:00-12點"),
        *("台北 -101", "優點：-1.便宜", "優點： -1.便宜", "牛肉麵-150元", "虧損\n-300元"),
    ],
)
def test_a_hyphen_is_no_sign(text):
    assert {"-", "－"} & set(cut(text, clean=True))


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("溫度-5℃", "-5"),
        ("氣溫-5~-10度", "-5"),
        ("每股盈餘為-0.5元", "-0.5"),
        ("損益：-300", "-300"),
        ("虧損-300元", "-300"),
        ("淨利 -300 萬元", "-300"),
        ("結果為 -0.5", "-0.5"),
        ("海拔－154公尺", "－154"),
        ("優惠券(-50)", "-50"),
    ],
)
def test_a_sign_is_known_by_what_is_around_it(text, number):
    assert number in cut(text, clean=True)


@pytest.mark.parametrize("match", ["forced", "gentle"])
@pytest.mark.parametrize(
    ("before", "entry"), [("超商", "7-11"), ("中華電信", "5G"), ("分類：", "3C"), ("早餐", "85度C")]
)
def test_an_entry_wins_over_a_sign(before, entry, match):
    assert cut(f"{before}-{entry}", clean=True, userdict=[entry], match=match)[-2:] == ["-", entry]


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("小米 14", "小米 140元"),
        ("小米 14", "小米 14.5公斤"),
        ("台北 101", "台北 1010室"),
        ("的 話", "他說的 話題很多"),
        ("全家👨‍👩‍👧", "這是全家👨‍👩‍👧喔"),
        ("😋好", "吃完了😋好像還想吃"),
    ],
)
def test_a_gentle_entry_that_cleaning_would_part_must_fit_too(entry, text):
    assert cut(text, clean=True, userdict=[entry]) == cut(text, clean=True)


@pytest.mark.parametrize("entry", ["愛心❤️", "週會 14:30"])
def test_a_gentle_entry_may_end_in_a_finished_word(entry):
    assert entry in cut(f"這是{entry}喔", clean=True, userdict=[entry])


def test_a_number_keeps_its_marks_when_punctuation_is_left_out():
    df = pd.DataFrame({"text": ["獲利-4.5%，山上-8度"]})
    found = segment(df, clean=True, punctuation=False, tags="Neu")
    assert found.words[0] == ["-4.5%", "-8"]


def test_raw_words_keep_a_numbers_marks_too():
    df = pd.DataFrame({"text": ["獲利-4.5%，虧損-300元，台北-101"]})
    [words] = segment(df, punctuation=False).words
    assert "|".join(words) == "獲利|-|4.5|%|虧損|-|300|元|台北|101"
    assert set(counts(df, clean=False, punctuation=False).word) == set(words) - {"-", "%"}


def test_wrapped_joins_lines_but_not_paragraphs():
    segmenter = pickle.loads(pickle.dumps(Segmenter(clean=True, wrapped=True)))
    assert segmenter.spans("愛台\r\n灣的夜\n市")[1:] == [
        ("台灣", 1, 5),
        ("的", 5, 6),
        ("夜市", 6, 9),
    ]
    assert segmenter.cut("台\n\n灣") == ["台", "灣"]


@seeded(40)
@given(
    messy | texts_of_length(190, 230),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["forced", "gentle"]),
)
def test_every_span_slices_its_word_out_of_the_text(text, clean, wrapped, match):
    segmenter = Segmenter(
        clean=clean, wrapped=wrapped, match=match, userdict=["天氣很", "New York"]
    )
    spans = segmenter.spans(text)
    assert [word for word, *_ in spans] == segmenter.cut(text)

    def unescaped(part):
        return re.sub(r"\x1b\[[\d;]*m", "", part) if clean else part

    done = 0
    for word, start, end in spans:
        assert done <= start < end and not content(unescaped(text[done:start]))
        piece, done = unescaped(text[start:end]), end
        assert content(piece) == content(word)
        assert wrapped or visible(f"|{piece}|") == visible(f"|{word}|")
        assert piece == word or not piece.isprintable() or "\ufffd" in piece
    assert not content(unescaped(text[done:]))


@seeded(40)
@given(
    st.lists(st.sampled_from(["銀行", "e\u0301", "Tai", "\U000e0101", "的", "\u030d"]), min_size=1)
)
def test_no_clean_word_starts_inside_a_grapheme_or_a_latin_word(parts):
    text = "".join(parts)
    edges = {each.start() for each in regex.finditer(r"(?:\p{Latin}\p{M}*)+|\X", text)}
    assert {start for _, start, _ in Segmenter(clean=True).spans(text)} <= edges


def test_a_new_entry_wins_over_all_but_those_that_hold_it_and_survives_a_file(tmp_path):
    dictionary = Dictionary([Entry("台北車站", 5, "LOC"), Entry("北車", 9), Entry("New York")])
    dictionary = dictionary.with_word("台北", "Nc").with_word("iPhone 15").without("北車")
    assert dictionary.as_text() == "iPhone 15 9 NER\n台北車站 5 LOC\n台北 5 Nc\nNew York 0 NER\n"
    (tmp_path / "d.txt").write_text(dictionary.as_text(), encoding="utf-8")
    assert load_dictionary(tmp_path / "d.txt").entries == dictionary.entries


@pytest.mark.parametrize(("word", "tag"), [("好", "1"), ("好", "N a"), ("a" * 201, "")])
def test_an_entry_that_no_line_can_hold_is_refused(word, tag):
    with pytest.raises(SeglabError, match="cannot be written"):
        typed_entry(word, tag)


def test_a_word_that_a_shorter_entry_hides_is_warned_of_only_where_it_is_hidden(recwarn):
    userdict = {"大學": 900, "大學城": 1}
    assert cut("大學城很大", userdict=userdict)[0] == "大學城"
    assert not recwarn
    assert cut("大學城很大", userdict=userdict, match="forced")[0] == "大學"
    assert "can never match" in str(recwarn.pop().message)


@pytest.mark.parametrize(
    "text", ["體溫37.5度，會議訂在2024/03/05下午14:30", "成長12.5%，到2024-1-2為止共3,000人"]
)
def test_cleaning_splits_full_width_numbers_as_it_does_half_width(text):
    wide = {ord(each): ord(each) + 0xFEE0 for each in "0123456789./:%-"}
    words = [word.translate(wide) for word in cut(text, clean=True)]
    assert cut(text.translate(wide), clean=True) == words


def test_a_number_that_may_be_a_tag_is_told_of(tmp_path, recwarn):
    (path := tmp_path / "d.txt").write_text('"小米 14" 100\n頭痛 100 Na\n', encoding="utf-8")
    assert list(load_dictionary(path).tags) == ["小米 14", "頭痛"] and not recwarn
    path.write_text("發燒 100 Na\n頭痛 100 1\n", encoding="utf-8")
    load_dictionary(path)
    assert "Line 2 of d.txt was read as the word “頭痛 100”" in str(recwarn.pop().message)


def test_a_typed_entry_is_one_word_or_a_line():
    for word in "iPhone 15 Pro", "台北 101", "維他命 C", "Windows 11 專業版":
        assert typed_entry(word) == (word, None, "")
    for line in "肥宅 Na", "肥宅/Na":
        assert typed_entry(line) == ("肥宅", None, "Na")
    for line in "肥宅 1500 Na", '"肥宅" 1,500 Na':
        assert typed_entry(line) == ("肥宅", 1500, "Na")
    assert typed_entry("超級 20 Dfa") == ("超級", 20, "Dfa")
    for several in "受邀，客服", "貓、狗", "受邀 客服":
        with pytest.raises(SeglabError, match="several words"):
            typed_entry(several)
        assert typed_entry(f'"{several}"') == (several, None, "")
