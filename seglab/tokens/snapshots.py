"""The IDs of a set of texts, saved now to be checked later."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seglab.errors import SeglabError
from seglab.progress import Steps
from seglab.progress_bar import finish_with_bar
from seglab.text.reading.source import PathOrFile, find_source
from seglab.text.writing.destination import write_whole
from seglab.tokens.files import PathLike, read_json
from seglab.tokens.pieces import label_of
from seglab.tokens.results import Tally, keep_tally
from seglab.tokens.texts import Texts, distinct, encodable, in_steps
from seglab.tokens.tokenizer import LIBRARY_VERSION, Tokenizer, library_errors

_FORMAT = 1

IdsByText = Mapping[str, Sequence[int]]


@dataclass(frozen=True)
class Snapshot:
    """A plain `{text: IDs}` file has no `version` of the library and no `spellings`."""

    ids: IdsByText = field(repr=False)
    version: str | None = None
    spellings: Mapping[int, str | None] = field(default_factory=dict, repr=False)

    def save(self, path: PathLike = "ids_snapshot.json") -> Path:
        document = {
            "seglab_snapshot": _FORMAT,
            "tokenizers": self.version,
            "ids": self.ids,
            "spellings": self.spellings,
        }
        return write_whole(path, json.dumps(document, ensure_ascii=False).encode())


@dataclass(frozen=True)
class Difference:
    """The first token of a text that differs. An ID is None where that side has already ended."""

    text: str
    position: int
    expected_id: int | None
    found_id: int | None
    expected_token: str | None
    found_token: str | None


@dataclass(frozen=True)
class Check:
    checked_texts: int
    differences: tuple[Difference, ...] = field(repr=False)
    expected_version: str | None
    found_version: str

    @property
    def equal_texts(self) -> int:
        return self.checked_texts - len(self.differences)

    @property
    def identical(self) -> bool:
        return not self.differences


def snapshot(tokenizer: Tokenizer, texts: Texts) -> Snapshot:
    """The IDs of each distinct text, exactly as a model would get them."""
    return finish_with_bar(snapshotting(tokenizer, texts))


def snapshotting(tokenizer: Tokenizer, texts: Texts) -> Steps[Snapshot]:
    ids = yield from _encode(tokenizer, distinct(texts))
    return snapshot_of(tokenizer, ids, LIBRARY_VERSION)


def snapshot_of(tokenizer: Tokenizer, ids: IdsByText, version: str) -> Snapshot:
    used = sorted({id for each in ids.values() for id in each})
    return Snapshot(ids, version, {id: label_of(tokenizer, id) for id in used})


def load_snapshot(source: PathOrFile) -> Snapshot:
    """Open a saved snapshot, or a plain JSON object of texts and their IDs."""
    found = find_source(source, None)
    match document := read_json(found):
        case {"seglab_snapshot": int(format)} if format > _FORMAT:
            raise SeglabError("tokens.newer_format", name=found.name)
        case {
            "seglab_snapshot": int(),
            "tokenizers": str() | None as version,
            "ids": ids,
            "spellings": dict(spellings),
        } if _are_ids(ids) and all(map(str.isdecimal, spellings)):
            return Snapshot(ids, version, {int(id): token for id, token in spellings.items()})
    if not _are_ids(document):
        raise SeglabError("tokens.not_a_snapshot", name=found.name)
    return Snapshot(document)


def verify(tokenizer: Tokenizer, snapshot: Snapshot | PathOrFile) -> Check:
    """Encode the snapshot's texts again, compare, and keep the verdict in the history."""
    saved = snapshot if isinstance(snapshot, Snapshot) else load_snapshot(snapshot)
    return finish_with_bar(verifying(tokenizer, saved))


def verifying(tokenizer: Tokenizer, saved: Snapshot) -> Steps[Check]:
    found = yield from _encode(tokenizer, list(saved.ids))
    check = compare(saved, snapshot_of(tokenizer, found, LIBRARY_VERSION))
    keep_tally(tokenizer, Tally(LIBRARY_VERSION, check.equal_texts, check.checked_texts))
    return check


def compare(expected: Snapshot, found: Snapshot) -> Check:
    """Each side spells its own IDs, because the two vocabularies may differ."""
    differences = []
    for text, before in expected.ids.items():
        if list(before) != list(after := found.ids[text]):
            pairs = zip([*before, None], [*after, None], strict=False)
            position, old, new = next((at, a, b) for at, (a, b) in enumerate(pairs) if a != b)
            old_token = None if old is None else expected.spellings.get(old)
            new_token = None if new is None else found.spellings.get(new)
            differences.append(Difference(text, position, old, new, old_token, new_token))
    return Check(len(expected.ids), tuple(differences), expected.version, str(found.version))


def _encode(tokenizer: Tokenizer, texts: list[str]) -> Steps[IdsByText]:
    """One at a time, so that padding to a batch's longest cannot tie a text to its neighbours."""
    ids = {}
    for progress, part in in_steps(texts, "tokens.encoding"):
        yield progress
        with library_errors(tokenizer.name):
            ids.update({text: tokenizer.library.encode(encodable(text)).ids for text in part})
    return ids


def _are_ids(document: Any) -> bool:
    return (
        isinstance(document, dict)
        and bool(document)
        and all(
            isinstance(ids, list) and all(type(id) is int for id in ids)
            for ids in document.values()
        )
    )
