"""The notebook that the panel runs in: its kernel, its variables and the files beside it."""

import importlib
import inspect
import re
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa
from IPython.core.getipython import get_ipython

from seglab.engine.devices import in_colab
from seglab.errors import SeglabError
from seglab.files.destination import write_whole
from seglab.files.limits import MAX_UPLOAD_BYTES
from seglab.models.choosing import Model
from seglab.models.hugging_face import is_library_model
from seglab.progress import in_kernel
from seglab.sizes import MIB

FOLDER = Path("seglab-files")

_stops: list[Callable[[], object]] = []


def can_use_threads() -> bool:
    """False in Colab, where a thread's updates never reach the browser (colabtools#3373)."""
    return in_kernel() and not in_colab()


def dataframes() -> dict[str, Any]:
    """The notebook's pandas, polars and Arrow tables, by variable name."""
    return {name: value for name, value in variables().items() if _is_table(value)}


def functions() -> dict[str, Any]:
    """The functions and callable objects written in the notebook that take one argument."""
    return {name: value for name, value in variables().items() if _takes_one(value)}


def models() -> dict[str, Any]:
    """Every variable that can be tried as a model, whatever its signature."""
    return {k: v for k, v in variables().items() if callable(v) or isinstance(v, Model)}


def likely_models() -> list[str]:
    """The names of the functions, and of any pipeline, SentenceTransformer or `Model`."""
    found = models().items()
    return [k for k, v in found if _takes_one(v) or is_library_model(v) or isinstance(v, Model)]


def variables() -> dict[str, Any]:
    found = dict(getattr(get_ipython(), "user_ns", {}))
    return {name: value for name, value in found.items() if not name.startswith("_")}


def after_each_cell(action: Callable[[], object]) -> Callable[[], None]:
    """Call `action` whenever a cell has run, until the function that is returned is called."""
    events = getattr(get_ipython(), "events", None)

    def call(_: object) -> None:
        action()

    def stop() -> None:
        if events and call in events.callbacks["post_run_cell"]:
            events.unregister("post_run_cell", call)

    if events:
        events.register("post_run_cell", call)
    return stop


def _takes_one(value: Any) -> bool:
    with suppress(Exception):  # any object's attributes can run its author's code
        written = value.func if isinstance(value, partial) else value
        is_own = written.__module__ == "__main__" and not inspect.isclass(written)
        return is_own and bool(inspect.signature(value).bind([]))
    return False


def _is_table(value: object) -> bool:
    is_convertible = all(hasattr(type(value), name) for name in ("to_pandas", "columns", "head"))
    return is_convertible or isinstance(value, pd.DataFrame | pa.Table)


def on_main_thread(action: Callable[[], object]) -> None:
    """Call `action` as soon as no cell is running. Without a kernel, it is never called."""
    if main_loop := getattr(getattr(get_ipython(), "kernel", None), "io_loop", None):
        main_loop.add_callback(action)


@contextmanager
def on_interrupt(stop: Callable[[], object]) -> Iterator[None]:
    """Lets the stop button reach a thread's work: an idle kernel ignores its signal."""
    _stops.append(stop)
    on_main_thread(_update_handler)
    try:
        yield
    finally:
        _stops.remove(stop)
        on_main_thread(_update_handler)


def _stop_all(*_: object) -> None:
    for stop in list(_stops):
        stop()


def _update_handler() -> None:
    if signal.getsignal(signal.SIGINT) in (signal.SIG_IGN, _stop_all):
        signal.signal(signal.SIGINT, _stop_all if _stops else signal.SIG_IGN)


def new_file(name: str) -> Path:
    """A path that no file has yet, in the panel's folder beside the notebook."""
    FOLDER.mkdir(exist_ok=True)
    first = FOLDER / Path(name).name
    numbered = (first.with_stem(f"{first.stem}-{number}") for number in count(2))
    return next(path for path in numbered if not path.exists()) if first.exists() else first


def keep_upload(name: str, content: bytes) -> Path:
    """Save an upload, so that code and commands can name it like any other file."""
    if len(content) > MAX_UPLOAD_BYTES:
        raise SeglabError("reading.upload_too_large", name=name, limit=MAX_UPLOAD_BYTES // MIB)
    same = FOLDER / Path(name).name
    if same.is_file() and same.read_bytes() == content:
        return same
    return write_whole(new_file(name), content)


def first_version(path: str) -> str:
    """An upload's path without the number that `new_file` or a browser added to it."""
    is_upload = Path(path).parent == FOLDER
    return re.sub(r"(-\d+| \(\d+\))*(?=\.\w+$)", "", path) if is_upload else path


def typed_path(typed: str) -> str:
    return typed.strip().strip("\"'")  # "Copy as path" adds the quotes


def start_download(paths: Sequence[Path]) -> None:
    """Starts a download in Colab, whose frames may block a link. Several go as one zip."""
    if not in_colab():
        return
    path = paths[0]
    if len(paths) > 1:
        path = new_file("charts.zip")
        with ZipFile(path, "w") as archive:
            for each in paths:
                archive.write(each, each.name)
    with suppress(ImportError):
        importlib.import_module("google.colab.files").download(str(path))


def show_whole_output() -> None:
    """Stops Colab from putting an output of over 1,000 pixels in a frame that scrolls."""
    if in_colab():
        with suppress(ImportError, AttributeError):
            importlib.import_module("google.colab.output").no_vertical_scroll()
