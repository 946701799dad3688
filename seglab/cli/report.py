"""`seglab report`: saved runs, drawn again."""

import argparse
from pathlib import Path

from seglab.cli.options import add_card_option, check_outputs

HELP = "draw saved runs as an HTML page, a PNG or an SVG"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="RUNS", help="from compare --json, save_runs or the panel")
    add("-o", "--output", type=Path, metavar="FILE", help=".html, .png or .svg (default: print)")
    add("--theme", choices=("light", "dark"), help="default: light, or for a page the browser's")
    add_card_option(parser)


def main(args: argparse.Namespace) -> int:
    from seglab import load_runs, report

    for file in args.files:
        check_outputs(file, [args.output])
    drawn = report(*map(load_runs, args.files), lang=args.lang, card=args.card)
    if args.output:
        drawn.save(args.output, theme=args.theme)
    else:
        print(drawn)
    return 0
