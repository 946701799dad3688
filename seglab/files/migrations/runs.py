"""Saved runs."""

from typing import Any

_PEAKS = "simulated_card", "simulated_fits", "simulated_peak_reserved", "simulated_peak_allocated"


def _from_1(document: dict[str, Any]) -> None:
    """Version 2 only added optional keys: a token budget, and a user's strategy and model."""


def _from_2(document: dict[str, Any]) -> None:
    """Version 3 has each model's profile. Before it, only the summary had the simulated peaks."""
    document["profiles"] = []
    runs = document.get("runs")
    for run in runs if isinstance(runs, list) else ():
        match run:
            case {"settings": {"own_model": dict()}, "summary": dict(summary)}:
                run["saved_peaks"] = {name: summary.get(name) for name in _PEAKS}


MIGRATIONS = _from_1, _from_2
