"""Running a job's tasks on Dask's workers. Needs the `dask` extra."""

import multiprocessing
import pickle
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from typing import Any, Generic, TypeVar, cast
from uuid import uuid4

from seglab.errors import SeglabError
from seglab.job.survey import Tell
from seglab.wording import Message

T = TypeVar("T")

_CONNECT_SECONDS = 10
# One task at a time in a process, on all the worker's threads, so its GPU holds only one batch.
_ONE_TASK = threading.Lock()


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


class Parcel(Generic[T]):
    """A value that each worker unpickles once, however often Dask moves it or drops its copy."""

    def __init__(self, value: T | None, pickled: bytes | None = None) -> None:
        self._value, self._pickled = value, pickled

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        # The number keeps a later job from taking what an earlier one loaded.
        self._pickled = self._pickled or cloudpickle.dumps((uuid4(), self._value))
        return Parcel, (None, self._pickled)

    def open(self) -> T:
        return cast(T, _unpickled(self._pickled)[1]) if self._value is None else self._value


_unpickled = lru_cache(maxsize=2)(pickle.loads)


class DaskCluster:
    """Only texts and results are sent, so the workers need no shared disk."""

    def __init__(self, client: Any) -> None:
        self._client, self._turns = client, count()

    def share(self, parcel: Parcel[Any]) -> Any:
        """A first argument for `results`, which is sent to the cluster only once."""
        return self._client.submit(_Task(lambda: parcel), key=f"seglab-{uuid4()}")

    def results(
        self, function: Callable[..., T], calls: Iterable[Sequence[Any]], *shared: Any
    ) -> Generator[T, None, None]:
        """`function(*shared, *arguments)` for each call, in the order in which they finish."""
        from distributed import KilledWorker, as_completed

        futures = []
        try:
            # Dask would otherwise give every task to the worker that holds what they share.
            workers = list(self._client.nthreads()) if shared else []
            for arguments in calls:
                place = {}
                if workers:
                    worker = workers[next(self._turns) % len(workers)]
                    place = {"workers": [worker], "allow_other_workers": True}
                task, key = _Task(function, *arguments), f"seglab-{uuid4()}"
                futures.append(self._client.submit(task, *shared, key=key, **place))
            for future in as_completed(futures, loop=self._client.loop):
                yield future.result()
        except (KilledWorker, CancelledError, ImportError, OSError, RuntimeError) as error:
            raise SeglabError("job.cluster_failed", cause=_cause(error)) from error
        finally:
            for future in futures:
                future.release()


class _Task:
    """A call on a worker. It hides its arguments from Dask, which would search them for keys."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._function, self._arguments = function, arguments

    def __call__(self, *shared: Parcel[Any]) -> Any:
        with on_worker():
            return self._function(*(each.open() for each in shared), *self._arguments)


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
