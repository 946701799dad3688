import re
from dataclasses import replace

import pytest

from seglab import report, tokens
from seglab.tokens.racing import Race
from seglab.tokens.records import Wait
from seglab.wording import LANGUAGES

MARKUP = "<img src=x> \x1b[2J 天氣"


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_result_shows_and_users_text_stays_text(bpe, edited, lang):
    named = replace(bpe, name=MARKUP)
    speed = tokens.speed(named, [MARKUP], repeats=1)
    check = tokens.verify(edited(post_processor=None), tokens.snapshot(bpe, [MARKUP]))
    for result in (
        tokens.stages(named, MARKUP),
        tokens.align(named, MARKUP),
        tokens.coverage(named, [MARKUP]),
        speed,
        check,
        Race(speed, speed, check),
        tokens.history(named),
    ):
        shown = report(result, lang=lang)
        assert "<img src" not in shown._repr_html_() and "&lt;" in shown._repr_html_()
        assert "\x1b" not in repr(shown) and "天氣" in repr(shown)


def test_bytes_are_drawn_under_their_character_and_tied_to_it(bpe):
    page = report(tokens.stages(bpe, "a台"))._repr_html_()
    assert '<span class="sl-owner">台</span>' in page
    assert re.findall(r'sl-c1 [^>]*><span class="[^"]*sl-bytes-token"[^>]*>(\w+)', page) == [
        "E5",
        "8F",
        "B0",
    ]


@pytest.mark.parametrize(("seconds", "verdict"), [(0.01, "hardly wait"), (0.5, "would wait")])
def test_the_verdict_on_waiting_follows_the_times(bpe, texts, seconds, verdict):
    speed = tokens.speed(bpe, texts, repeats=1, model=False)
    assert verdict in repr(report(replace(speed, wait=Wait(10, seconds, 1, "CPU"))))
