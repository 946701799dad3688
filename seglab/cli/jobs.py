"""What `seglab cut` and `seglab apply` share: their flags, and a job from a file to a file."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from seglab.cli.options import add_device_option, add_reading_options, reading_options
from seglab.cli.paths import STREAM, InputPath, OutputPath
from seglab.errors import SeglabError, warn
from seglab.progress import Steps, finish_with_bar
from seglab.wording import Message

if TYPE_CHECKING:
    from seglab.files.reading import Table
    from seglab.files.writing import Output
    from seglab.job.survey import JobSummary

TABLE_FORMATS = ("csv", "tsv", "xlsx", "jsonl", "parquet")


def add_job_arguments(parser: argparse.ArgumentParser, formats: Sequence[str]) -> None:
    add = parser.add_argument
    add("file", type=InputPath, metavar="FILE", help="a table, text or folder; - is standard input")
    add("-o", "--output", type=OutputPath, metavar="OUT", default=STREAM, help="default: stdout")
    add("--to", choices=formats, help="the output's format (default: by OUT's extension)")
    add("--scheduler", metavar="ADDRESS", help="work on this Dask cluster")
    add_device_option(parser)
    add_reading_options(parser)


def open_input(args: argparse.Namespace) -> "Table":
    from seglab.files.reading import open_table

    if args.file == STREAM and (sys.stdin is None or sys.stdin.closed):
        raise SeglabError("job.no_input")
    source = sys.stdin.buffer if args.file == STREAM else args.file
    return open_table(source, **reading_options(args))


def output_of(args: argparse.Namespace, piped_format: str) -> "Output":
    """`piped_format` is for standard output, unless `--to` names another."""
    from seglab.files.writing import Output, format_of

    if args.output != STREAM:
        path = Path(args.output)
        return Output(path, args.to or format_of(path))
    format = args.to or piped_format
    if format in ("xlsx", "parquet") and sys.stdout.isatty():
        raise SeglabError("writing.binary_on_screen", format=format)
    return Output(sys.stdout.buffer, format)


def run_job(
    args: argparse.Namespace,
    table: "Table",
    output: "Output",
    job: Callable[..., "Steps[JobSummary]"],
    done: str,
) -> None:
    """Runs `job(cluster=…, tell=…)` under a bar. `done` is the wording key of its last line."""
    from tqdm import tqdm

    from seglab.job.checkpoint import can_resume
    from seglab.job.cluster import connect

    def tell(*messages: Message) -> None:
        tqdm.write(" · ".join(message.text(args.lang) for message in messages), file=sys.stderr)

    known = table.warnings
    warn(known)  # before any time is spent
    with connect(args.scheduler, tell) as cluster:
        try:
            summary = finish_with_bar(job(cluster=cluster, tell=tell))
        except KeyboardInterrupt:
            if can_resume(output.destination):
                tell(Message("job.run_again"))
            raise
    empty = [Message("job.empty_rows", rows=summary.empty_rows)] if summary.empty_rows else []
    tell(Message(done, rows=summary.rows, column=summary.column), *empty, *table.detected)
    for note in summary.notes:
        tell(note)
    if output.counts is not None:
        tell(Message("job.counted"))
    warn(table.warnings[len(known) :])
