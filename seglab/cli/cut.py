"""`seglab cut`: the whole job, from a file or a pipe."""

import argparse
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from seglab.cli.jobs import TABLE_FORMATS, add_job_arguments, open_input, output_of, run_job
from seglab.cli.options import add_userdict_option, read_userdict
from seglab.cli.paths import InputPath
from seglab.sizes import parse_memory_limit

if TYPE_CHECKING:
    from seglab.job.cells import CellSegmenter
    from seglab.text.filters import WordFilter

HELP = "Segment every row of a file of any size. Run it again to resume after a stop."

_FORMATS = (*TABLE_FORMATS, "text")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser, _FORMATS)
    add = parser.add_argument
    add("--pos", action="store_true", help="add each word's part of speech")
    clean = parser.add_mutually_exclusive_group().add_argument
    clean("--clean", action="store_true", help="no blank words; each emoji, URL and number whole")
    clean("--no-clean", action="store_true", help="count monpa's own words, not cleaned ones")
    add("--wrapped", action="store_true", help="join a cell's lines that were broken mid-sentence")
    add("--draft", action="store_true", help="up to twice as fast; 2 words in 100 differ")
    add_userdict_option(parser, match=True)
    add("--memory-limit", metavar="SIZE", help="the engine's working memory, such as 512MiB")
    add = parser.add_argument_group(
        "word counts and filters (a filter implies --counts, unless --keep-rows)"
    ).add_argument
    add("--counts", action="store_true", help="write how often each word occurs, not the rows")
    add("--stop-words", type=InputPath, metavar="FILE", help="leave out these words, one a line")
    add("--no-punctuation", action="store_true", help="leave out punctuation")
    add("--tags", metavar="TAGS", help="only these tags. Nouns: Na,Nb,Nc,PER,LOC,ORG,NER")
    add("--keep-rows", action="store_true", help="filter each row's words, and write no counts")


def main(args: argparse.Namespace) -> int:
    from seglab.job.to_file import segment_to_file

    table = open_input(args)
    segmenter = _segmenter(args)
    output = output_of(args, table.format if table.format in ("csv", "tsv", "text") else "jsonl")
    if _wants_counts(args):
        output = replace(output, counts=_filter(args))
    if output.format == "text":  # so that line n out is line n in
        table = table.with_blank_lines()
    job = partial(segment_to_file, table.chunks, args.column, segmenter, output)
    run_job(args, table, output, job, "job.done")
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
