"""From a DataFrame to finished runs."""

from collections.abc import Callable, Hashable, Sequence
from datetime import UTC, datetime
from statistics import median

import pandas as pd

from seglab.arguments import whole_number
from seglab.engine.dictionary_file import UserDict
from seglab.errors import SeglabError
from seglab.experiment.bench import Bench
from seglab.experiment.check import check_words
from seglab.experiment.records import Check, Run
from seglab.experiment.reference import Cut, remember
from seglab.experiment.settings import (
    BASELINE,
    STRATEGIES,
    CheckRows,
    Settings,
    checked_rows_option,
    defaults_for,
)
from seglab.experiment.strategies import warm_up
from seglab.experiment.timing import Pass, timed_pass
from seglab.progress import Progress, Steps
from seglab.progress_bar import finish_with_bar
from seglab.text.columns import text_column
from seglab.text.rows import Rows
from seglab.wording import Message


def run(
    df: pd.DataFrame,
    column: Hashable | None = None,
    *,
    strategy: str = "chunked",
    batch_size: int | None = None,
    sort: bool = False,
    device: str = "auto",
    userdict: UserDict = None,
    repeats: int = 1,
    memory_limit: int | str | None = None,
    check_rows: CheckRows = "auto",
) -> Run:
    """Segment a column with one strategy; measure it, and check it against `monpa.cut`.

    Args:
        strategy: "per_row", "all_at_once", "chunked" or "fast".
        batch_size: Sentences a batch for "chunked". By default 8 on a CPU and 100 on CUDA.
        sort: Whether "chunked" sorts the sentences by length first.
        repeats: Timed passes. `seconds` is their median.
        memory_limit: A cap that makes the device act like a smaller one, such as "512 MiB".
        check_rows: "all", a number of rows, or "auto": all rows up to 40,000 characters.

    Running out of memory is a result, in `failure`. A batch that would kill the process is
    refused with a `SeglabError`.
    """
    rows = Rows.of(text_column(df, column))
    bench = Bench.on(device, userdict)
    size = defaults_for(bench.probe.kind).batch_size if batch_size is None else batch_size
    settings = Settings.of(strategy, size, sort, memory_limit)
    [result] = finish_with_bar(
        measure(rows, [settings], bench, repeats=repeats, check_rows=check_rows)
    )
    if result.failure and result.failure.kind == "refused":
        raise result.failure.error()
    return result


def comparison(batch_size: int, sort: bool, memory_limit: int | str | None) -> list[Settings]:
    """The baseline and every strategy."""
    return [Settings.of(name, batch_size, sort, memory_limit) for name in (BASELINE, *STRATEGIES)]


def measure(
    rows: Rows,
    contenders: Sequence[Settings],
    bench: Bench,
    *,
    repeats: int = 1,
    check_rows: CheckRows = "auto",
    on_run: Callable[[Run], object] = lambda run: None,
) -> Steps[list[Run]]:
    """Repeats take turns, so that a drifting machine treats every contender alike."""
    repeats, check_rows = whole_number("repeats", repeats), checked_rows_option(check_rows)
    require_text(rows)
    if check_rows == "auto" and any(settings.strategy == BASELINE for settings in contenders):
        check_rows = "all"  # the baseline computes the whole reference anyway
    passes: list[list[Pass]] = [[] for _ in contenders]
    runs = []
    for repeat in range(1, repeats + 1):
        for settings, done in zip(contenders, passes, strict=True):
            title = Message(f"run.{settings.strategy}")
            yield Progress(Message("run.warming_up", title=title))
            cold_seconds = warm_up(settings.strategy, bench)
            if repeats > 1:
                title = Message("run.repeat", title=title, repeat=repeat, repeats=repeats)
            if not (done and done[-1].failure):
                done.append((yield from timed_pass(rows, settings, bench, title)))
            if repeat == repeats:
                runs.append(
                    (yield from _conclude(rows, settings, bench, done, cold_seconds, check_rows))
                )
                on_run(runs[-1])
    return runs


def require_text(rows: Rows) -> None:
    if not rows.sentences:
        raise SeglabError("run.no_text", column=rows.column, rows=len(rows))


def _conclude(
    rows: Rows,
    settings: Settings,
    bench: Bench,
    passes: list[Pass],
    cold_seconds: float,
    check_rows: CheckRows,
) -> Steps[Run]:
    if passes[-1].failure:
        passes = passes[-1:]
        check, cut_speed = Check(len(rows), 0), None
    else:
        if settings.strategy == BASELINE:
            _remember_baseline(rows, bench, passes)
        check, cut_speed = yield from check_words(rows, passes[0].words, bench, check_rows)
    return Run(
        settings=settings,
        userdict=bench.dictionary.name,
        machine=bench.machine(),
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        rows=rows,
        times=tuple(each.seconds for each in passes),
        cpu_times=tuple(each.cpu_seconds for each in passes),
        cold_seconds=cold_seconds,
        cut_speed=cut_speed,
        memory=passes[0].memory,
        sentence_words=passes[0].words,
        sentence_batches=passes[0].batch_of_sentence,
        check=check,
        failure=passes[0].failure,
    )


def _remember_baseline(rows: Rows, bench: Bench, passes: list[Pass]) -> None:
    """Times are scaled to add up to the median pass, so that the baseline is 1× itself."""
    first = passes[0]
    scale = median(each.seconds for each in passes) / first.seconds
    for sentence, words, batch in zip(
        rows.sentences, first.words, first.memory.batches, strict=True
    ):
        remember(bench, sentence, Cut(words, batch.seconds * scale))
