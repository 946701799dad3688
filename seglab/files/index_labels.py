"""Index labels as JSON, which has no tuples, dates or NaN of its own."""

import datetime as dt
from collections.abc import Callable, Hashable
from contextlib import suppress
from decimal import Decimal
from math import isfinite
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import PlainSerializer, PlainValidator


def label_to_json(label: Any) -> Any:
    """JSON's own value, or `{kind: parts}`. A label of any other kind is kept as its text.

    >>> label_to_json(("a", float("nan")))
    {'tuple': ['a', {'float': ['nan']}]}
    """
    if isinstance(label, np.bool_ | np.integer | np.floating):
        label = label.item()
    if label is None or isinstance(label, str | int):
        return label
    if label is pd.NA or label is pd.NaT:
        return {str(label): []}
    match label:
        case float():
            return label if isfinite(label) else {"float": [str(label)]}
        case tuple():
            return {"tuple": [label_to_json(part) for part in label]}
        case dt.datetime():
            zone = str(label.tzinfo) if label.tzinfo else None
            return {"timestamp": [label.isoformat(), zone]}
        case dt.date():
            return {"date": [label.isoformat()]}
        case dt.timedelta():
            return {"timedelta": [str(pd.Timedelta(label))]}
        case pd.Period():
            return {"period": [str(label), label.freqstr]}
        case pd.Interval():
            return {"interval": [*map(label_to_json, (label.left, label.right)), label.closed]}
        case Decimal():
            return {"decimal": [str(label)]}
        case bytes():
            return {"bytes": [label.hex()]}
    return str(label)


def label_from_json(saved: Any) -> Hashable:
    if saved is None or isinstance(saved, str | int | float):
        return saved
    [(kind, parts)] = saved.items()
    return _MAKERS[kind](*map(label_from_json, parts))


def index_to_json(index: "pd.Index[Any]") -> dict[str, Any]:
    return {
        "names": [label_to_json(name) for name in index.names],
        "labels": [label_to_json(label) for label in index],
    }


def index_from_json(saved: dict[str, Any]) -> "pd.Index[Any]":
    names = [label_from_json(name) for name in saved["names"]]
    labels: list[Any] = [label_from_json(label) for label in saved["labels"]]
    if len(names) == 1:
        return _index(labels, names[0])
    return pd.MultiIndex.from_arrays(
        [_index([label[level] for label in labels], name) for level, name in enumerate(names)]
    )


def _validator(convert: Callable[[Any], Any]) -> PlainValidator:
    """Wrap `convert` for pydantic, turning the many errors of pandas into a `ValueError`."""

    def validate(saved: Any) -> Any:
        try:
            return convert(saved)
        except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError) as error:
            raise ValueError(saved) from error

    return PlainValidator(validate)


Label = Annotated[Hashable, _validator(label_from_json), PlainSerializer(label_to_json)]
Index = Annotated[Any, _validator(index_from_json)]


def _index(labels: list[Any], name: Hashable) -> "pd.Index[Any]":
    index: pd.Index[Any] = pd.Index(labels, dtype=object, name=name, tupleize_cols=False)
    # Inferring a type for mixed labels would turn 1 into 1.0 and None into NaN.
    if len({type(label) for label in labels if label is not pd.NaT}) == 1:
        with suppress(UnicodeEncodeError):  # Arrow's strings cannot hold a lone surrogate
            return index.infer_objects()
    return index


def _timestamp(text: str, zone: str | None) -> pd.Timestamp:
    moment = pd.Timestamp(text)
    with suppress(KeyError, OSError, ValueError):  # a zone unknown here leaves the same instant
        return moment.tz_convert(zone) if zone else moment
    return moment


_MAKERS: dict[str, Callable[..., Hashable]] = {
    "<NA>": lambda: pd.NA,
    "NaT": lambda: pd.NaT,
    "float": float,
    "tuple": lambda *parts: parts,
    "timestamp": _timestamp,
    "date": dt.date.fromisoformat,
    "timedelta": pd.Timedelta,
    "period": pd.Period,
    "interval": pd.Interval,
    "decimal": Decimal,
    "bytes": bytes.fromhex,
}
