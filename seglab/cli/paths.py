"""The files that a command reads and writes, and the guard that keeps the two apart."""

import argparse
import os
import sys
from pathlib import Path
from typing import IO, Self

from seglab.errors import SeglabError

STREAM = "-"


class _Expanded(str):
    """With its ~ expanded, which the shell leaves alone in quotes and after `=`."""

    def __new__(cls, text: str) -> Self:
        return super().__new__(cls, os.path.expanduser(text))  # noqa: PTH111  never raises


class InputPath(_Expanded):
    """The `type` of every argument that names a file or a folder to read."""


class OutputPath(_Expanded):
    """The `type` of every argument that names a file to write."""


def check_outputs(args: argparse.Namespace) -> None:
    """Makes sure that each can be written and is no input, before any time is spent."""
    given = [each for v in vars(args).values() for each in (v if isinstance(v, list) else [v])]
    if not any(isinstance(each, InputPath | OutputPath) for each in given):
        return
    from seglab.files import destination as files
    from seglab.files.reading.corpora import files_in
    from seglab.job.checkpoint import SUFFIX

    stream = STREAM if args.command == "cut" else None
    inputs: list[Path | IO[bytes]] = []
    for name in (each for each in given if isinstance(each, InputPath)):
        is_tokenizer = name is getattr(args, "tokenizer", None)
        pattern = vars(args).get("pattern") or vars(args).get("sheet")
        pattern = "tokenizer.json" if is_tokenizer else pattern
        inputs += files_in(Path(name), pattern) if os.path.isdir(name) else [Path(name)]  # noqa: PTH112
        inputs += [sys.stdin.buffer] if name == stream and sys.stdin else []
    outputs = [Path(each) for each in given if isinstance(each, OutputPath) and each != stream]
    for output in filter(None, (*outputs, getattr(sys.stdout, "buffer", None))):
        with files.reporting_failure(output):
            working = (files.beside(output, suffix) for suffix in (files.PARTIAL, SUFFIX))
            if any(each and files.same_file(each, inputs) for each in (output, *working)):
                raise SeglabError("writing.over_input", path=files.name_of(output))
            files.check_writable(output)
