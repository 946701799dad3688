"""From a DataFrame to finished runs."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from statistics import median

import pandas as pd

from seglab.engine.userdict import UserDict
from seglab.errors import SeglabError, warn, whole_number
from seglab.progress import Progress, Steps, finish_with_bar
from seglab.runs.check import check_words, remember
from seglab.runs.context import RunContext, in_turn
from seglab.runs.models import MONPA_CUT, Backend
from seglab.runs.own_strategy import Batcher
from seglab.runs.records import Check, Run, share_cut
from seglab.runs.settings import (
    CheckRows,
    Settings,
    batches_or_name,
    checked_rows_option,
    require_text,
    rows_and_model,
)
from seglab.runs.strategies import BASELINE, compared_by_default, listed
from seglab.runs.timing import Pass, cold_start, timed_pass, warm_up
from seglab.text.columns import text_column
from seglab.text.rows import Rows
from seglab.wording import Message


def run(
    df: pd.DataFrame,
    column: Hashable | None = None,
    *,
    strategy: str | Batcher = "chunked",
    model: object = None,
    batch_size: int | None = None,
    max_tokens: int | None = None,
    sort: bool = False,
    device: str = "auto",
    userdict: UserDict = None,
    repeats: int = 1,
    memory_limit: int | str | None = None,
    check_rows: CheckRows = "auto",
    name: str | None = None,
) -> Run:
    """Segment a column with one strategy; measure it, and check it against `monpa.cut`.

    Args:
        strategy: "per_row", "all_at_once", "chunked", "fast" or "draft". Or a function that takes
            the list of sentences, and returns or yields batches of their positions.
        model: In place of monpa: a function from a list of texts to a result for each, a Hugging
            Face name or folder, or a `Model`. It is checked against one text at a time.
        batch_size: Sentences a batch for "chunked". By default 8 on a CPU and 100 on CUDA.
        max_tokens: Closes a "chunked" batch before its sentences × its longest would pass this.
            A `batch_size` then applies only if you give one.
        sort: Whether "chunked" sorts the sentences by length first.
        repeats: Timed passes. `seconds` is their median.
        memory_limit: A cap that makes the device act like a smaller one, such as "512 MiB".
        check_rows: "all", a number of rows, or "auto": all rows up to 40,000 characters.
        name: For charts and for marking. By default the strategy's or the function's.

    Running out of memory is a result, in `failure`. A batch that would kill the process is
    refused with a `SeglabError`.
    """
    [result] = compare(
        df,
        column,
        strategies=[strategy],
        model=model,
        batch_size=batch_size,
        max_tokens=max_tokens,
        sort=sort,
        device=device,
        userdict=userdict,
        repeats=repeats,
        memory_limit=memory_limit,
        check_rows=check_rows,
        name=name,
    )
    if result.failure and result.failure.kind == "refused":
        raise result.failure.error()
    return result


def compare(
    df: pd.DataFrame,
    column: Hashable | None = None,
    *,
    strategies: str | Batcher | Iterable[str | Batcher] | None = None,
    model: object = None,
    batch_size: int | None = None,
    max_tokens: int | None = None,
    sort: bool = False,
    device: str = "auto",
    userdict: UserDict = None,
    repeats: int = 1,
    memory_limit: int | str | None = None,
    check_rows: CheckRows = "auto",
    name: str | None = None,
) -> list[Run]:
    """The panel's Compare all: a run of each exact strategy, and of "cut", the baseline.

    Takes the options of `run`. `strategies` has names, or your own functions. One that does not
    fit in memory gives a run with a `failure`, and the others go on.
    """
    if model is not None and userdict is not None:
        raise SeglabError("model.no_dictionary")
    texts, context = text_column(df, column), RunContext.on(device, userdict)
    rows, own = rows_and_model(model, texts, context.device)
    given = compared_by_default(own) if strategies is None else listed(strategies)
    chosen = [batches_or_name(each, rows) for each in given]
    if batch_size is None and max_tokens is None:
        batch_size = context.kind.batch_size
    settings = [
        Settings.of(e, batch_size, sort, memory_limit, max_tokens, name, own) for e in chosen
    ]
    warn(ignoring_dictionary([each.model for each in settings], context))
    return finish_with_bar(in_turn(comparing(rows, context, settings, repeats, check_rows)))


def ignoring_dictionary(models: Iterable[Backend], context: RunContext) -> list[Message]:
    """What to say before a run, if there is a dictionary that any of these would not use."""
    is_ignored = context.dictionary.tags and not all(each.uses_dictionary for each in models)
    return [Message("run.ignores_dictionary")] if is_ignored else []


def comparing(
    rows: Rows,
    context: RunContext,
    chosen: Iterable[Settings],
    repeats: int = 1,
    check_rows: CheckRows = "auto",
    on_run: Callable[[Run], object] = lambda run: None,
) -> Steps[list[Run]]:
    """`compare` in steps. Repeats take turns, so that a drifting machine treats all alike.

    If it is stopped, `on_run` still gets a run of the passes that had finished, with no check.
    """
    passes: dict[Settings, list[Pass]] = {settings: [] for settings in chosen}
    repeats, check_rows = whole_number("repeats", repeats), checked_rows_option(check_rows)
    require_text(rows)
    if check_rows == "auto" and any(settings.model is MONPA_CUT for settings in passes):
        check_rows = "all"  # the baseline computes the whole reference anyway
    runs: dict[Settings, Run] = {}
    try:
        for repeat in range(1, repeats + 1):
            for settings, done in passes.items():
                title = settings.title
                yield Progress(Message("run.warming_up", title=title))
                warm_up(settings.model, context)
                if repeats > 1:
                    title = Message("run.repeat", title=title, repeat=repeat, repeats=repeats)
                if not (done and done[-1].failure):
                    done.append((yield from timed_pass(rows, settings, context, title)))
                if repeat == repeats:
                    run = _unchecked_run(rows, settings, context, done)
                    speed = next(filter(None, (each.cut_speed for each in runs.values())), None)
                    runs[settings] = yield from checking(run, context, check_rows, speed)
                    on_run(runs[settings])
    finally:
        for settings, done in passes.items():
            if done and settings not in runs:
                on_run(_unchecked_run(rows, settings, context, done))
    return share_cut(list(runs.values()))


def checking(
    run: Run, context: RunContext, check_rows: CheckRows, cut_speed: float | None = None
) -> Steps[Run]:
    """The run with its check. `cut` is timed on the way, unless its speed is known."""
    if run.failure:
        return run
    if run.settings.model is MONPA_CUT:
        for sentence, words in zip(run.rows.sentences, run.sentence_words, strict=True):
            remember(context, sentence, words)
    speed, found = run.cut_speed or cut_speed, run.sentence_words or [(e,) for e in run.results]
    check, timed = yield from check_words(
        run.rows, found, context, check_rows, run.settings, timed=not speed
    )
    return replace(run, check=check, cut_speed=speed or timed)


def _unchecked_run(rows: Rows, settings: Settings, context: RunContext, passes: list[Pass]) -> Run:
    passes = passes[-1:] if passes[-1].failure else passes
    first, times = passes[0], tuple(each.seconds for each in passes)
    is_cut = settings.definition is BASELINE and not first.failure
    return Run(
        settings=settings,
        userdict=None if settings.own_model else context.dictionary.name,
        machine=context.machine(),
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        rows=rows,
        times=times,
        cpu_times=tuple(each.cpu_seconds for each in passes),
        cold_seconds=cold_start(settings.model, context),
        cut_speed=rows.characters / median(times) if is_cut else None,
        memory=first.memory,
        sentence_words=() if settings.own_model else first.words,
        results=tuple(result for [result] in first.words) if settings.own_model else (),
        sentence_batches=first.batch_of_sentence,
        check=Check(len(rows), 0),
        failure=first.failure,
    )
