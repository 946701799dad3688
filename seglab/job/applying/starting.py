"""Makes a job ready: surveys the table, loads the model, and checks a sample."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal

from seglab.errors import SeglabError, whole_number
from seglab.job.applying.job import (
    Job,
    RowReader,
    batches_of,
    distinct_texts,
    naming_the_row,
    with_lengths,
)
from seglab.job.applying.runner import ClusterRunner, Runner
from seglab.job.cluster import DaskCluster
from seglab.job.survey import Chunks, Tell, surveying
from seglab.models.check import Check
from seglab.models.choosing import Model, as_model, checked_change
from seglab.progress import Progress, Steps
from seglab.runs.options import Options
from seglab.text.rows import Rows
from seglab.wording import Message, in_a_row

_USUALLY_CHECKED, _MOST_CHECKED = 24, 400  # texts. The survey's sample has no more
_WRONG_THOUGH_EQUAL = "not_finite", "overflow"


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `seglab.apply` that say what to run. It refuses wrong ones at once."""

    column: Hashable | None = None
    pair: Hashable | None = None
    model: object = None
    dtype: object = None
    max_length: int | None = None
    options: Options = Options(sort=True)  # noqa: RUF009  it is frozen
    device: str = "auto"
    check_rows: int | Literal["auto"] = "auto"

    def __post_init__(self) -> None:
        checked_change(self.dtype, self.max_length, is_monpa=self.model is None)
        if self.check_rows != "auto":
            whole_number("check_rows", self.check_rows, least=0, most=_MOST_CHECKED)


def starting(
    chunks: Chunks,
    request: Request,
    *,
    tell: Tell,
    cluster: DaskCluster | None = None,
    has_workers: bool = False,
) -> Steps[tuple[Job, dict[str, Any]]]:
    """The job, and the results of its sample by text. `has_workers` is for a Dask DataFrame."""
    survey = yield from surveying(chunks, request.column, request.pair, tell=tell)
    yield Progress(Message("job.loading"))
    given = request.model
    given = given if given is None or isinstance(given, Model) else Model(given)
    chosen = as_model(given, dtype=request.dtype, max_length=request.max_length)
    sampled = chosen.rows_of(*(column for _, column in survey.sample.items()))
    if not sampled.sentences:
        raise SeglabError("run.no_text", column=survey.columns[0], rows=survey.rows)
    count = _USUALLY_CHECKED if request.check_rows in ("auto", 0) else int(request.check_rows)
    sample = _first_and_longest(distinct_texts(sampled), count)

    runner = Runner(given, request.dtype, request.max_length, request.device, sample)
    workers = ClusterRunner(cluster, runner) if cluster else runner
    if cluster or has_workers:
        runner = runner.for_this_machine()
    with naming_the_row(sample):
        model, context = yield from runner.loading()
        for warning in model.warnings:
            tell(warning)
        reader = RowReader(survey.columns, bool(sampled.pairs), model.splits_rows)
        job = Job(survey, reader, request.options, runner, workers if cluster else runner, tell)

        yield Progress(Message(model.wording("run.checking")))
        sample = with_lengths(sample, model)
        plan, results = job.plan(sample), dict[str, Any]()
        for found in job.finishing(batches_of(sample, plan)):
            results |= found
    outputs = [results[text] for text in sample.sentences]
    if request.check_rows:
        every_row = list(range(len(sample)))
        check, _ = yield from model.checking(sample, outputs, plan, every_row, context)
        _stop_if_wrong(check, tell)
    return job, dict(zip(sample.sentences, outputs, strict=True))


def _first_and_longest(texts: Rows, count: int) -> Rows:
    return texts.take(sorted({*range(min(count, len(texts))), int(texts.lengths.argmax())}))


def _stop_if_wrong(check: Check, tell: Tell) -> None:
    if check.passed:
        return
    if check.outcome == "different" or check.doubt in _WRONG_THOUGH_EQUAL:
        found = {"figures": in_a_row(*check.messages()), "cause": Message("apply.no_cause")}
        if check.diagnosis:
            [found["cause"]] = check.diagnosis
        raise SeglabError("apply.check_failed", **found)
    for doubt in check.diagnosis or check.messages():
        tell(doubt)
