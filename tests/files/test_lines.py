import io

import pytest
from awkward_text import seeded
from hypothesis import given
from hypothesis import strategies as st

import seglab
from seglab.cli import main
from seglab.files import lines
from seglab.files.reading import load, open_table
from seglab.files.source import find_source
from seglab.vocab import Field, TranslationDataset

TEXTS = ["許先生說這家的功夫麵好吃", "蓋飯太鹹"]  # in Big5, 許, 功 and 蓋 end in a backslash
TABLE = f"id,text\r\n01,{TEXTS[0]}\r\n02,{TEXTS[1]}\r\n"
ASCII_ROWS = "id,text\n" + "1,nothing but ASCII on this line\n" * 5000


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("utf-8", "UTF-8"),
        ("utf-8-sig", "UTF-8"),
        ("utf-16", "UTF-16"),
        ("utf-32", "UTF-32"),
        ("cp950", "Big5"),
        ("gb18030", "GB18030"),
    ],
)
def test_three_lines_are_enough(save, encoding, label):
    table = open_table(save(TABLE, encoding=encoding))
    assert table.read().to_dict("list") == {"id": ["01", "02"], "text": TEXTS}
    assert str(table.detected[1]) == label


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("你好", "cp950"),
        ("太棒了😀", "gb18030"),
        ("佢哋喺度食緊嘢", "big5hkscs"),
        ("我的iPhone壞了", "cp950"),
        ("裏面的價格是€5～6", "cp950"),
        ("😀 café Привет", "utf-8"),
        ("壞掉的字\ufffd\ufffd\ufffd", "utf-8"),
    ],
)
@pytest.mark.parametrize("before", ["id,text\n", ASCII_ROWS], ids=["early", "late"])
def test_a_few_characters_tell_the_encoding(save, before, text, encoding):
    assert load(save(f"{before}2,{text}\n", encoding=encoding))["text"].iloc[-1] == text


@pytest.mark.parametrize("words", [["事件"], ["亞洲"], ["京劇", "互動"]])
def test_a_short_big5_list_is_read_even_if_its_bytes_are_also_gb18030(save, words):
    assert load(save("\n".join(words), "a.txt", "cp950"))["text"].tolist() == words


@pytest.mark.parametrize("words", [["結束"], ["條款", "無需"], ["今晚", "音樂家", "發送", "過關"]])
def test_a_short_traditional_list_in_gb18030_is_not_read_as_big5(save, refusal, words):
    path = save("\n".join(words), "a.txt", "gb18030")
    assert refusal("unknown_encoding", path)["example"] == "gb18030"


def test_the_only_hong_kong_character_may_come_last(save):
    path = save("今天天氣很好\n" * 9000 + "好攰呀佢哋\n", "a.txt", "big5hkscs")
    assert load(path)["text"].iloc[-1] == "好攰呀佢哋"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("今日はとても良い天気ですね。明日も晴れるでしょうか。", "cp932"),
        ("오늘은 날씨가 정말 좋습니다", "cp949"),
    ],
)
def test_other_encodings_are_refused_until_named(save, refusal, text, encoding):
    path = save(text, "a.txt", encoding)
    assert refusal("unknown_encoding", path)["example"] == encoding
    assert load(path, encoding=encoding)["text"].tolist() == [text]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("謝謝", "gb18030"),
        ("这个很好吃", "gbk"),
        ("葡萄", "Big5"),
        ("今日はとても良い天気ですね", "euc_jp"),
        ("It’s 25°C", "cp1252"),
        ("許先生", "utf-16-le"),
    ],
)
def test_naming_the_encoding_settles_what_detection_cannot(save, text, encoding):
    assert load(save(text, "a.txt", encoding), encoding=encoding)["text"].tolist() == [text]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", [TABLE, "id,text\n1,hello\n"], ids=["Chinese", "ASCII"])
def test_utf16_without_its_mark_is_refused_until_named(save, refusal, text, encoding):
    path = save(text, encoding=encoding)
    refusal("not_text", path)
    assert load(path, encoding=encoding).columns.tolist() == ["id", "text"]


def test_western_text_that_no_chinese_encoding_fits_is_refused(save, refusal):
    refusal("unknown_encoding", save("Un résumé régulier, Rückmeldung", "a.txt", "cp1252"))


def test_big5_keeps_the_punctuation_that_windows_wrote(save):
    text = "這家店的牛肉麵好吃～老闆是約翰‧史密斯﹑一碗￥300"
    assert load(save(text, "a.txt", "cp950"))["text"].tolist() == [text]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32", "cp950", "gb18030"])
@pytest.mark.parametrize("sample_bytes", range(1000, 1004))
def test_the_sample_may_end_inside_a_character(save, monkeypatch, encoding, sample_bytes):
    monkeypatch.setattr(lines, "_SAMPLE_BYTES", sample_bytes)
    for texts in TEXTS * 100, ["今天天氣很好" * 200]:
        assert load(save("\r".join(texts), "a.txt", encoding))["text"].tolist() == texts


@pytest.mark.parametrize("encoding", ["utf-8", "cp950", "gb18030"])
@pytest.mark.parametrize("good_lines", [30, 9000])
def test_a_bad_byte_is_refused_and_once_the_encoding_is_known_has_its_line(
    save, refusal, monkeypatch, encoding, good_lines
):
    path = save(("今天天氣很好\n" * good_lines).encode(encoding) + b"a\xff\nb\n", "a.txt")
    refusal("unknown_encoding" if encoding == "utf-8" else "bad_byte", path)
    assert refusal("bad_byte", path, encoding=encoding)["line"] == good_lines + 1
    monkeypatch.setattr(lines, "_SAMPLE_BYTES", path.stat().st_size - 5)
    assert refusal("bad_byte", path)["line"] == good_lines + 1


def test_a_wrong_or_unknown_encoding_is_refused(save, refusal):
    path = save(TABLE, encoding="cp950")
    assert refusal("bad_byte", path, encoding="utf-8")["line"] == 2
    refusal("bad_encoding", path, encoding="klingon")
    refusal("bad_encoding", path, encoding="base64")


@seeded(200)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), max_size=8))
def test_valid_utf8_is_never_refused_or_misread(text):
    assert lines.Lines.of(find_source(io.BytesIO(text.encode()))).whole() == text


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        (["選票"], "utf-8"),
        (["ＯＫ"], "utf-8"),
        (["曼谷好熱🥵🇹🇭", "\x1b$Bab"], "utf-8"),
        (["許功蓋", "臺北捷運"], "cp950"),
        (["选票", "罗马尼亚", "图书馆"], "gb18030"),
    ],
)
def test_a_short_word_list_is_read(save, words, encoding):
    assert {*seglab.load_dictionary(save("\r\n".join(words), "a.txt", encoding)).tags} == {*words}


@pytest.mark.parametrize("content", ["今日は晴れですね。".encode("cp932"), b"\xef\xbb\xbfa\xff"])
def test_a_reader_with_no_options_asks_for_none(save, in_tmp, capsys, content):
    for name in "a.txt", "a.zh", "a.en":
        save(content, name)
    save("好", "in.txt")
    for flag in "--userdict", "--stop-words":
        assert main(["cut", "in.txt", flag, "a.txt"]) == 2
        said = capsys.readouterr().err
        assert "as UTF-8" in said and "--encoding" not in said and "--errors" not in said
    with pytest.raises(seglab.SeglabError, match=r"^[^=]*as UTF-8\.$"):
        TranslationDataset("a", (".zh", ".en"), (Field(), Field()))
    with pytest.raises(seglab.SeglabError, match="load the file as data"):
        seglab.score("a.txt")


@pytest.mark.parametrize("encoding", ["big5", "big5hkscs"])
def test_a_user_defined_character_is_named_with_its_line(save, refusal, encoding):
    before, after = (
        each.encode("cp950") for each in ("今天天氣很好\n這家店的名字叫做", "明小吃店\n")
    )
    path = save(before + b"\x81\xb5" + after, "a.txt")
    assert refusal("user_defined", path, encoding=encoding)["line"] == 2
