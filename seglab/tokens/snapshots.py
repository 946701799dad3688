"""The IDs of a set of texts, saved now to be checked later."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field, StrictInt

from seglab.errors import SeglabError
from seglab.files.source import PathOrFile, find_source
from seglab.files.stored import StoredFormat, read_json, validate
from seglab.progress import Steps, finish_with_bar
from seglab.text.characters import encodable
from seglab.tokens.pipeline import label_of
from seglab.tokens.records import Verification, keep_verification
from seglab.tokens.texts import Texts, distinct, in_steps
from seglab.tokens.tokenizer import IS_0X, LIBRARY_VERSION, Tokenizer, as_tokenizer, library_errors

_FORMAT = StoredFormat(version_key="seglab_snapshot")

IdsByText = Mapping[str, Sequence[int]]


@dataclass(frozen=True)
class Snapshot:
    """The IDs of each text. One from a plain `{text: IDs}` file lacks the other two fields."""

    ids: IdsByText = field(repr=False)
    version: str | None = None
    spellings: Mapping[int, str | None] = field(default_factory=dict, repr=False)

    def save(self, path: str | os.PathLike[str] = "ids_snapshot.json") -> Path:
        body = {"tokenizers": self.version, "ids": self.ids, "spellings": self.spellings}
        return _FORMAT.save(path, body)


@dataclass(frozen=True)
class _SavedSnapshot:
    tokenizers: str | None
    ids: Annotated[dict[str, list[StrictInt]], Field(min_length=1)]
    spellings: dict[int, str | None]


@dataclass(frozen=True)
class IdDifference:
    """The first token of a text that differs. An ID is None where that side has already ended."""

    text: str
    position: int
    expected_id: int | None
    found_id: int | None
    expected_token: str | None
    found_token: str | None
    offset: int | None = None  # in the text; tokenizers 1.0 gives none


@dataclass(frozen=True)
class IdCheck:
    checked_texts: int
    differences: tuple[IdDifference, ...] = field(repr=False)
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
    return finish_with_bar(snapshotting(as_tokenizer(tokenizer), texts))


def snapshotting(tokenizer: Tokenizer, texts: Texts) -> Steps[Snapshot]:
    ids = yield from _encode(tokenizer, distinct(texts))
    return snapshot_of(tokenizer, ids, LIBRARY_VERSION)


def snapshot_of(tokenizer: Tokenizer, ids: IdsByText, version: str) -> Snapshot:
    used = sorted({id for each in ids.values() for id in each})
    return Snapshot(ids, version, {id: label_of(tokenizer, id) for id in used})


def load_snapshot(source: PathOrFile) -> Snapshot:
    """Open a saved snapshot, or a plain JSON object of texts and their IDs."""
    file = find_source(source)
    match read_json(file):
        case {_FORMAT.version_key: int()} as document:
            saved = _FORMAT.parse(document, _SavedSnapshot, file.name)
            return Snapshot(saved.ids, saved.tokenizers, saved.spellings)
        case plain:
            with suppress(SeglabError):
                document = {"tokenizers": None, "ids": plain, "spellings": {}}
                return Snapshot(validate(document, _SavedSnapshot, file.name).ids)
    raise SeglabError("tokens.not_a_snapshot", name=file.name)


def verify(tokenizer: Tokenizer, snapshot: Snapshot | PathOrFile) -> IdCheck:
    """Encode the snapshot's texts again, compare, and keep the verdict in the history."""
    saved = snapshot if isinstance(snapshot, Snapshot) else load_snapshot(snapshot)
    return finish_with_bar(verifying(as_tokenizer(tokenizer), saved))


def verifying(tokenizer: Tokenizer, saved: Snapshot) -> Steps[IdCheck]:
    found = yield from _encode(tokenizer, list(saved.ids))
    check = compare(saved, snapshot_of(tokenizer, found, LIBRARY_VERSION), tokenizer)
    keep_verification(
        tokenizer, Verification(LIBRARY_VERSION, check.equal_texts, check.checked_texts)
    )
    return check


def compare(expected: Snapshot, found: Snapshot, tokenizer: Tokenizer) -> IdCheck:
    """Find where the IDs differ. Each side spells its own, as the vocabularies may differ."""
    differences = []
    for text, before in expected.ids.items():
        if list(before) != list(after := found.ids[text]):
            pairs = zip([*before, None], [*after, None], strict=False)
            position, old, new = next((at, a, b) for at, (a, b) in enumerate(pairs) if a != b)
            old_token = None if old is None else expected.spellings.get(old)
            new_token = None if new is None else found.spellings.get(new)
            offset = _offset(tokenizer, text, position)
            differences.append(IdDifference(text, position, old, new, old_token, new_token, offset))
    return IdCheck(len(expected.ids), tuple(differences), expected.version, str(found.version))


def _offset(tokenizer: Tokenizer, text: str, position: int) -> int | None:
    """Where a token starts in the text. An added token is placed after those before it."""
    if not IS_0X:
        return None
    spans: list[tuple[int, int]] = tokenizer.library.encode(encodable(text)).offsets
    if position < len(spans) and spans[position] != (0, 0):
        return spans[position][0]
    return max((end for _, end in spans[:position]), default=0)


def _encode(tokenizer: Tokenizer, texts: list[str]) -> Steps[IdsByText]:
    """Encode each text on its own, so that padding to a batch's longest cannot change its IDs."""
    ids = {}
    for progress, part in in_steps(texts, "tokens.encoding"):
        yield progress
        with library_errors(tokenizer.name):
            ids.update({text: tokenizer.library.encode(encodable(text)).ids for text in part})
    return ids
