"""A result as a checkpoint and a file hold it: a vector, or a value of JSON's types."""

import json
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import torch

from seglab.errors import SeglabError
from seglab.files.writing.writer import as_text, plain
from seglab.job.applying.runner import TextFailed
from seglab.models.result_check.results import fields_of

_VECTOR_TYPES = b"<f4", b"<f8"  # NumPy's names for them, with which no JSON begins
_DEEPEST = 12
_AS_TEXT = bytes, date, time, Decimal, PurePath, UUID


def stored(results: dict[str, Any]) -> dict[str, Any]:
    """The results, by text, each in its stored form."""
    found = {}
    for text, result in results.items():
        try:
            found[text] = storable(result)
        except SeglabError as error:
            raise TextFailed(text, error.message) from None
    return found


def storable(result: Any) -> Any:
    """A vector of floats as a NumPy array, and any other result as plain lists and dicts.

    >>> storable(torch.ones(2, dtype=torch.bfloat16)), storable({"top": (np.int64(1), {"a"})})
    (array([1., 1.], dtype=float32), {'top': [1, ['a']]})
    """
    result = _without_torch(result)
    if isinstance(result, list | tuple) and set(map(type, result)) <= {float, np.float32}:
        result = result if hasattr(result, "_asdict") else np.array(result)
    is_floats = isinstance(result, np.ndarray) and result.dtype.kind == "f"
    if is_floats and result.ndim == 1 and result.size:
        return result.astype("<f4" if result.itemsize <= 4 else "<f8", copy=False)
    return _json_value(result, 0)


def _without_torch(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    value = value.to_dense()
    return (value.float() if value.dtype == torch.bfloat16 else value).numpy()


def _json_value(value: Any, depth: int) -> Any:
    value = _without_torch(value)
    if isinstance(value, Enum):
        value = value.name
    elif isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif isinstance(value, pd.Series):
        value = value.to_dict()
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    elif not isinstance(value, list | tuple | dict):
        value = plain(value)

    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, _AS_TEXT):
        return as_text(value)
    if depth < _DEEPEST:
        if isinstance(value, list | tuple):
            return [_json_value(each, depth + 1) for each in value]
        is_sparse = hasattr(value, "tocsr")  # whose attributes are not its contents
        entries = value if isinstance(value, Mapping) else None if is_sparse else fields_of(value)
        if entries is not None:
            return {str(key): _json_value(each, depth + 1) for key, each in entries.items()}
    raise SeglabError("apply.not_storable", kind=type(value).__name__)


def encoded(value: Any) -> bytes:
    if isinstance(value, np.ndarray):
        return b"".join([value.dtype.str.encode(), value.tobytes()])
    return json.dumps(value, ensure_ascii=False).encode()


def decoded(data: bytes) -> Any:
    if data.startswith(_VECTOR_TYPES):
        return np.frombuffer(data[3:], data[:3].decode())
    return json.loads(data)
