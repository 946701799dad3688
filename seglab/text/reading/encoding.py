"""Which encoding a text file is in.

General detectors need dozens of characters to tell Big5 from GB18030. Knowing that the text is
Chinese, a few are enough: the right reading is the one made of everyday characters.
"""

import codecs
import re
from functools import cache

from seglab.errors import SeglabError
from seglab.text.reading.source import Source

_BLOCK_BYTES = 2**16
_SAMPLE_BYTES = 2**13
_MIN_FAMILIARITY = 0.7  # on the scale of `_points`
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, which it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_LABELS = {"cp950": "Big5", "big5hkscs": "Big5-HKSCS"}
# What people mean by these names is the superset that Windows writes.
_SUPERSETS = {"big5": "cp950", "gb2312": "gb18030", "gbk": "gb18030"}
_CHINESE = ("cp950", "big5hkscs", "gb18030")
# Their bytes also decode as Chinese, so they compete in order to be refused.
_LOOKALIKES = ("cp932", "euc_jp", "cp949")
_FREQUENT = frozenset(
    "，。、：；！？「」（）“”"
    "的一是不了在人有我他你她它也就都很好和要到去中大小上下年月日天今明以可能出生自之而其所如此"
    "然但因又或及最更太再只已把被用作成事家子地方法道理心意想看知得多少高新老名字文本公主民政市"
    "台臺北南西部分前面外同行工力定度重加利合起水山金物品店吃喝等第二三四十百比回次些那什男女"
    "這個們來為說國時會對於著過發後裡麼沒學現當經動還進樣開從實與長將關點業兩間問並應體機電話"
    "東內號編評論價買氣愛見車區灣華語務產數無種嗎謝歡覺"
    "这个们来为说国时会对于着过发后里么没学现当经动还进样开从实与长将关点业两间问并应体机电话"
    "东内号编评论价买气爱见车区湾华语务产数无种吗谢欢觉"
    "佢哋喺嘅咗唔係啲嘢冇嚟咁"
)
_FREQUENT_ABROAD = frozenset(
    "のにはをたがでてとしれいるかなすまっんこあうくさせもらりきーンストルイクラリッ"
    "이다는의에을를가하고은한지기로서도사리있니요어습아시나해대자인수정적일그들것상부전만라게"
    "과와으보주제성장스구우내용면소여국동화문위관경없않할합입했된되마무세비신원공개중모거안저"
)
_EVERYDAY = (
    ("cp950", 0xA140, 0xA17E),  # punctuation
    ("cp950", 0xA440, 0xC67E),
    ("gb2312", 0xA3A1, 0xA3FE),  # full-width letters and digits
    ("gb2312", 0xB0A1, 0xD7F9),
)
_EVERYDAY_ABROAD = (
    ("euc_jp", 0xA4A1, 0xA5F6),
    ("euc_jp", 0xB0A1, 0xCFD3),
    ("euc_kr", 0xB0A1, 0xC8FE),
)
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
# An accented letter and its neighbour decode as one Chinese character inside a Latin word.
_IN_LATIN_WORD = re.compile(
    r"(?<=[a-z])[^\x00-\x7f](?![^\x00-\x7f])|(?<![^\x00-\x7f])[^\x00-\x7f](?=[a-z])"
)
_REST_OF_LINE = re.compile(rb"[a-z]?[\x80-\xff][^\r\n]*")


def label(encoding: str) -> str:
    return _LABELS.get(encoding, encoding.upper())


def named_encoding(name: str) -> str:
    try:
        "a".encode(name)  # unlike a look-up, this also rejects codecs such as base64
    except (LookupError, TypeError, ValueError):
        raise SeglabError("reading.bad_encoding", value=name) from None
    codec = codecs.lookup(name).name
    return _SUPERSETS.get(codec, codec)


def detect_encoding(source: Source) -> str:
    head = source.head(_SAMPLE_BYTES)
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    if b"\0" in head:
        encoding = max(("utf-8", "utf-16-le", "utf-16-be"), key=lambda e: _legible_share(head, e))
        if _legible_share(head, encoding) < 0.8:
            raise SeglabError("reading.not_text", name=source.name)
        return encoding
    sample = _non_ascii_sample(source)
    as_utf8 = _NON_ASCII.findall(_decode(sample, "utf-8"))
    damaged = as_utf8.count("\ufffd") - sample.count("\ufffd".encode())
    if damaged <= len(as_utf8) / 4:  # a little damage is reported later, with its line
        return "utf-8"
    encoding = _legacy_encoding(sample, source.name)
    if encoding == "gb18030":
        return encoding
    # The only Hong Kong character may be on the last line.
    return max(("cp950", "big5hkscs"), key=lambda big5: _decodable_bytes(source, big5))


def _legacy_encoding(sample: bytes, name: str) -> str:
    readings = {encoding: _decode(sample, encoding) for encoding in _CHINESE + _LOOKALIKES}
    scores = {e: _familiarity(text, foreign=e in _LOOKALIKES) for e, text in readings.items()}
    best = max(scores, key=scores.__getitem__)
    if scores[best] < _MIN_FAMILIARITY:
        raise SeglabError("reading.unknown_encoding", name=name, example="cp1252")
    if best in _LOOKALIKES:
        raise SeglabError("reading.unknown_encoding", name=name, example=best)
    if best != "gb18030" and scores[best] == scores["gb18030"]:
        big5, gb18030 = (readings[e].split("\n")[0][:20] for e in (best, "gb18030"))
        raise SeglabError("reading.ambiguous_encoding", name=name, big5=big5, gb18030=gb18030)
    return best


def _non_ascii_sample(source: Source) -> bytes:
    """The first stretches of text that are not ASCII, however late they come."""
    sample = bytearray()
    with source.open() as file:
        while len(sample) < _SAMPLE_BYTES and (block := file.read(_BLOCK_BYTES)):
            if not block.isascii():
                block += file.readline(_BLOCK_BYTES)
                sample += b"\n".join(_REST_OF_LINE.findall(block)) + b"\n"
    return bytes(sample[:_SAMPLE_BYTES])


def _decode(data: bytes, encoding: str) -> str:
    return codecs.getincrementaldecoder(encoding)("replace").decode(data)


def _decodable_bytes(source: Source, encoding: str) -> int:
    decoder = codecs.getincrementaldecoder(encoding)()
    done = 0
    with source.open() as file:
        while block := file.read(_BLOCK_BYTES):
            try:
                decoder.decode(block)
            except UnicodeDecodeError as error:
                return done + error.start
            done += len(block)
    return done


def _familiarity(text: str, *, foreign: bool) -> float:
    """The mean of `_points` over the characters that are not ASCII."""
    characters = _NON_ASCII.findall(_IN_LATIN_WORD.sub("é", text))
    return sum(_points(c, foreign) for c in characters) / max(len(characters), 1)


def _legible_share(data: bytes, encoding: str) -> float:
    text = _decode(data, encoding)
    legible = sum(" " <= c <= "~" or c in "\t\r\n" or _points(c, False) > 0 for c in text)
    return legible / max(len(text), 1)


@cache
def _points(character: str, foreign: bool) -> int:
    """2 if frequent, 1 if in the everyday level of a national standard, -1 if undecodable."""
    if character in _FREQUENT or (foreign and character in _FREQUENT_ABROAD):
        return 2
    if character == "\ufffd":
        return -1
    levels = _EVERYDAY + _EVERYDAY_ABROAD if foreign else _EVERYDAY
    return any(
        first <= int.from_bytes(character.encode(encoding, "ignore")) <= last
        for encoding, first, last in levels
    )
