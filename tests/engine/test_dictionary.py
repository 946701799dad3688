import io
from unittest.mock import patch

import monpa
import pytest
from awkward_text import seeded
from hypothesis import given
from hypothesis import strategies as st

from seglab import SeglabError, SeglabWarning, Segmenter
from seglab.engine.dictionary import Dictionary, Entry
from seglab.engine.userdict import load_dictionary


def read(text, encoding="utf-8", **options):
    file = io.BytesIO(text.encode(encoding))
    file.name = "mine.txt"
    return load_dictionary(file, **options)


@pytest.mark.parametrize(
    ("entries", "text"),
    [
        ("受邀 100 V", "總統今天受邀參加比賽。"),
        ("研究生 5 Na\n生命 90 Na", "他研究生命的起源"),
        ("研究生 90 Na\n生命 90 Nb", "他研究生命的起源"),
        ("生命 1 Na\n生命 2.5 Nb", "生命與生命"),
        ("AI 10 FW", "TAIWAN 的 AI 產業"),
        ("受邀 100 V", " 受邀\u200b 受邀\n"),
        ("受邀 100 V", "沒有詞典裡的詞"),
    ],
)
def test_batches_give_what_monpa_pseg_gives(entries, text, tmp_path, monkeypatch):
    path = tmp_path / "userdict.txt"
    path.write_text(entries, encoding="utf-8")
    monkeypatch.setattr(monpa, "_userdict", [])
    monpa.load_userdict(path)
    segmenter = Segmenter(device="cpu", userdict=path, match="forced")
    assert segmenter.pseg_batch(["你好", text]) == [monpa.pseg("你好"), monpa.pseg(text)]
    assert segmenter.cut(text) == monpa.cut(text)


@seeded(300)
@given(
    st.lists(st.builds(Entry, st.text("甲乙丙", min_size=1, max_size=3), st.integers(0, 2))),
    st.text("甲乙丙丁", min_size=1, max_size=15),
)
def test_matches_are_monpas_unless_it_repeats_text(entries, text):
    pieces = [piece for piece, _ in Dictionary(entries).split(text)]
    assert "".join(pieces) == text
    ranked = [[entry.word] for entry in sorted(entries, key=lambda entry: -entry.frequency)]
    with patch.multiple(
        monpa, _userdict=ranked, query_model=lambda _, texts, __: (None, texts, None)
    ):
        theirs = [piece for piece in monpa.cut(text) if piece]
    if "".join(theirs) == text:
        assert pieces == theirs


def test_a_text_of_only_dictionary_words_needs_no_model():
    segmenter = Segmenter(device="cpu", userdict=read("受邀"), match="forced")
    assert segmenter.cut("受邀受邀") == ["受邀", "受邀"]


@pytest.mark.parametrize(
    ("line", "word", "tag"),
    [
        ("受邀 100 V", "受邀", "V"),
        ("  受邀   100\u3000V ", "受邀", "V"),
        ("受邀", "受邀", "NER"),
        ("受邀 100", "受邀", "NER"),
        ("受邀 V", "受邀", "V"),
        ("受邀 1,000 動詞", "受邀", "動詞"),
        ("受邀 １００ V", "受邀", "V"),
        ("iPhone 15 100 Nb", "iPhone 15", "Nb"),
        ("New York 1e3", "New York", "NER"),
        ("受邀\t100\tV\t", "受邀", "V"),
        ("受邀 100\tV", "受邀", "V"),
        ("受邀\t100 V", "受邀", "V"),
        ("iPhone 15\tNb", "iPhone 15", "Nb"),
        ("台北 101\t5\tLOC", "台北 101", "LOC"),
        ("受邀,100,V", "受邀", "V"),
        ("受邀，100，V", "受邀", "V"),
        ("受邀, 100", "受邀", "NER"),
        ("受邀,V", "受邀", "V"),
        ("受邀,,", "受邀", "NER"),
        ("A4;100;Na", "A4", "Na"),
        ('"是,不是",100,"D"', "是,不是", "D"),
        ("1,000", "1,000", "NER"),
        ("天，地，人 100 Na", "天，地，人", "Na"),
        ("天時，地利", "天時，地利", "NER"),
        ('"受邀"', "受邀", "NER"),
        ("滷味攤 nz 20", "滷味攤", "nz"),
        ("滷味攤 nz 5 n 1", "滷味攤", "nz"),
        ("滷味攤,nz,20", "滷味攤", "nz"),
        ("滷味攤\tNc\t20\tn\t1", "滷味攤", "Nc"),
        ("滷味攤,", "滷味攤", "NER"),
        ("滷味攤 名詞 20", "滷味攤", "名詞"),
        ('"New York" 100 LOC', "New York", "LOC"),
        ("OpenAI ORG 100", "OpenAI", "ORG"),
        ("華為 mate 40", "華為 mate", "NER"),
        ("中、小學", "中、小學", "NER"),
        ("iPhone nz 20", "iPhone", "nz"),
        ("台灣 Pay 20", "台灣 Pay", "NER"),
    ],
)
def test_a_line_is_read_as_meant(line, word, tag):
    assert read(line).tags == {word: tag}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp950", "gb18030"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_as_people_save_it(encoding, line_end):
    lines = ["臺北市政府 100 ORG", "", "受邀 2,500 V", ",,", " ", ""]
    tags = read(line_end.join(lines), encoding).tags
    assert list(tags.items()) == [("受邀", "V"), ("臺北市政府", "ORG")]


@pytest.mark.parametrize(
    "line",
    [
        "New York",
        "受邀 很多 V",
        "受邀,NaN,V",
        "受邀\tabout 9\tV",
        ",100,V",
        "受邀,牛肉麵,客服",
        "受邀、牛肉麵",
        "奶茶,iPhone,雞排",
        "奶茶/雞排/滷味",
        "奶茶:100",
        "受邀，牛肉麵，客服",
        '["受邀", "客服"]',
        "蚵仔煎\t800x",
        "好" * 201,
        "好" * 99_999,
    ],
    ids=lambda line: line[:12],
)
def test_a_line_that_cannot_be_read_is_named(line):
    with pytest.raises(SeglabError, match=r"Line 3 of mine\.txt"):
        read(f"受邀 100 V\n\n{line}\n")


def test_an_empty_file_is_an_empty_dictionary():
    with pytest.warns(SeglabWarning, match="no entries"):
        assert read("").tags == {}


def test_bad_lines_are_counted_and_can_be_skipped():
    text = "滷肉飯\t900\n蚵仔煎\t800x\n受邀、客服\n奶茶店\t700\n"
    with pytest.raises(SeglabError, match=r"2 bad lines \(2, 3\).*skip_bad_lines=True"):
        read(text)
    with pytest.warns(SeglabWarning, match=r"2 lines left out.*\(2, 3\)"):
        assert list(read(text, skip_bad_lines=True).tags) == ["滷肉飯", "奶茶店"]


@pytest.mark.filterwarnings("error")
def test_the_longer_word_wins_without_frequencies_and_with_them_on_request():
    def pieces(dictionary):
        return [piece for piece, _ in dictionary.split("到台北車站")]

    assert pieces(read("台北\n台北車站")) == ["到", "台北車站"]
    counted = "台北 9000 N\n台北車站 30 N"
    with pytest.warns(SeglabWarning, match="“台北” is from “台北車站”.*longest_first=True"):
        assert pieces(read(counted, match="forced")) == ["到", "台北", "車站"]
    assert pieces(read(counted, longest_first=True)) == ["到", "台北車站"]


def test_words_a_mapping_and_several_files(in_tmp):
    (in_tmp / "a.txt").write_text("受邀 5 V", encoding="utf-8-sig")
    (in_tmp / "b").write_text("客服 9 Na", encoding="utf-8-sig")
    both = load_dictionary(["a.txt", in_tmp / "b", "New York"])
    assert list(both.tags.items()) == [("客服", "Na"), ("受邀", "V"), ("New York", "NER")]
    assert both.name == "a.txt, b"
    mapping = load_dictionary({"甲": 1, "乙": "V", "丙": (9, "Na")})
    assert list(mapping.tags.items()) == [("丙", "Na"), ("甲", "NER"), ("乙", "V")]
    assert load_dictionary(["受邀 5 V\n", "\n"]).tags == {"受邀": "V"}
    assert Segmenter(userdict={"山賞"}, match="forced").cut("陽明山賞花")[1] == "山賞"


@pytest.mark.parametrize("given", [["absent.txt"], [""], [None], {"甲": "100"}, [("甲", 1, 2)], 7])
def test_what_is_not_a_dictionary_is_refused(given):
    with pytest.raises(SeglabError):
        load_dictionary(given)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SeglabError, match=r"absent\.txt"):
        Segmenter(device="cpu", userdict=tmp_path / "absent.txt")
