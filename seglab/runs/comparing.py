"""From a DataFrame to finished runs."""

from collections.abc import Callable, Hashable, Iterable
from datetime import UTC, datetime
from statistics import median

import pandas as pd

from seglab.engine.userdict import UserDict
from seglab.errors import whole_number
from seglab.progress import Progress, Steps, finish_with_bar
from seglab.runs.check import check_words, remember
from seglab.runs.context import RunContext
from seglab.runs.records import Check, Run
from seglab.runs.settings import (
    CheckRows,
    Settings,
    checked_rows_option,
    require_text,
)
from seglab.runs.strategies import BASELINE, STRATEGIES
from seglab.runs.timing import Pass, timed_pass, warm_up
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
        strategy: "per_row", "all_at_once", "chunked", "fast" or "draft".
        batch_size: Sentences a batch for "chunked". By default 8 on a CPU and 100 on CUDA.
        sort: Whether "chunked" sorts the sentences by length first.
        repeats: Timed passes. `seconds` is their median.
        memory_limit: A cap that makes the device act like a smaller one, such as "512 MiB".
        check_rows: "all", a number of rows, or "auto": all rows up to 40,000 characters.

    Running out of memory is a result, in `failure`. A batch that would kill the process is
    refused with a `SeglabError`.
    """
    [result] = compare(
        df,
        column,
        strategies=[strategy],
        batch_size=batch_size,
        sort=sort,
        device=device,
        userdict=userdict,
        repeats=repeats,
        memory_limit=memory_limit,
        check_rows=check_rows,
    )
    if result.failure and result.failure.kind == "refused":
        raise result.failure.error()
    return result


def compare(
    df: pd.DataFrame,
    column: Hashable | None = None,
    *,
    strategies: str | Iterable[str] | None = None,
    batch_size: int | None = None,
    sort: bool = False,
    device: str = "auto",
    userdict: UserDict = None,
    repeats: int = 1,
    memory_limit: int | str | None = None,
    check_rows: CheckRows = "auto",
) -> list[Run]:
    """The panel's Compare all: a run of each exact strategy, and of "cut", the baseline.

    Takes the options of `run`. `strategies` picks some of them. A strategy that does not fit in
    memory gives a run with a `failure`, and the others go on.
    """
    steps = comparing(
        Rows.of(text_column(df, column)),
        RunContext.on(device, userdict),
        [strategies] if isinstance(strategies, str) else strategies,
        batch_size=batch_size,
        sort=sort,
        repeats=repeats,
        memory_limit=memory_limit,
        check_rows=check_rows,
    )
    return finish_with_bar(steps)


def comparing(
    rows: Rows,
    context: RunContext,
    strategies: Iterable[str] | None = None,
    *,
    batch_size: int | None = None,
    sort: bool = False,
    repeats: int = 1,
    memory_limit: int | str | None = None,
    check_rows: CheckRows = "auto",
    on_run: Callable[[Run], object] = lambda run: None,
) -> Steps[list[Run]]:
    """`compare` in steps. Repeats take turns, so that a drifting machine treats all alike."""
    if strategies is None:
        strategies = [name for name, each in STRATEGIES.items() if each.in_compare_all]
    size = context.kind.batch_size if batch_size is None else batch_size
    passes: dict[Settings, list[Pass]] = {
        Settings.of(name, size, sort, memory_limit): [] for name in strategies
    }
    repeats, check_rows = whole_number("repeats", repeats), checked_rows_option(check_rows)
    require_text(rows)
    if check_rows == "auto" and any(settings.definition is BASELINE for settings in passes):
        check_rows = "all"  # the baseline computes the whole reference anyway
    runs = []
    cut_speed = None  # the baseline's, once it has run in this comparison
    for repeat in range(1, repeats + 1):
        for settings, done in passes.items():
            title = settings.title
            yield Progress(Message("run.warming_up", title=title))
            cold_seconds = warm_up(settings.model, context)
            if repeats > 1:
                title = Message("run.repeat", title=title, repeat=repeat, repeats=repeats)
            if not (done and done[-1].failure):
                done.append((yield from timed_pass(rows, settings, context, title)))
            if repeat == repeats:
                if settings.definition is BASELINE and not done[-1].failure:
                    cut_speed = rows.characters / median(each.seconds for each in done)
                    for sentence, words in zip(rows.sentences, done[0].words, strict=True):
                        remember(context, sentence, words)
                run = yield from _checked_run(
                    rows, settings, context, done, cold_seconds, check_rows, cut_speed
                )
                runs.append(run)
                on_run(run)
    return runs


def _checked_run(
    rows: Rows,
    settings: Settings,
    context: RunContext,
    passes: list[Pass],
    cold_seconds: float,
    check_rows: CheckRows,
    cut_speed: float | None,
) -> Steps[Run]:
    if passes[-1].failure:
        passes = passes[-1:]
        check, cut_speed = Check(len(rows), 0), None
    else:
        exact = settings.model.is_exact
        check, timed = yield from check_words(
            rows, passes[0].words, context, check_rows, exact=exact, timed=cut_speed is None
        )
        cut_speed = (cut_speed or timed) if check.checked_rows else None
    return Run(
        settings=settings,
        userdict=context.dictionary.name,
        machine=context.machine(),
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
