"""Runs made ready to be shown together: with one baseline for each model, and each model named."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from seglab.models.base import ModelKey
from seglab.runs.records import Run
from seglab.runs.settings import Settings
from seglab.wording import Message


def share_cut(runs: Sequence[Run]) -> list[Run]:
    """The runs with one speed of `cut` for all that are comparable, so that ratios follow times.

    It is that of the latest run of `cut` itself, or else the first that a check timed.
    """
    timed = [run for run in runs if run.cut_speed]
    sources = [*(run for run in reversed(timed) if run.settings.strategy.is_baseline), *timed]
    shared = []
    for run in runs:
        speed = next((each.cut_speed for each in sources if each.is_comparable_to(run)), None)
        is_kept = run.failure or speed == run.cut_speed
        shared.append(run if is_kept else replace(run, cut_speed=speed))
    return shared


def model_labels(keys: Iterable[ModelKey]) -> dict[ModelKey, Message]:
    """A label for each model as given. Those that share a name are numbered in the order given.

    >>> keys = ModelKey("monpa"), ModelKey("encode", "a1"), ModelKey("encode", "b2")
    >>> [str(label) for label in model_labels(keys).values()]
    ['monpa', 'encode v1', 'encode v2']
    """
    distinct, labels = list(dict.fromkeys(key.as_given for key in keys)), {}
    for key in distinct:
        namesakes = [each for each in distinct if each.name == key.name]
        wording = "model.version" if len(namesakes) > 1 else "batching.named"
        labels[key] = Message(wording, name=key.name, number=namesakes.index(key) + 1)
    return labels


def labelled(settings: Settings, labels: Mapping[ModelKey, Message]) -> Settings:
    """The settings with their model's label, which they need only if there are several models."""
    label = labels[settings.model.key.as_given] if len(labels) > 1 else None
    return replace(settings, model_label=label)
