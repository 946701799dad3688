"""Flags that several commands share, so that one thing has one name."""

import argparse
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seglab.cli.paths import InputPath
from seglab.views import CHARTS

if TYPE_CHECKING:
    import pandas as pd

    from seglab.engine.dictionary import Dictionary


def add_data_options(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    about = "the data (default: the sample)"
    source.add_argument("file", nargs="?", type=InputPath, metavar="FILE", help=about)
    source.add_argument("--sample", default="encyclopaedia", help="encyclopaedia or reviews")
    add_reading_options(parser)


def read_data(args: argparse.Namespace) -> "pd.DataFrame":
    from seglab import load, sample

    return sample(args.sample) if args.file is None else load(args.file, **reading_options(args))


def check_pictures(plot: str | None, report: str | None = None) -> None:
    """Makes sure that their names end in a format that can be saved, before any time is spent."""
    if plot:
        import_module("seglab.views.images").image_format(Path(plot))
    if report:
        import_module("seglab.reports").is_image(Path(report))


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--column", help="the text column (default: the one that is plainly text)")
    group = parser.add_argument_group("reading the file (detected unless given)")
    group.add_argument(
        "--format", help="csv, tsv, text, json, jsonl, xlsx, xls, ods, parquet or conllu"
    )
    group.add_argument("--encoding", help="such as utf-8, big5 or gb18030")
    group.add_argument("--separator", help=r'one character, \t, or "" for a single column')
    group.add_argument("--header", type=_header, help="the line of the column names, or none")
    group.add_argument("--sheet", help="the name or number of a sheet, or a JSON document's key")
    group.add_argument("--quotes", help="csv if quotes enclose cells, literal if they are text")
    group.add_argument("--errors", help="replace, to read past bytes that are not of the encoding")


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments for `seglab.load`."""
    names = "format", "encoding", "separator", "header", "sheet", "quotes", "errors"
    return {name: getattr(args, name) for name in names}


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:1 or mps")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="NAME", help="a Hugging Face name or folder, not monpa")
    parser.add_argument("--pair", metavar="COLUMN", help="a second column, for a model of pairs")
    about = "run the model in float32, float16 or bfloat16"
    parser.add_argument("--dtype", metavar="TYPE", help=about)
    about = "the most tokens of a text that the model reads"
    parser.add_argument("--max-length", type=positive_integer, metavar="N", help=about)


def add_card_option(parser: argparse.ArgumentParser, default: str | None = "T4") -> None:
    parser.add_argument(
        "--card",
        type=lambda name: None if name.lower() == "none" else name,
        default=default,
        help="the GPU to simulate: T4, L4, A100, H100, a size, or none",
    )


def add_chart_options(parser: argparse.ArgumentParser) -> None:
    about = "the number of the run to draw (default: the one with the most memory)"
    parser.add_argument("--shown", type=positive_integer, metavar="N", help=about)
    parser.add_argument("--chart", choices=CHARTS, help="only this chart, in a PNG or an SVG")


def add_userdict_option(parser: argparse.ArgumentParser, *, match: bool = False) -> None:
    add = parser.add_argument_group("a user dictionary").add_argument
    about = "`word frequency tag` lines; repeatable"
    add("--userdict", action="append", type=InputPath, metavar="FILE", help=about)
    add("--skip-bad-lines", action="store_true", help="leave out lines that cannot be read")
    add("--longest-first", action="store_true", help="let a word win over any part of it")
    if match:
        about = "gentle (default) takes an entry where it fits; forced everywhere, as monpa does"
        add("--match", choices=("gentle", "forced"), default="gentle", help=about)
    else:
        parser.set_defaults(match="forced")  # as in every run


def read_userdict(args: argparse.Namespace) -> "Dictionary":
    from seglab.engine.userdict import load_dictionary

    files = map(Path, args.userdict or ())
    options = {"skip_bad_lines": args.skip_bad_lines, "longest_first": args.longest_first}
    return load_dictionary(files, **options, match=args.match)


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _header(text: str) -> int | bool:
    words = {"none": False, "false": False, "true": True}
    return words[text.lower()] if text.lower() in words else positive_integer(text)
