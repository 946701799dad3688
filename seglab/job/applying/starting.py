"""Makes a job ready: surveys the table, loads the model, and checks a sample."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

from seglab.errors import SeglabError, whole_number
from seglab.job.applying.first_check import checking
from seglab.job.applying.job import Job, RowReader, distinct_texts, naming_the_row, windows_of
from seglab.job.applying.runner import ClusterRunner, Runner
from seglab.job.cluster import DaskCluster
from seglab.job.survey import Chunks, Tell, surveying
from seglab.models.choosing import Model, as_model, checked_change
from seglab.progress import Progress, Steps
from seglab.runs.options import Options
from seglab.text.rows import Rows
from seglab.wording import Message

_USUALLY_CHECKED, _MOST_CHECKED = 16, 400  # texts. The survey's sample has no more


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
    keep_finished: bool = False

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
) -> Steps[Job]:
    """`has_workers` is for a Dask DataFrame, whose workers may have another device."""
    survey = yield from surveying(chunks, request.column, request.pair, tell=tell)
    yield Progress(Message("job.loading"))
    given = request.model
    given = given if given is None or isinstance(given, Model) else Model(given)
    chosen = as_model(given, dtype=request.dtype, max_length=request.max_length)
    sampled = chosen.rows_of(*(column for _, column in survey.sample.items()))
    if not sampled.sentences:
        raise SeglabError("run.no_text", column=survey.columns[0], rows=survey.rows)
    count = _USUALLY_CHECKED if request.check_rows in ("auto", 0) else int(request.check_rows)
    sample = _sample_of(distinct_texts(sampled), count)

    asked = Runner(given, request.dtype, request.max_length, request.device, sample)
    here = asked.for_this_machine() if cluster or has_workers else asked
    with naming_the_row(sample):
        model, _ = yield from here.loading()
        reader = RowReader(survey.columns, bool(sampled.pairs), model.splits_rows)
        workers = ClusterRunner(cluster, asked) if cluster else here
        job = Job(survey, reader, request.options, here, workers, tell)
    for warning in model.warnings:
        tell(warning)
    if request.check_rows:
        yield from checking(job, reader.rows_of(next(windows_of(chunks))))
    return job


def _sample_of(texts: Rows, count: int) -> Rows:
    """The first few, which are random, and the shortest and the longest."""
    extremes = int(texts.lengths.argmin()), int(texts.lengths.argmax())
    return texts.take(sorted({*range(min(count, len(texts))), *extremes}))
