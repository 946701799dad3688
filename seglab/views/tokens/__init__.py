"""The results of `seglab.tokens`, for a page and for a terminal.

`findings` and `speeds` put each result into sentences and a table. A page also gets large figures
and charts, and `traces`, which draws a text with its tokens.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeGuard

from markupsafe import Markup

from seglab.tokens.pipeline import Stages
from seglab.tokens.racing import Race
from seglab.tokens.records import History, Speed
from seglab.tokens.snapshots import IdCheck
from seglab.tokens.words import Alignment, Coverage
from seglab.views.html import stack
from seglab.views.tokens import speeds, traces
from seglab.views.tokens.findings import (
    Findings,
    alignment_findings,
    check_findings,
    coverage_findings,
    stages_findings,
)
from seglab.wording import say

Result = Stages | Alignment | Coverage | list[Coverage] | Speed | IdCheck | Race | History


def is_result(value: object) -> TypeGuard[Result]:
    first = value[0] if isinstance(value, list) else value
    return isinstance(first, Stages | Alignment | Coverage | Speed | IdCheck | Race | History)


def as_text(result: Result, lang: str) -> str:
    return _findings(result, lang).text()


def as_html(result: Result, lang: str) -> Markup:
    findings = _findings(result, lang)
    match result:
        case Stages():
            remarks = [*findings.remarks, say("token_views.point", lang)]
            findings = replace(findings, rows=(), remarks=remarks)
            parts = [traces.stages_table(result, lang), findings.html()]
        case Alignment():
            parts = [traces.aligned(result, lang), replace(findings, rows=()).html()]
        case Speed():
            parts = [speeds.speed_tiles(result, lang), findings.html(speeds.wait_bar(result, lang))]
        case Race() | History():
            parts = [findings.html(speeds.versions_view(versions(result), lang))]
        case _:
            parts = [findings.html()]
    return stack(*parts)


def versions(result: Result) -> Sequence[Speed]:
    """The speeds that its charts set side by side."""
    if isinstance(result, Race):
        return result.installed, result.other
    return result.speeds if isinstance(result, History) else ()


def _findings(result: Result, lang: str) -> Findings:
    match result:
        case Stages():
            return stages_findings(result, lang)
        case Alignment():
            return alignment_findings(result, lang)
        case Coverage():
            return coverage_findings([result], lang)
        case list():
            return coverage_findings(result, lang)
        case IdCheck():
            return check_findings(result, lang)
        case Speed():
            return speeds.speed_findings(result, lang)
        case Race():
            return speeds.race_findings(result, lang)
        case History():
            return speeds.history_findings(result, lang)
