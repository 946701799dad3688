"""What `seglab tune --json` prints for a real device."""

from typing import Any


def _from_1(document: dict[str, Any]) -> None:
    """Version 2 has other ways to batch. Before it, every trial was a plain size."""
    plain = {"max_tokens": None, "sort": False}
    document["options"] = {"batch_size": document.get("batch_size"), **plain}
    document["times_plain"] = 1.0
    if isinstance(trials := document.get("trials"), list):
        document["trials"] = [each | plain if isinstance(each, dict) else each for each in trials]


MIGRATIONS = (_from_1,)
