"""`seglab report`: saved runs, drawn again."""

import argparse

from seglab.cli.options import add_card_option
from seglab.cli.paths import InputPath, OutputPath

HELP = "draw saved runs as an HTML page, a PNG or an SVG"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=InputPath, metavar="RUNS", help="from compare --json or the panel")
    add(
        "-o",
        "--output",
        type=OutputPath,
        metavar="FILE",
        help=".html, .png or .svg, or it prints",
    )
    add("--theme", choices=("light", "dark"), help="default: light, or for a page the browser's")
    add_card_option(parser)


def main(args: argparse.Namespace) -> int:
    from seglab import load_runs, report

    drawn = report(*map(load_runs, args.files), lang=args.lang, card=args.card)
    if args.output:
        drawn.save(args.output, theme=args.theme)
    else:
        print(drawn)
    return 0
