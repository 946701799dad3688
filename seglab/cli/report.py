"""`seglab report`: saved runs, drawn again or listed for marking."""

import argparse
from pathlib import Path

from seglab.cli.options import add_card_option, add_chart_options, check_pictures
from seglab.cli.paths import InputPath, OutputPath
from seglab.errors import SeglabError, warn
from seglab.wording import say

HELP = "draw saved runs as an HTML page, a PNG or an SVG, or list them in a sheet of marks"

_SHEETS = ".csv", ".tsv", ".xlsx"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=InputPath, metavar="RUNS", help="saved runs, or a folder of them")
    about = ".html, .png or .svg; .csv or .xlsx for a row a run; or it prints"
    add("-o", "--output", type=OutputPath, metavar="FILE", help=about)
    add("--theme", choices=("light", "dark"), help="default: light, or for a page the browser's")
    add_card_option(parser)
    add_chart_options(parser)
    parser.set_defaults(pattern="*.json")


def main(args: argparse.Namespace) -> int:
    if args.chart:
        if not args.output:
            raise SeglabError("report.chart_needs_file")
        check_pictures(args.output)
    if (args.output or "").lower().endswith(_SHEETS):
        return _mark(args)
    from seglab import load_runs, report

    if not (files := _files(args.files, args.pattern)):
        raise SeglabError("own.no_runs", path=", ".join(args.files))
    drawn = report(*map(load_runs, files), lang=args.lang, card=args.card, shown=args.shown)
    if args.output:
        drawn.save(args.output, theme=args.theme, chart=args.chart)
    else:
        print(drawn)
    return 0


def _mark(args: argparse.Namespace) -> int:
    from seglab.files.destination import same_file
    from seglab.files.writing import Output, format_of, save
    from seglab.runs.marks import is_sheet_of_marks, mark
    from seglab.simulation.cards import find_card

    if args.card is None:
        raise SeglabError("own.needs_a_card")
    sheet = Path(args.output)

    def is_handed_in(path: Path) -> bool:
        is_earlier_sheet = path.suffix.lower() in _SHEETS and is_sheet_of_marks(path)
        return not (is_earlier_sheet or same_file(sheet, [path]))

    # Every file, so that a student who handed in the wrong one still has a row.
    files = list(filter(is_handed_in, _files(args.files, "*")))
    marks = mark(files, find_card(args.card), args.lang)
    warn(marks.problems)
    if not marks.runs:
        raise SeglabError("own.no_runs", path=", ".join(args.files))
    warn(save(marks.table, Output(sheet, format_of(sheet)), word_columns=0))
    print(say("own.marked", args.lang, runs=marks.runs, files=len(files), path=args.output))
    return 0


def _files(names: list[str], pattern: str) -> list[Path]:
    from seglab.files.reading.corpora import files_in
    from seglab.files.source import find_folder

    found = (files_in(Path(each), pattern) if find_folder(each) else [Path(each)] for each in names)
    return list(dict.fromkeys(path for paths in found for path in paths))
