"""A tokenizer, from a file or from the Hugging Face Hub.

It is kept as the text of its `tokenizer.json`, which every version of the library can read.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import tokenizers

from seglab.errors import SeglabError
from seglab.files.destination import write_whole
from seglab.files.source import PathOrFile, find_source
from seglab.files.stored import read_json
from seglab.progress import Progress, Steps
from seglab.text.characters import encodable
from seglab.tokens.stopwatch import build
from seglab.wording import Message

LIBRARY_VERSION: str = tokenizers.__version__
# 1.0 has no trainers, offsets or single stages. It still encodes and decodes.
IS_0X = hasattr(tokenizers, "trainers")

_FILE = "tokenizer.json"
_HUB_NAME = re.compile(r"(?:\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_HUB_ADDRESS = re.compile(
    rf"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/(?P<name>{_HUB_NAME.pattern})"
    r"(?:/(?:tree|blob|resolve|raw)/(?P<revision>[^/?#]+)(?P<folder>(?:/[^/?#.]+)*)(?:/[^/?#]+)?)?"
    r"/?(?:[?#].*)?",
    re.ASCII,
)
_HUB_SECONDS = 15
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Tokenizer:
    """A named tokenizer, made by `train` or `load`. `spec` is its `tokenizer.json`."""

    name: str
    spec: str = field(repr=False)

    def save(self, path: str | os.PathLike[str] = "tokenizer.json") -> Path:
        """Write `spec` as it is, since a file saved by the 1.0 library does not open in 0.2x."""
        return write_whole(path, self.spec.encode())

    @cached_property
    def vocab_size(self) -> int:
        return int(self.library.get_vocab_size())

    @cached_property
    def library(self) -> Any:
        """The `tokenizers` object that encodes and decodes."""
        return build(self.spec)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.spec)

    @cached_property
    def unpadded(self) -> "Tokenizer":
        """This tokenizer without padding or truncation, which would distort counts and speeds."""
        document = json.loads(self.spec)
        if not (document.get("padding") or document.get("truncation")):
            return self
        return Tokenizer(self.name, json.dumps(document | {"padding": None, "truncation": None}))

    @cached_property
    def outline(self) -> "Outline":
        document = json.loads(self.spec)
        model = document["model"]
        unknown = model.get("unk_token")
        return Outline(
            normalizers=_kinds(document.get("normalizer")),
            pre_tokenizers=_kinds(document.get("pre_tokenizer")),
            post_processors=_kinds(document.get("post_processor")),
            byte_fallback=bool(model.get("byte_fallback")),
            unknown_id=self.library.token_to_id(unknown) if unknown else model.get("unk_id"),
            added_ids=frozenset(self.library.get_added_tokens_decoder()),
        )


@dataclass(frozen=True)
class Outline:
    """What the file says about its stages, by the library's class names."""

    normalizers: tuple[str, ...]
    pre_tokenizers: tuple[str, ...]
    post_processors: tuple[str, ...]
    byte_fallback: bool
    unknown_id: int | None
    added_ids: frozenset[int]

    @property
    def byte_level(self) -> bool:
        return "ByteLevel" in self.normalizers + self.pre_tokenizers


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def require_0x(what: str) -> None:
    if not IS_0X:
        raise SeglabError("tokens.needs_0x", what=Message(what), version=LIBRARY_VERSION)


@contextmanager
def library_errors(name: str, key: str = "tokens.cannot_encode") -> Iterator[None]:
    """Turn the library's bare `Exception`s and Rust panics into a `SeglabError`."""
    try:
        yield
    except BaseException as error:
        kind = type(error)
        if kind not in (Exception, ValueError) and kind.__name__ != "PanicException":
            raise
        raise SeglabError(
            key, name=name, version=LIBRARY_VERSION, reason=str(error)[:200]
        ) from None


def _kinds(component: dict[str, Any] | None) -> tuple[str, ...]:
    if not component:
        return ()
    if component.get("type") != "Sequence":
        return (component.get("type", "?"),)
    members = next(value for value in component.values() if isinstance(value, list))
    return tuple(kind for member in members for kind in _kinds(member))


def load(source: PathOrFile | None = None) -> Tokenizer:
    """Open a `tokenizer.json`, a folder that holds one, or a Hugging Face name or address.

    With no source, it is what `train()` gives, ready-made, so that it is there under 1.0 too.
    """
    if source is None:
        return Tokenizer("bpe-400", files(__package__).joinpath("starter.json").read_text("utf-8"))
    if isinstance(source, str) and (address := _HUB_ADDRESS.fullmatch(source.strip())):
        name, revision, folder = address.group("name", "revision", "folder")
        path = _download(name, unquote(revision) if revision else None, folder or "")
        return _read(path, name)
    if isinstance(source, str) and source.startswith(("http://", "https://")):
        raise SeglabError("tokens.other_address", name=source)
    if isinstance(source, str) and _is_hub_name(source):
        return _read(_download(source), source)
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):  # noqa: PTH112  never raises
        return _read(Path(source, _FILE), Path(source).resolve().name)
    return _read(source, None)


def as_tokenizer(given: Any) -> Tokenizer:
    """A `Tokenizer` from one, from the library's own object, or from transformers' fast one."""
    if isinstance(given, Tokenizer):
        return given
    if not hasattr(library := getattr(given, "backend_tokenizer", given), "to_str"):
        raise SeglabError("tokens.load_it", kind=type(given).__name__)
    return Tokenizer(getattr(given, "name_or_path", None) or "tokenizer", library.to_str())


def loading(source: PathOrFile) -> Steps[Tokenizer]:
    """`load` on a thread, so that waiting for a Hub that does not answer can be cancelled."""
    pool = ThreadPoolExecutor(1)
    loaded = pool.submit(load, source)
    pool.shutdown(wait=False)
    while True:
        yield Progress(Message("tokens.loading"))
        if wait([loaded], _POLL_SECONDS).done:
            return loaded.result()


def _is_hub_name(text: str) -> bool:
    is_file = text.lower().endswith((".json", ".txt")) or os.path.exists(text)  # noqa: PTH110  never raises
    return not is_file and bool(_HUB_NAME.fullmatch(text))


def _read(given: PathOrFile, name: str | None) -> Tokenizer:
    source = find_source(given, name)
    named_as_vocabulary = source.name.lower().endswith((".txt", ".model", ".vocab", ".tiktoken"))
    if named_as_vocabulary and b"{" not in source.head(8):
        raise SeglabError("tokens.only_a_vocabulary", name=source.name)
    document = read_json(source)
    if not isinstance(document, dict) or not isinstance(document.get("model"), dict):
        raise SeglabError("tokens.not_a_tokenizer", name=source.name)
    if IS_0X and document.get("version") == "2.0":
        raise SeglabError("tokens.saved_by_1", name=source.name, version=LIBRARY_VERSION)
    spec = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
    tokenizer = Tokenizer(source.name, encodable(spec))
    with library_errors(source.name, "tokens.broken"):
        tokenizer.library.encode("A text, 一句話。")  # some faults show only in use
    return tokenizer


def _download(name: str, revision: str | None = None, folder: str = "") -> str:
    """Fetch a model's `tokenizer.json` from the Hub, and give its path."""
    # `Tokenizer.from_pretrained` would hide the file, and its errors name the wrong cause.
    import huggingface_hub as hub
    from huggingface_hub import errors

    file = f"{folder}/{_FILE}".lstrip("/")
    try:
        # One short try first, since the download would retry a silent server for six minutes.
        address = hub.hf_hub_url(name, file, revision=revision)
        hub.get_hf_file_metadata(address, timeout=_HUB_SECONDS)
        return hub.hf_hub_download(name, file, revision=revision)
    except errors.HFValidationError:
        raise SeglabError("tokens.hub_no_model", name=name) from None
    except errors.LocalEntryNotFoundError:
        key = "tokens.hub_unreachable"
    except (errors.EntryNotFoundError, errors.RevisionNotFoundError):
        key = "tokens.hub_no_file"
    except errors.RepositoryNotFoundError:
        key = "tokens.hub_no_model"
    except Exception:  # each release of the Hub's client has another HTTP library's errors
        key = "tokens.hub_unreachable"
    if isinstance(cached := hub.try_to_load_from_cache(name, file, revision=revision), str):
        return cached
    raise SeglabError(key, name=name)
