import sys

from awkward_text import seeded, short_texts
from hypothesis import given
from monpa.tokenization import BasicTokenizer

from seglab.text.characters import content, visible

monpa_reads = BasicTokenizer(do_lower_case=False).tokenize


def test_every_character_is_read_as_monpa_reads_it():
    text = "".join(map(chr, range(sys.maxunicode + 1)))
    assert list(visible(text)) == monpa_reads(text)


@seeded(300)
@given(short_texts)
def test_visible_text_is_what_monpa_reads(text):
    assert list(visible(text)) == monpa_reads(text.strip())


def test_content_keeps_emoji_modifiers_but_not_the_joiner():
    assert content(" ❤\ufe0f 👍🏽\u2028👩\u200d💻\ufffd") == "❤\ufe0f👍🏽👩💻"
