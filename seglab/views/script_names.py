"""Keeps a generated script from rebinding any name of the notebook that it is pasted into."""

import ast
from collections.abc import Iterator, Mapping
from itertools import count
from types import ModuleType

_MARK = "_users_"


def users(name: str) -> str:
    """A variable of the user's, as a script refers to it until `with_free_names` has seen it."""
    return _MARK + name


def with_free_names(script: str, variables: Mapping[str, object]) -> str:
    """The script, with a number after each name that it binds and that the user has.

    >>> print(with_free_names(f"rows = {users('rows')}.head()\\nrun = f(rows)", {"run": 1}))
    rows_2 = rows.head()
    run_2 = f(rows_2)
    """
    tree = ast.parse(script)
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.alias)]
    new = {node.id: node.id.removeprefix(_MARK) for node in names if node.id.startswith(_MARK)}
    taken = {*variables, *new.values()}
    bound = set(_assigned(tree))
    for node in imports:
        held = variables.get(name := node.asname or node.name)
        if not (isinstance(held, ModuleType) and held.__name__ == node.name):
            bound.add(name)
    for name in bound & taken:
        new[name] = next(f"{name}_{n}" for n in count(2) if f"{name}_{n}" not in taken)

    edits: list[tuple[ast.Name | ast.alias, str]] = [(n, new[n.id]) for n in names if n.id in new]
    for node in imports:
        if (name := node.asname or node.name) in new:
            edits.append((node, f"{node.name} as {new[name]}"))
    lines = script.encode().split(b"\n")  # ast counts columns in bytes
    for place, text in sorted(edits, key=lambda edit: -edit[0].col_offset):
        line = lines[place.lineno - 1]
        start, end = place.col_offset, place.end_col_offset
        lines[place.lineno - 1] = line[:start] + text.encode() + line[end:]
    return b"\n".join(lines).decode()


def _assigned(node: ast.AST) -> Iterator[str]:
    """The names that the code assigns to. A comprehension's variables are its own."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    if not isinstance(node, ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _assigned(child)
