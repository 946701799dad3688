"""Running a job's tasks on Dask's workers. Needs the `dask` extra."""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from uuid import uuid4

import pandas as pd

from seglab.errors import SeglabError
from seglab.job.survey import Tell
from seglab.wording import Message

T = TypeVar("T")

_CONNECT_SECONDS = 10
# One task at a time in a process, on all the worker's threads, so its GPU holds only one batch.
_ONE_TASK = threading.Lock()


def is_lazy(df: object) -> bool:
    """Whether it is a Dask DataFrame. It does not import Dask to find out."""
    dask = sys.modules.get("dask.dataframe")
    return dask is not None and isinstance(df, dask.DataFrame)


def only_text_column(df: Any) -> Hashable | None:
    """The one column of strings in a Dask DataFrame, whose values are out of reach."""
    texts = [name for name, dtype in df.dtypes.items() if pd.api.types.is_string_dtype(dtype)]
    return texts[0] if len(texts) == 1 else None


def with_arrow_columns(meta: pd.DataFrame, names: Iterable[str], kind: Any) -> pd.DataFrame:
    """Declares new columns' type to Dask, which takes objects for strings when it writes them.

    The partitions still hold nested values as objects. Otherwise a Parquet file would record the
    name of a nested Arrow type, and pandas refuses to read that.
    """
    return meta.assign(**dict.fromkeys(names, pd.Series([], meta.index, pd.ArrowDtype(kind))))


@contextmanager
def on_worker() -> Iterator[None]:
    """Gives the block the worker's threads and device to itself."""
    import torch

    with _ONE_TASK:
        before = torch.get_num_threads()
        torch.set_num_threads(_worker_threads() or before)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def _worker_threads() -> int | None:
    """The threads that a task may use. None under the threaded scheduler, to leave torch alone."""
    with suppress(ImportError, ValueError):
        from distributed import get_worker

        return int(get_worker().state.nthreads)
    return 1 if multiprocessing.parent_process() else None  # one process for each core


class DaskCluster:
    """Only texts and results are sent, so the workers need no shared disk."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def share(self, value: object) -> Any:
        """An argument for `results`. Each worker keeps one copy for as long as it is in use."""
        return self._submit(lambda: value, ())

    def results(
        self, function: Callable[..., T], calls: Iterable[Sequence[Any]]
    ) -> Generator[T, None, None]:
        """The function's result for each list of arguments, in the order in which they finish."""
        from distributed import KilledWorker, as_completed

        futures = []
        try:
            for arguments in calls:
                futures.append(self._submit(function, arguments))
            for future in as_completed(futures, loop=self._client.loop):
                yield future.result()
        except (KilledWorker, CancelledError, ImportError, OSError, RuntimeError) as error:
            raise SeglabError("job.cluster_failed", cause=_cause(error)) from error
        finally:
            for future in futures:
                future.release()

    def _submit(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        """Shared arguments come first."""
        from distributed import Future

        shared = [each for each in arguments if isinstance(each, Future)]
        task = _Task(function, *arguments[len(shared) :])
        return self._client.submit(task, *shared, key=f"seglab-{uuid4()}")


class _Task:
    """A call on a worker. It hides its arguments from Dask, which would search them for keys."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._function, self._arguments = function, arguments

    def __call__(self, *shared: Any) -> Any:
        with on_worker():
            return self._function(*shared, *self._arguments)


@contextmanager
def connect(address: str | None, tell: Tell) -> Iterator[DaskCluster | None]:
    """The cluster at that address, or None for no address."""
    if not address:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise SeglabError("job.no_dask") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SeglabError("job.no_scheduler", address=address, cause=_cause(error)) from error
    with client:
        if not client.nthreads():
            tell(Message("job.no_workers"))
        yield DaskCluster(client)


def _cause(error: BaseException) -> str:
    return str(error).partition("\n")[0] or type(error).__name__
