"""`seglab cut`: the whole job, from a file or a pipe."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from seglab.cli.options import (
    add_device_option,
    add_reading_options,
    add_userdict_option,
    read_userdict,
    reading_options,
)
from seglab.cli.paths import STREAM, InputPath, OutputPath
from seglab.errors import SeglabError, warn
from seglab.progress import finish_with_bar
from seglab.sizes import parse_memory_limit
from seglab.wording import Message

if TYPE_CHECKING:
    from seglab.files.writing import Output
    from seglab.job.cells import CellSegmenter
    from seglab.text.filters import WordFilter

HELP = "Segment every row of a file of any size. Run it again to resume after a stop."

_FORMATS = ("csv", "tsv", "xlsx", "jsonl", "parquet", "text")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=InputPath, metavar="FILE", help="a table, text or folder; - is standard input")
    add("-o", "--output", type=OutputPath, metavar="OUT", default=STREAM, help="default: stdout")
    add("--to", choices=_FORMATS, help="the output's format (default: by OUT's extension)")
    add("--pos", action="store_true", help="add each word's part of speech")
    clean = parser.add_mutually_exclusive_group().add_argument
    clean("--clean", action="store_true", help="no blank words; each emoji, URL and number whole")
    clean("--no-clean", action="store_true", help="count monpa's own words, not cleaned ones")
    add("--wrapped", action="store_true", help="join a cell's lines that were broken mid-sentence")
    add("--draft", action="store_true", help="about twice as fast; 2 words in 100 differ")
    add_userdict_option(parser, match=True)
    add_device_option(parser)
    add("--memory-limit", metavar="SIZE", help="the engine's working memory, such as 512MiB")
    add("--scheduler", metavar="ADDRESS", help="segment on this Dask cluster")
    add_reading_options(parser)
    add = parser.add_argument_group(
        "word counts and filters (a filter implies --counts, unless --keep-rows)"
    ).add_argument
    add("--counts", action="store_true", help="write how often each word occurs, not the rows")
    add("--stop-words", type=InputPath, metavar="FILE", help="leave out these words, one a line")
    add("--no-punctuation", action="store_true", help="leave out punctuation")
    add("--tags", metavar="TAGS", help="only these tags. Nouns: Na,Nb,Nc,PER,LOC,ORG,NER")
    add("--keep-rows", action="store_true", help="filter each row's words, and write no counts")


def main(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from seglab.files.reading import open_table
    from seglab.job.cluster import connect
    from seglab.job.to_file import can_resume, segment_to_file

    def tell(*messages: Message) -> None:
        tqdm.write(" · ".join(message.text(args.lang) for message in messages), file=sys.stderr)

    if args.file == STREAM and (sys.stdin is None or sys.stdin.closed):
        raise SeglabError("job.no_input")
    source = sys.stdin.buffer if args.file == STREAM else args.file
    table = open_table(source, **reading_options(args))
    segmenter, output = _segmenter(args), _output(args, table.format)
    if output.format == "text":  # so that line n out is line n in
        table = table.with_blank_lines()
    known = table.warnings
    warn(known)  # before any time is spent
    with ExitStack() as stack:
        cluster = stack.enter_context(connect(args.scheduler)) if args.scheduler else None
        if cluster and not cluster.has_workers():
            tell(Message("job.no_workers"))
        steps = segment_to_file(
            table.chunks, args.column, segmenter, output, cluster=cluster, tell=tell
        )
        try:
            report = finish_with_bar(steps)
        except KeyboardInterrupt:
            if can_resume(output.destination):
                tell(Message("job.run_again"))
            raise
    empty = [Message("job.empty_rows", rows=report.empty_rows)] if report.empty_rows else []
    tell(Message("job.done", rows=report.rows, column=report.column), *empty, *table.detected)
    for note in report.notes:
        tell(note)
    if _wants_counts(args):
        tell(Message("job.counted"))
    warn(table.warnings[len(known) :])
    return 0


def _segmenter(args: argparse.Namespace) -> "CellSegmenter":
    from seglab.engine.rules import Rules
    from seglab.job.cells import CellSegmenter

    clean = args.clean or (_wants_counts(args) and not args.no_clean)
    return CellSegmenter(
        pos=args.pos or (bool(args.tags) and _wants_counts(args)),
        draft=args.draft,
        rules=Rules(read_userdict(args), args.match, clean, args.wrapped),
        keep=_filter(args) if args.keep_rows and _is_filtered(args) else None,
        device=args.device,
        memory_limit=parse_memory_limit(args.memory_limit) if args.memory_limit else None,
    )


def _output(args: argparse.Namespace, input_format: str) -> "Output":
    from seglab.files.writing import Output, format_of

    counts = _filter(args) if _wants_counts(args) else None
    if args.output != STREAM:
        path = Path(args.output)
        return Output(path, args.to or format_of(path), counts)
    format = args.to or (input_format if input_format in ("csv", "tsv", "text") else "jsonl")
    if format in ("xlsx", "parquet") and sys.stdout.isatty():
        raise SeglabError("writing.binary_on_screen", format=format)
    return Output(sys.stdout.buffer, format, counts)


def _is_filtered(args: argparse.Namespace) -> bool:
    return bool(args.stop_words or args.no_punctuation or args.tags)


def _wants_counts(args: argparse.Namespace) -> bool:
    return bool(args.counts or (_is_filtered(args) and not args.keep_rows))


def _filter(args: argparse.Namespace) -> "WordFilter":
    from seglab.files.lines import plain_lines
    from seglab.files.reading.packed import unpack
    from seglab.files.source import find_source
    from seglab.text.filters import WordFilter

    stop_words = list(plain_lines(unpack(find_source(args.stop_words)))) if args.stop_words else []
    return WordFilter.of(stop_words, args.tags, punctuation=not args.no_punctuation)
