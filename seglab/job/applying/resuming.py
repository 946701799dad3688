"""A job's results in its checkpoint, and whether those of an earlier run still hold.

They are kept by text, so the finished rows stay valid when other rows of the input are edited.
"""

import hashlib
import json
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from seglab.errors import SeglabError
from seglab.job.applying.job import Job, Results, naming_the_row
from seglab.job.applying.runner import ModelFailed, TextFailed
from seglab.job.applying.starting import Request
from seglab.job.applying.stored import decoded, encoded, stored
from seglab.job.cells import Cell
from seglab.job.checkpoint import Checkpoint, Codec, Identity, open_checkpoint
from seglab.text.pairs import Pair
from seglab.wording import Message

_SAVE_SECONDS = 1  # each save waits for the disk, which can take longer than a batch on a GPU
_WITNESSES = 8
_SAVED_WITNESSES = TypeAdapter(list[tuple[Cell, str]])


class SavedResults(Results):
    """The results in a checkpoint, in their stored form."""

    def __init__(self, checkpoint: Checkpoint[Any]) -> None:
        self._checkpoint, self._saved_at = checkpoint, time.monotonic()
        self._waiting: dict[Cell, Any] = {}
        self._rows_done = 0

    def __contains__(self, text: object) -> bool:
        return isinstance(text, str) and self._checkpoint.has(_cell(text))

    def add(self, results: dict[str, Any], rows_done: int) -> None:
        self._waiting |= {_cell(text): each for text, each in stored(results).items()}
        self._rows_done = rows_done
        if time.monotonic() - self._saved_at >= _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        waiting, self._waiting = self._waiting, {}
        if waiting:
            self._checkpoint.save(waiting, self._rows_done)
        self._saved_at = time.monotonic()

    def find(self, texts: Sequence[str]) -> list[Any]:
        cells = list(map(_cell, texts))
        found = self._checkpoint.find(dict.fromkeys(cells))
        if not all(cell in found for cell in cells):
            raise SeglabError("job.changed_meanwhile")
        return [found[cell] for cell in cells]


@contextmanager
def saved_results(path: Path | None, job: Job, request: Request) -> Iterator[SavedResults]:
    """Those that the job can resume from. It is told whether there are any."""
    sample = job.runner.sample
    with naming_the_row(sample):
        witnesses = _as_saved(stored(job.run_alone(sample.sentences[:_WITNESSES])))
    identity = Identity(witnesses, _settings(job, request))
    what_changed = partial(_what_changed, job, request, identity)
    with open_checkpoint(path, Codec(encoded, decoded)) as checkpoint:
        if reason := checkpoint.begin(identity, what_changed, keeps_earlier=True):
            job.tell(reason)
        elif checkpoint.rows_done:
            job.tell(Message("apply.resuming", rows=checkpoint.rows_done))
        checkpoint.adopt(identity.settings)
        yield SavedResults(checkpoint)


def _cell(text: str) -> Cell:
    return text.texts if isinstance(text, Pair) else (text,)


def _settings(job: Job, request: Request) -> str:
    """A digest of what decides the results. Batching does only if no check has ruled that out."""
    batching = None if request.check_rows else request.options.chosen
    settings = job.runner.model.lasting_key, job.reader.has_pairs, batching
    return hashlib.sha256(ascii(settings).encode()).hexdigest()


def _as_saved(witnesses: dict[str, Any]) -> str:
    """Witnesses are a few texts with their results. They show a change that no digest sees."""
    return json.dumps([(_cell(t), b64encode(encoded(r)).decode()) for t, r in witnesses.items()])


def _what_changed(job: Job, request: Request, now: Identity, saved: Identity) -> Message | None:
    if saved.settings != now.settings and not request.keep_finished:
        return Message("apply.settings_changed")
    if saved.texts == now.texts:
        return None
    witnesses = _SAVED_WITNESSES.validate_json(saved.texts)
    texts = [Pair(*cell) if len(cell) == 2 else cell[0] for cell, _ in witnesses]
    before = [decoded(b64decode(result)) for _, result in witnesses]

    def results() -> list[Any]:
        try:
            found = stored(job.run_alone(texts))
        except TextFailed as failure:
            raise ModelFailed("apply.model_broke", cause=failure.cause) from failure.__cause__
        return [found[text] for text in texts]

    agrees, fresh = job.runner.model.agrees, results()
    if agrees(before, fresh) or not agrees(fresh, results()):  # a random model shows nothing
        return None
    return Message("apply.results_changed")
