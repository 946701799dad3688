"""`seglab screenshot`: a picture of the real panel."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from seglab.cli.options import add_card_option, positive_integer
from seglab.cli.paths import InputPath, OutputPath
from seglab.errors import SeglabError
from seglab.shell import python_command

HELP = "take a picture of the panel, showing saved runs, in a headless browser"

_FOR_LAB = "df column rows runs page tab shown strategy batch_size lang card"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="?", type=InputPath, metavar="RUNS", help="from compare --json or the panel")
    add("-o", "--output", type=OutputPath, required=True, metavar="FILE", help="the .png to write")
    add("--page", default="batching", help="batching, tune, words, tokenizer or vocabulary")
    add("--tab", default="runs", help="the Batching page's tab, such as memory or simulation")
    add("--shown", type=positive_integer, metavar="N", help="the run to show (default: the last)")
    add("--strategy", metavar="NAME", help="default: the shown run's")
    add("--batch-size", type=positive_integer, metavar="N", help="default: the shown run's")
    add_card_option(parser)
    add("--data", dest="df", type=InputPath, metavar="FILE", help="default: the sample")
    add("--column", help="its text column")
    add("--rows", type=positive_integer, metavar="N", help="how many of its rows to use")
    add("--press", action="append", default=[], metavar="LABEL", help="a button; may be repeated")
    add("--theme", choices=("light", "dark"), default="light")
    add("--width", type=positive_integer, default=1280, help="of the window (default: 1280)")
    add("--scale", type=float, choices=(1, 1.5, 2, 3), default=2, help="for sharpness (default: 2)")


def main(args: argparse.Namespace) -> int:
    if not args.output.lower().endswith(".png"):
        raise SeglabError("setup.not_a_png", path=args.output)
    if not (find_spec("playwright") and find_spec("jupyterlab")):
        raise SeglabError("setup.no_screenshot_extra", python=python_command())
    from seglab import Lab
    from seglab.files.destination import write_whole
    from seglab.panel.browser import screenshot

    arguments = {name: getattr(args, name) for name in _FOR_LAB.split()}
    Lab(**arguments).close()  # so that a mistake is reported here, and not in a hidden notebook
    cell = f"import os, seglab\nos.chdir({str(Path.cwd())!r})\nseglab.Lab(**{arguments!r})"
    look = {"width": args.width, "dark": args.theme == "dark", "scale": args.scale}
    write_whole(args.output, screenshot(cell, args.press, **look))
    return 0
