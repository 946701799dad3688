"""A tokenizer from a file or from the Hugging Face Hub."""

import json
import os
import re
from importlib.resources import files
from pathlib import Path

from seglab.errors import SeglabError
from seglab.progress import Progress, Steps
from seglab.text.reading.source import PathOrFile, find_source
from seglab.tokens.files import read_json
from seglab.tokens.texts import encodable
from seglab.tokens.tokenizer import CAN_LOOK_INSIDE, LIBRARY_VERSION, Tokenizer, library_errors
from seglab.wording import Message

_FILE = "tokenizer.json"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


def load(source: PathOrFile | None = None) -> Tokenizer:
    """Open a `tokenizer.json`, a folder that holds one, or a name on the Hugging Face Hub.

    With no source, it is what `train()` gives, ready-made, so that it is there under 1.0 too.
    """
    if source is None:
        return Tokenizer("bpe-400", files(__package__).joinpath("starter.json").read_text("utf-8"))
    if isinstance(source, str) and _is_hub_name(source):
        return _read(_download(source), source)
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):  # noqa: PTH112  never raises
        return _read(Path(source, _FILE), Path(source).resolve().name)
    return _read(source, None)


def loading(source: PathOrFile) -> Steps[Tokenizer]:
    yield Progress(Message("tokens.loading"))
    return load(source)


def _is_hub_name(text: str) -> bool:
    is_file = text.lower().endswith(".json") or os.path.exists(text)  # noqa: PTH110  never raises
    return not is_file and bool(_HUB_NAME.fullmatch(text))


def _read(given: PathOrFile, name: str | None) -> Tokenizer:
    source = find_source(given, name)
    document = read_json(source)
    if not isinstance(document, dict) or not isinstance(document.get("model"), dict):
        raise SeglabError("tokens.not_a_tokenizer", name=source.name)
    if CAN_LOOK_INSIDE and document.get("version") == "2.0":
        raise SeglabError("tokens.saved_by_1", name=source.name, version=LIBRARY_VERSION)
    spec = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
    tokenizer = Tokenizer(source.name, encodable(spec))
    with library_errors(source.name, "tokens.broken"):
        tokenizer.library.encode("A text, 一句話。")  # some faults show only in use
    return tokenizer


def _download(name: str) -> str:
    """`Tokenizer.from_pretrained` would hide the file, and its errors name the wrong cause."""
    from huggingface_hub import errors, hf_hub_download

    try:
        return hf_hub_download(name, _FILE)
    except errors.LocalEntryNotFoundError:
        key = "tokens.hub_unreachable"
    except errors.EntryNotFoundError:
        key = "tokens.hub_no_file"
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        key = "tokens.hub_no_model"
    except Exception:  # each release of the Hub's client has another HTTP library's errors
        key = "tokens.hub_unreachable"
    raise SeglabError(key, name=name)
