"""Tokenizer speeds as sentences, tables, large figures and charts."""

from collections.abc import Sequence

from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.tokens.racing import Race
from seglab.tokens.records import OPERATIONS, History, Speed, VersionResults, Wait
from seglab.views import charts
from seglab.views.formatting import MISSING, percent, ratio, seconds, three_figures, too_close
from seglab.views.html import signed, tag, tile, tiles
from seglab.views.images import inline
from seglab.views.tokens.findings import Findings, Verdict, check_findings, names
from seglab.wording import Message, say

_WAITING_SHARE = 0.1
_BRIEF_SECONDS = 0.001


def speed_findings(speed: Speed, lang: str) -> Findings:
    head = names(lang, "operation", "fresh_mb", "token_rate", "repeated_mb", "token_rate")
    rows = [
        (operation_name(op, [speed], lang), *_rates(speed, op, False), *_rates(speed, op, True))
        for op in OPERATIONS
    ]
    verdicts = [] if speed.batch_agrees else [_disagreement(speed, lang)]
    if speed.wait:
        verdicts.append(_wait_verdict(speed.wait, lang))
    gain = _gain(speed.batch_speedup(), speed.fresh["encode"], speed.fresh["encode_batch"], lang)
    remarks = [say("token_views.batch_gain", lang, gain=gain)]
    if speed.batch_agrees:
        remarks.append(say("token_views.agrees", lang))
    remarks += _conditions([speed], lang)
    return Findings(verdicts, head, rows, range(1, 5), remarks)


def race_findings(race: Race, lang: str) -> Findings:
    pair = ours, theirs = race.installed, race.other
    check = check_findings(race.check, lang)
    head = [
        say("token_views.operation", lang),
        say("token_views.installed_mb", lang, version=ours.version),
        f"{theirs.version} MB/s",
        say("token_views.fresh_gain", lang, version=theirs.version),
        say("token_views.repeated_gain", lang),
    ]
    rows = [
        (
            operation_name(op, pair, lang),
            *(three_figures(speed.mb_per_second(op)) for speed in pair),
            _gain(race.speedup(op), ours.fresh[op], theirs.fresh[op], lang),
            _gain(race.speedup(op, repeated=True), ours.repeated[op], theirs.repeated[op], lang),
        )
        for op in OPERATIONS
    ]
    verdicts = [*check.verdicts]
    for text, place, before, after in check.rows[:1]:
        fields = {"text": text, "place": place, "before": before, "after": after}
        verdicts.append((Message("token_views.first_difference", **fields).text(lang), None))
    verdicts += [_disagreement(speed, lang) for speed in pair if not speed.batch_agrees]
    return Findings(verdicts, head, rows, range(1, 5), _conditions(pair, lang))


def history_findings(history: History, lang: str) -> Findings:
    if not history.entries:
        return Findings([(say("token_views.no_history", lang, name=history.name), None)])
    speeds = history.speeds

    def timed(speed: Speed | None) -> list[str]:
        if speed is None:
            return [MISSING] * 4
        same = speed.ids_fingerprint == speeds[0].ids_fingerprint
        key = "token_views.same_as" if same else "token_views.not_same_as"
        ids = MISSING if speed is speeds[0] else say(key, lang, version=speeds[0].version)
        return [*(three_figures(speed.mb_per_second(op)) for op in OPERATIONS), ids]

    def verified(entry: VersionResults) -> str:
        if (verification := entry.snapshot) is None:
            return MISSING
        sign = "✓" if verification.equal_texts == verification.checked_texts else "✕"
        return f"{sign} {verification.equal_texts:,} / {verification.checked_texts:,}"

    head = ["tokenizers", *(f"{op} MB/s" for op in OPERATIONS)]
    head += names(lang, "ids", "snapshot", "date")
    rows = [
        (
            each.version,
            *timed(each.speed),
            verified(each),
            each.speed.date[:10] if each.speed else MISSING,
        )
        for each in history.entries
    ]
    remarks = [say("token_views.about_history", lang, name=history.name)]
    return Findings([], head, rows, range(1, 7), remarks + _stand_ins(speeds, lang))


def operation_name(operation: str, speeds: Sequence[Speed], lang: str) -> str:
    if operation == "encode":
        return say("token_views.encode_loop", lang)
    if operation == "decode_batch" and not all(each.has_decode_batch for each in speeds):
        return operation + "*"  # refers to the remark from `_stand_ins`
    return operation


def doubt_about(one: Sequence[float], other: Sequence[float], lang: str) -> str | None:
    return say("token_views.too_close", lang) if too_close(one, other, hiccups=1) else None


def _rates(speed: Speed, operation: str, repeated: bool) -> tuple[str, str]:
    return (
        three_figures(speed.mb_per_second(operation, repeated=repeated)),
        three_figures(speed.tokens_per_second(operation, repeated=repeated) / 1e6),
    )


def _gain(value: float, one: Sequence[float], other: Sequence[float], lang: str) -> str:
    doubt = doubt_about(one, other, lang)
    return f"{ratio(value)} ({doubt})" if doubt else ratio(value)


def _disagreement(speed: Speed, lang: str) -> Verdict:
    return say("token_views.disagrees", lang, version=speed.version), "bad"


def _wait_verdict(wait: Wait, lang: str) -> Verdict:
    waits = wait.share >= _WAITING_SHARE
    sentence = say(
        "token_views.waits" if waits else "token_views.does_not_wait",
        lang,
        characters=wait.characters,
        tokenizer=seconds(wait.tokenizer_seconds, lang),
        model=seconds(wait.model_seconds, lang),
        device=wait.device,
        share=percent(wait.share),
    )
    return sentence, "warn" if waits else None


def _conditions(speeds: Sequence[Speed], lang: str) -> list[str]:
    first = speeds[0]
    conditions = say(
        "token_views.conditions",
        lang,
        name=first.name,
        version=" / ".join(each.version for each in speeds),
        texts=first.texts,
        size=first.size,
        rounds=len(first.fresh["encode"]),
        cores=first.cores,
    )
    remarks = [conditions]
    if any(each.seconds("encode_batch") < _BRIEF_SECONDS for each in speeds):
        remarks.append(say("token_views.brief", lang))
    return remarks + _stand_ins(speeds, lang)


def _stand_ins(speeds: Sequence[Speed], lang: str) -> list[str]:
    return [
        say("token_views.stand_in", lang, version=each.version)
        for each in speeds
        if not each.has_decode_batch
    ]


def speed_tiles(speed: Speed, lang: str) -> Markup:
    batch = "encode_batch"
    millions = three_figures(speed.tokens_per_second(batch) / 1e6)
    agreement = say("token_views.equal" if speed.batch_agrees else "token_views.unequal", lang)
    return tiles(
        tile(
            batch,
            f"{three_figures(speed.mb_per_second(batch))} MB/s",
            say("token_views.millions", lang, count=millions),
        ),
        tile(
            say("token_views.batch_tile", lang),
            ratio(speed.batch_speedup()),
            say("token_views.on_cores", lang, cores=speed.cores),
            doubt_about(speed.fresh["encode"], speed.fresh[batch], lang),
        ),
        tile(
            say("token_views.repeated_tile", lang),
            ratio(speed.seconds(batch) / speed.seconds(batch, repeated=True)),
            say("token_views.against_fresh", lang),
            doubt_about(speed.fresh[batch], speed.repeated[batch], lang),
        ),
        tile(
            say("token_views.ids_tile", lang),
            signed(agreement, "good" if speed.batch_agrees else "bad"),
            say("token_views.texts", lang, texts=speed.texts),
        ),
    )


def wait_bar(speed: Speed, lang: str) -> Markup | None:
    if (wait := speed.wait) is None:
        return None
    tokenizing = say("token_views.tokenizing", lang, time=seconds(wait.tokenizer_seconds, lang))
    model = say(
        "token_views.model", lang, device=wait.device, time=seconds(wait.model_seconds, lang)
    )
    return tag(
        "div",
        tag("div", tag("span", tokenizing), " ", tag("span", model), cls="sl-wait-labels"),
        tag("div", tag("div", style=f"width:{wait.share:.2%}"), cls="sl-wait-bar"),
    )


def versions_view(speeds: Sequence[Speed], lang: str) -> Markup | None:
    if not speeds:
        return None
    heading = tag("div", say("token_views.chart", lang), cls="sl-heading")
    drawn = map(inline, versions_charts(speeds, lang).values())
    return tag("div", heading, tag("div", *drawn, cls="sl-version-charts"))


def versions_charts(speeds: Sequence[Speed], lang: str) -> dict[str, Figure]:
    return {name: _versions_chart(name, speeds, lang) for name in OPERATIONS if speeds}


@charts.styled()
def _versions_chart(operation: str, speeds: Sequence[Speed], lang: str) -> Figure:
    figure, axes = charts.new_chart(
        operation_name(operation, speeds, lang), width=300, height=64 + 24 * len(speeds), top=24
    )
    rates = [speed.mb_per_second(operation) for speed in speeds]
    bars = axes.barh(range(len(speeds)), rates, height=0.68, color=charts.BLUE)
    axes.bar_label(bars, list(map(three_figures, rates)), padding=4, weight="bold")
    axes.set_yticks(range(len(speeds)), [speed.version for speed in speeds])
    axes.set(xlim=(0, max(rates) * 1.25), ylim=(len(speeds) - 0.4, -0.6), xlabel="MB/s")
    axes.locator_params("x", nbins=4)
    return figure
