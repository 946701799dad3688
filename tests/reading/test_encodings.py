import pytest

from seglab.text.reading import load, open_table

TEXTS = ["許先生說這家的功夫麵好吃", "蓋飯太鹹"]  # in Big5, 許, 功 and 蓋 end in a backslash
TABLE = f"id,text\r\n01,{TEXTS[0]}\r\n02,{TEXTS[1]}\r\n"
ASCII_ROWS = "id,text\n" + "1,nothing but ASCII on this line\n" * 5000


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("utf-8", "UTF-8"),
        ("utf-8-sig", "UTF-8"),
        ("utf-16", "UTF-16"),
        ("utf-16-le", "UTF-16-LE"),
        ("utf-16-be", "UTF-16-BE"),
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
        ("謝謝", "gb18030"),
        ("这个很好吃", "gb18030"),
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


def test_the_only_hong_kong_character_may_come_last(save):
    path = save("今天天氣很好\n" * 9000 + "好攰呀佢哋\n", "a.txt", "big5hkscs")
    assert load(path)["text"].iloc[-1] == "好攰呀佢哋"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("今日はとても良い天気ですね", "cp932"),
        ("今日はとても良い天気ですね", "euc_jp"),
        ("오늘은 날씨가 정말 좋습니다", "cp949"),
        ("Un résumé régulier, Rückmeldung", "cp1252"),
        ("It’s 25°C", "cp1252"),
    ],
)
def test_other_encodings_are_refused_until_named(save, refusal, text, encoding):
    path = save(text, "a.txt", encoding)
    assert refusal("unknown_encoding", path)["example"] == encoding
    assert load(path, encoding=encoding)["text"].tolist() == [text]


def test_a_tie_shows_both_readings(save, refusal):
    path = save("id,text\n1,葡萄\n", encoding="cp950")
    assert refusal("ambiguous_encoding", path)["big5"] == "葡萄"
    assert load(path, encoding="Big5")["text"].tolist() == ["葡萄"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp950", "gb18030"])
@pytest.mark.parametrize("good_lines", [3, 9000])
def test_a_bad_byte_is_reported_with_its_line(save, refusal, encoding, good_lines):
    content = ("今天天氣很好\n" * good_lines).encode(encoding) + b"a\xff\nb\n"
    assert refusal("bad_byte", save(content, "a.txt"))["line"] == good_lines + 1


def test_a_wrong_or_unknown_encoding_is_refused(save, refusal):
    path = save(TABLE, encoding="cp950")
    assert refusal("bad_byte", path, encoding="utf-8")["line"] == 2
    refusal("bad_encoding", path, encoding="klingon")
    refusal("bad_encoding", path, encoding="base64")
