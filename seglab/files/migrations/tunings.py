"""What `seglab tune --json` prints for a real device."""

from typing import Any


def _from_1(document: dict[str, Any]) -> None:
    """Version 2 has other ways to batch than a plain size, and a model's type and limit."""
    plain = {"max_tokens": None, "sort": False}
    document["options"] = {"batch_size": document.get("batch_size"), **plain}
    document.update(times_plain=1.0, dtype=None, max_length=None)
    if isinstance(trials := document.get("trials"), list):
        document["trials"] = [each | plain if isinstance(each, dict) else each for each in trials]


MIGRATIONS = (_from_1,)
