"""Values and calls as Python source. Whatever a name holds, it stays a value."""

from typing import Any

import numpy as np

_WIDTH = 80


def literal(value: Any) -> str:
    r"""
    >>> print(literal(("內容", 1)), literal('say "hi"\n'))
    ("內容", 1) 'say "hi"\n'
    """
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, str):
        written = str.__repr__(value)
        return written if '"' in value else f'"{written[1:-1]}"'
    return repr(value)


def call(function: str, *arguments: str, **options: object) -> str:
    """`arguments` are source already. Options that are None are left out.

    >>> call("f", "df", sort=True, size=None)
    'f(df, sort=True)'
    """
    named = [f"{name}={literal(value)}" for name, value in options.items() if value is not None]
    parts = [*arguments, *named]
    line = f"{function}({', '.join(parts)})"
    if len(line) <= _WIDTH:
        return line
    return f"{function}(\n" + "".join(f"    {part},\n" for part in parts) + ")"
