"""Which encoding a text file is in.

General detectors need dozens of characters to tell Big5 from GB18030. Knowing that the text is
Chinese, a few are enough: the right reading is the one made of everyday characters.
"""

import codecs
import re
from functools import cache

import charset_normalizer

from seglab.errors import SeglabError
from seglab.text.reading.source import Source

_BLOCK_BYTES = 2**16
_SAMPLE_BYTES = 2**13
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
    "のにはをたがでてとしれいるかなすまっんこ"
    "이다는의에을를가하고은한지기로서도사리있니요어습아시나해"
)
_NON_ASCII_RUN = re.compile(r"[^\x00-\x7f]+")
_REST_OF_LINE = re.compile(rb"[\x80-\xff][^\r\n]*")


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
    as_utf8 = "".join(_NON_ASCII_RUN.findall(_decode(sample, "utf-8")))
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
    scores = {encoding: _familiarity(text) for encoding, text in readings.items()}
    best = max(scores, key=scores.__getitem__)
    if best in _LOOKALIKES or scores[best] < 0.7:
        guess = charset_normalizer.from_bytes(sample, cp_isolation=[*_LOOKALIKES, "cp1252"]).best()
        example = best if scores[best] >= 0.7 else guess.encoding if guess else "cp1252"
        raise SeglabError("reading.unknown_encoding", name=name, example=example)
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


def _familiarity(text: str) -> float:
    """The mean over non-ASCII characters: 2 if frequent, 1 if everyday, -1 if undecodable."""
    points = [
        # An accented Latin letter and its neighbour decode as one lone Chinese character.
        2 if c in _FREQUENT else -1 if c == "\ufffd" else len(run) > 1 and _is_everyday(c)
        for run in _NON_ASCII_RUN.findall(text)
        for c in run
    ]
    return sum(points) / max(len(points), 1)


def _legible_share(data: bytes, encoding: str) -> float:
    text = _decode(data, encoding)
    legible = sum(" " <= c <= "~" or c in "\t\r\n" or _is_everyday(c) for c in text)
    return legible / max(len(text), 1)


@cache
def _is_everyday(character: str) -> bool:
    """Is it punctuation, kana, or in the first level of Big5, GB2312 or the Korean standard?"""
    big5, gb2312 = (character.encode(encoding, "ignore") for encoding in ("cp950", "gb2312"))
    return (
        b"\xa1\x40" <= big5 <= b"\xa1\x7e"
        or b"\xa4\x40" <= big5 <= b"\xc6\x7e"
        or b"\xb0\xa1" <= gb2312 <= b"\xd7\xf9"
        or "！" <= character <= "～"
        or "ぁ" <= character <= "ー"
        or b"\xb0\xa1" <= character.encode("euc_kr", "ignore") <= b"\xc8\xfe"
    )
