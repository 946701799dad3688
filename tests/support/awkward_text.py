"""Hypothesis strategies for the text that trips segmenters."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

FRAGMENTS = (
    *(
        "今天天氣很好",
        "研究生命起源",
        "臺北市立圖書館",
        "林小姐",
        "於一九八七年",
        "的",
        "了",
        "哈哈哈",
    ),
    *("简体中文测试", "ひらがなカナ", "한국어", "ㄅㄆㄇ", "𠮷", "Ελλάς", "عربي", "e\u0301"),
    *("New York", "iPhone 15", "3.14", "1,000", "ＡＢＣ１２３", "a@b.tw", "<CHUNK>", "END", "[SP]"),
    *"。！？，、；：「」…—.!?,;-＃",
    *("😡😡", "👍🏽", "👨\u200d👩\u200d👧", "❤\ufe0f", "🇹🇼"),
    *(" ", "  ", "\t", "\n", "\r\n", "\u3000", "\xa0", "\u2028", "\x85", "\x1c"),
    *("\0", "\x07", "\x7f", "\xad", "\u200b", "\u202e", "\ufeff", "\ufffd", "\ue000", "\ud800"),
)

_fragments = st.sampled_from(FRAGMENTS) | st.sampled_from(FRAGMENTS[:8]) | st.characters()
short_texts = st.lists(_fragments, max_size=20).map("".join)


@st.composite
def texts_of_length(draw, least, most):
    length = draw(st.integers(least, most))
    pool = draw(st.lists(_fragments, min_size=1, max_size=30))
    return "".join(draw(st.randoms(use_true_random=True)).choices(pool, k=length))[:length]


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
