"""Commands for a user to paste into a terminal."""

import os
import re
import shlex
import sys
from collections.abc import Iterable

# Inside double quotes, cmd.exe or PowerShell would still act on these, and no escape suits both.
_NOT_QUOTABLE = re.compile('["%!$`\r\n“”„]')


def command_line(words: Iterable[str], *, windows: bool = os.name == "nt") -> str | None:
    r"""The words quoted for this system's shell, or None if one cannot be quoted safely.

    >>> print(command_line(["cut", "R&D.csv", "D:\\my data\\", ""], windows=True))
    cut "R&D.csv" "D:\my data\\" ""
    """
    words = list(words)
    if any("\0" in word or (windows and _NOT_QUOTABLE.search(word)) for word in words):
        return None
    return " ".join(map(_for_windows, words)) if windows else shlex.join(words)


def python_command() -> str:
    return command_line([sys.executable]) or "python"


def _for_windows(word: str) -> str:
    if re.fullmatch(r"[\w./:\\-]+", word):
        return word
    escaped = re.sub(r"(\\+)$", r"\1\1", word)  # a final backslash would escape the quote
    return f'"{escaped}"'
