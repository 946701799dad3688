"""The only module that imports monpa. Its import has side effects, and its settings are global."""

import copy
import hashlib
import io
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from seglab.engine.dictionary import Dictionary
from seglab.errors import SeglabError

_KNOWN_WEIGHTS = "171a87641bafe3b1c83331be67f81ce0cb724b84d52c02465683da52b88c697a"
_LOCK = threading.RLock()


@dataclass(frozen=True)
class MonpaModel:
    """A private copy of monpa's network, with its two vocabularies."""

    network: torch.nn.Module
    character_ids: dict[str, int]
    tag_names: list[str]


@contextmanager
def real_monpa(device: torch.device, dictionary: Dictionary | None = None) -> Iterator[Any]:
    """The monpa module, set to a device and a dictionary. Restores the user's settings after."""
    with _LOCK:
        monpa, _ = _import_quietly()
        saved = monpa._args.device, monpa._userdict
        monpa._args.device = device
        monpa._userdict = dictionary.in_monpa_form if dictionary else []
        try:
            yield monpa
        finally:
            monpa._args.device, monpa._userdict = saved


def copy_model() -> MonpaModel:
    with _LOCK:
        monpa, _ = _import_quietly()
        if not _is_known(path := Path(monpa.path_model)):
            raise SeglabError("engine.unknown_weights", path=path)
        return MonpaModel(
            network=copy.deepcopy(monpa._model).to("cpu", torch.float32).requires_grad_(False),
            character_ids=dict(monpa._in_tokenizer.vocab),
            tag_names=list(monpa._out_tokenizer.vocab),
        )


def move_monpa_off_the_gpu() -> None:
    """Free what monpa's weights hold on a GPU. monpa moves them back at its next call there."""
    with _LOCK:
        _import_quietly()[0]._model.to("cpu")


def import_seconds() -> float:
    """How long the first import of monpa took."""
    with _LOCK:
        return _import_quietly()[1]


@cache
def _import_quietly() -> tuple[Any, float]:
    started = time.perf_counter()
    # monpa's logging.basicConfig does nothing while the root logger has a handler.
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        with (
            redirect_stdout(io.StringIO()),
            torch.random.fork_rng(devices=[]),
            torch.inference_mode(False),
            patch.object(torch, "load", partial(_load, torch.load)),
        ):
            import monpa
    except Exception as error:  # a damaged weights file fails in many ways inside torch.load
        raise SeglabError("engine.monpa_broken", cause=str(error).partition("\n")[0]) from error
    finally:
        logging.root.removeHandler(placeholder)
    return monpa, time.perf_counter() - started


def _load(load: Callable[..., Any], file: Any, *arguments: Any, **options: Any) -> Any:
    """`torch.load` that trusts monpa's known weights, whose format torch 2.16 otherwise refuses."""
    if isinstance(file, str) and _is_known(Path(file)):
        options["weights_only"] = False
    return load(file, *arguments, **options)


def _is_known(weights: Path) -> bool:
    return hashlib.sha256(weights.read_bytes()).hexdigest() == _KNOWN_WEIGHTS
