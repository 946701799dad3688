"""From a DataFrame to finished runs."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import UTC, datetime
from statistics import median
from typing import Any

import pandas as pd

from seglab.engine.userdict import UserDict
from seglab.errors import SeglabError, warn, whole_number
from seglab.models.base import BaseModel
from seglab.models.check import Check
from seglab.models.choosing import as_model, prepare
from seglab.models.warm_up import cold_start, warm_up
from seglab.probes.context import RunContext
from seglab.probes.turns import in_turn
from seglab.progress import Progress, Steps, finish_with_bar
from seglab.runs.checking import CheckRows, checked_rows_option, checking
from seglab.runs.options import options_in
from seglab.runs.own_strategy import Batcher
from seglab.runs.records import Run
from seglab.runs.settings import Settings, require_change
from seglab.runs.side_by_side import share_cut
from seglab.runs.strategies import compared_by_default, listed, strategy_for
from seglab.runs.timing import Pass, timed_pass
from seglab.text.columns import text_columns
from seglab.text.rows import Rows
from seglab.wording import Message


def run(
    df: pd.DataFrame,
    column: Hashable | None = None,
    *,
    pair: Hashable | None = None,
    strategy: str | Batcher = "chunked",
    model: object = None,
    dtype: object = None,
    max_length: int | None = None,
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
        pair: A second column, for a `model` that takes two texts together, such as a reranker.
            The model is then given a list of `(first, second)` tuples.
        strategy: "per_row", "all_at_once", "chunked", "fast" or "draft". Or a function that takes
            the list of sentences, and returns or yields batches of their positions.
        model: In place of monpa: a function from a list of texts to a result for each, a Hugging
            Face name or folder, or a `Model`. It is checked against one text at a time.
        dtype: "float32", "float16" or "bfloat16", or torch's own, to run that model in.
        max_length: The most tokens of a text that it reads. With either of these, the run is
            checked against the model as given, and your own object is left as it was.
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
    options = options_in(locals())
    texts, context = text_columns(df, column, pair), RunContext.on(device, userdict)
    chosen = as_model(model, dtype=dtype, max_length=max_length)
    rows, settings = _planned(texts, context, chosen, [strategy], options, userdict)
    [result] = finish_with_bar(in_turn(comparing(rows, context, settings, repeats, check_rows)))
    if result.failure and result.failure.kind == "refused":
        raise result.failure.error()
    return result


def compare(
    df: pd.DataFrame,
    column: Hashable | None = None,
    *,
    pair: Hashable | None = None,
    strategies: str | Batcher | Iterable[str | Batcher] | None = None,
    model: object = None,
    dtype: object = None,
    max_length: int | None = None,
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
    fit in memory gives a run with a `failure`, and the others go on. With a `dtype` or a
    `max_length`, the last strategy also runs the model as given, to show what they save.
    """
    options = options_in(locals())
    texts, context = text_columns(df, column, pair), RunContext.on(device, userdict)
    chosen = as_model(model, dtype=dtype, max_length=max_length)
    given = compared_by_default(chosen) if strategies is None else listed(strategies)
    rows, settings = _planned(texts, context, chosen, given, options, userdict)
    steps = comparing(rows, context, with_original(settings), repeats, check_rows)
    return finish_with_bar(in_turn(steps))


def _planned(
    texts: Sequence["pd.Series[Any]"],
    context: RunContext,
    chosen: BaseModel,
    strategies: Iterable[str | Batcher],
    options: dict[str, Any],
    userdict: UserDict,
) -> tuple[Rows, list[Settings]]:
    """The rows, and each strategy's settings with the model prepared for them."""
    if userdict is not None and not chosen.reference.uses_dictionary:
        raise SeglabError("model.no_dictionary")
    rows, prepared = prepare(chosen, chosen.rows_of(*texts), context.device)
    usual = context.kind.batch_size
    settings = [
        Settings.of(strategy_for(each, rows), prepared, usual_batch_size=usual, **options)
        for each in strategies
    ]
    require_change(prepared, settings)
    warn(ignoring_dictionary([each.model for each in settings], context))
    return rows, settings


def with_original(chosen: Sequence[Settings]) -> list[Settings]:
    """Before the last that has a `dtype` or a `max_length`, adds its batching without them."""
    changed = [at for at, each in enumerate(chosen) if each.model.is_changed]
    if not changed:
        return list(chosen)
    return [*chosen[: changed[-1]], chosen[changed[-1]].as_given, *chosen[changed[-1] :]]


def ignoring_dictionary(models: Iterable[BaseModel], context: RunContext) -> list[Message]:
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
    rows.require_text()
    if check_rows == "auto" and any(each.gives_the_reference for each in passes):
        check_rows = "all"  # which then costs nothing
    runs: dict[Settings, Run] = {}
    rows_of = {each: rows if each.model.is_changed else rows.limited_to(None) for each in passes}
    try:
        for repeat in range(1, repeats + 1):
            for settings, done in passes.items():
                title = settings.title
                yield Progress(Message("run.warming_up", title=title))
                warm_up(settings.model, context)
                if repeats > 1:
                    title = Message("run.repeat", title=title, repeat=repeat, repeats=repeats)
                if not (done and done[-1].failure):
                    done.append(
                        (yield from timed_pass(rows_of[settings], settings, context, title))
                    )
                if repeat == repeats:
                    run = _unchecked_run(rows_of[settings], settings, context, done)
                    speed = next(filter(None, (each.cut_speed for each in runs.values())), None)
                    runs[settings] = yield from checking(run, context, check_rows, speed)
                    on_run(runs[settings])
    finally:
        for settings, done in passes.items():
            if done and settings not in runs:
                on_run(_unchecked_run(rows_of[settings], settings, context, done))
    return share_cut(list(runs.values()))


def _unchecked_run(rows: Rows, settings: Settings, context: RunContext, passes: list[Pass]) -> Run:
    passes = passes[-1:] if passes[-1].failure else passes
    first, times = passes[0], tuple(each.seconds for each in passes)
    is_cut = settings.strategy.is_baseline and not first.failure
    return Run(
        settings=settings,
        userdict=context.dictionary.name,
        machine=context.machine(),
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        rows=rows,
        times=times,
        cpu_times=tuple(each.cpu_seconds for each in passes),
        cold_seconds=cold_start(settings.model, context),
        cut_speed=rows.characters / median(times) if is_cut else None,
        memory=first.memory,
        sentence_outputs=first.outputs,
        sentence_batches=first.batch_of_sentence,
        check=Check(len(rows), 0),
        failure=first.failure,
    )
