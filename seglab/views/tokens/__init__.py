"""The results of `seglab.tokens`, for a page and for a terminal.

`findings` and `speeds` put each result into a `sheet` of words and a table. A page has more:
`traces` draws a text and its tokens, and `figures` adds large numbers and charts.
"""

from dataclasses import replace

from markupsafe import Markup

from seglab.tokens.pipeline import Stages
from seglab.tokens.racing import Race
from seglab.tokens.records import Speed
from seglab.tokens.results import History
from seglab.tokens.snapshots import Check
from seglab.tokens.words import Alignment, Coverage
from seglab.views.html import tag
from seglab.views.tokens import figures, findings, speeds, traces
from seglab.views.tokens.sheet import Sheet
from seglab.wording import say

Result = Stages | Alignment | Coverage | list[Coverage] | Speed | Check | Race | History


def as_text(result: Result, lang: str) -> str:
    return _sheet(result, lang).text()


def as_html(result: Result, lang: str) -> Markup:
    sheet = _sheet(result, lang)
    match result:
        case Stages():
            sheet = replace(
                sheet, rows=(), remarks=[*sheet.remarks, say("token_views.point", lang)]
            )
            parts = [traces.stages_table(result, lang), sheet.html()]
        case Alignment():
            parts = [traces.aligned(result, lang), replace(sheet, rows=()).html()]
        case Speed():
            parts = [figures.speed_tiles(result, lang), sheet.html(figures.wait_bar(result, lang))]
        case Race():
            parts = [sheet.html(figures.versions_charts([result.installed, result.other], lang))]
        case History():
            parts = [sheet.html(figures.versions_charts(result.speeds, lang))]
        case _:
            parts = [sheet.html()]
    return tag("div", *parts, cls="sl-stack")


def _sheet(result: Result, lang: str) -> Sheet:
    match result:
        case Stages():
            return findings.stages_sheet(result, lang)
        case Alignment():
            return findings.alignment_sheet(result, lang)
        case Coverage():
            return findings.coverage_sheet([result], lang)
        case list():
            return findings.coverage_sheet(result, lang)
        case Check():
            return findings.check_sheet(result, lang)
        case Speed():
            return speeds.speed_sheet(result, lang)
        case Race():
            return speeds.race_sheet(result, lang)
        case History():
            return speeds.history_sheet(result, lang)
