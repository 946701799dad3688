"""The files that a command reads and writes, and the guard that keeps the two apart."""

import argparse
import os
import sys
from pathlib import Path
from typing import IO, Self

from seglab.errors import SeglabError

STREAM = "-"


class _Expanded(str):
    """A path with its ~ expanded, since the shell leaves that alone in quotes and after `=`."""

    def __new__(cls, text: str) -> Self:
        return super().__new__(cls, os.path.expanduser(text))  # noqa: PTH111  never raises


class InputPath(_Expanded):
    """The `type` of every argument that names a file or a folder to read."""


class OutputPath(_Expanded):
    """The `type` of every argument that names a file to write."""


def check_outputs(args: argparse.Namespace) -> None:
    """Raises if an output cannot be written or is also an input, before any time is spent."""
    given: list[object] = []
    for value in vars(args).values():
        given += value if isinstance(value, list) else [value]
    if not any(isinstance(each, InputPath | OutputPath) for each in given):
        return
    from seglab.files import destination as files
    from seglab.files.reading.corpora import files_in
    from seglab.job.checkpoint import SUFFIX

    stream = STREAM if args.command in ("apply", "cut") else None
    inputs: list[Path | IO[bytes]] = []
    for name in (each for each in given if isinstance(each, InputPath)):
        if not os.path.isdir(name):  # noqa: PTH112  never raises
            inputs.append(Path(name))
        elif name is getattr(args, "tokenizer", None):
            inputs += files_in(Path(name), "tokenizer.json")
        else:
            inputs += files_in(Path(name), vars(args).get("pattern") or vars(args).get("sheet"))
        if name == stream and sys.stdin:
            inputs.append(sys.stdin.buffer)
    outputs = [Path(each) for each in given if isinstance(each, OutputPath) and each != stream]
    for output in filter(None, (*outputs, getattr(sys.stdout, "buffer", None))):
        with files.reporting_failure(output):
            working = (files.beside(output, suffix) for suffix in (files.PARTIAL, SUFFIX))
            if any(each and files.same_file(each, inputs) for each in (output, *working)):
                raise SeglabError("writing.over_input", path=files.name_of(output))
            files.check_writable(output)
