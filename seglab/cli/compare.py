"""`seglab compare`: the panel's "Compare all", in a terminal."""

import argparse
from dataclasses import replace

from seglab.cli.options import (
    add_card_option,
    add_data_options,
    add_device_option,
    add_model_options,
    add_userdict_option,
    check_pictures,
    positive_integer,
    read_data,
    read_userdict,
)
from seglab.cli.paths import OutputPath
from seglab.device_kinds import KINDS
from seglab.files.origin import Origin
from seglab.runs.options import NUMBER, OPTIONS, SWITCH, options_in
from seglab.runs.strategies import STRATEGIES

HELP = "time each strategy, measure its memory and check its words against monpa.cut"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add = parser.add_argument
    add("--rows", type=_count, metavar="N|all", help="the first N (default: 30, or 100 on CUDA)")
    add("--copies", type=positive_integer, default=1, metavar="N", help="repeat the rows N times")
    add("--strategy", action="append", choices=STRATEGIES, help="only this one; may be repeated")
    _add_settings(parser)
    add("--repeats", type=positive_integer, default=1, metavar="N", help="timed passes of each")
    add("--check-rows", type=_rows_to_check, metavar="N|all|auto", help="0 for none")
    add_model_options(parser)
    add_device_option(parser)
    add_userdict_option(parser)
    add_card_option(parser)
    add("--json", action="store_true", help="print the runs as JSON, which seglab.load_runs opens")
    add("--plot", type=OutputPath, metavar="FILE", help="save the charts as PNG or SVG")
    add("--report", type=OutputPath, metavar="FILE", help="save a report as HTML")


def _add_settings(parser: argparse.ArgumentParser) -> None:
    for name, option in OPTIONS.items():
        flag = "--" + name.replace("_", "-")
        if option.kind is SWITCH:
            parser.add_argument(flag, action="store_true", help=option.help)
        else:
            parse = positive_integer if option.kind is NUMBER else str
            parser.add_argument(flag, type=parse, metavar=option.kind.metavar, help=option.help)


def main(args: argparse.Namespace) -> int:
    """1 if any run's outputs differ from one sentence at a time, or its check cannot tell."""
    import pandas as pd

    from seglab import compare, report
    from seglab.engine.devices import resolve_device
    from seglab.runs.records import TableName
    from seglab.runs.saved_runs import runs_to_json
    from seglab.runs.simulating import shown_on
    from seglab.simulation.cards import find_card
    from seglab.text.columns import find_columns
    from seglab.text.rows import first_rows
    from seglab.views.runs.summary import comparison_text

    check_pictures(args.plot, args.report)
    card = None if args.card is None else find_card(args.card)
    default_rows = KINDS[resolve_device(args.device).type].rows
    texts = pd.concat(find_columns(read_data(args), args.column, args.pair), axis=1)
    used = len(texts) if args.rows == "all" else min(args.rows or default_rows, len(texts))
    runs = compare(
        first_rows(texts, used, args.copies),
        texts.columns[0],
        pair=args.pair,
        strategies=args.strategy,
        model=args.model,
        dtype=args.dtype,
        max_length=args.max_length,
        device=args.device,
        userdict=read_userdict(args) if args.userdict else None,
        repeats=args.repeats,
        check_rows="auto" if args.check_rows is None else args.check_rows,
        **options_in(vars(args)),
    )
    table = TableName.of(Origin(path=args.file, sample=args.sample), args.sheet)
    runs = [replace(run, table=replace(table, copies=args.copies)) for run in runs]
    if args.json:
        print(runs_to_json(runs, card), end="")
    else:
        print(comparison_text(shown_on(card, runs), used, len(texts), args.lang))
    if paths := list(filter(None, (args.report, args.plot))):
        drawn = report(runs, lang=args.lang, card=card)
        for path in paths:
            drawn.save(path)
    return int(any(run.has_wrong_outputs or run.check.doubt for run in runs))


def _count(text: str) -> int | str:
    return text if text == "all" else positive_integer(text)


def _rows_to_check(text: str) -> int | str:
    if text == "auto":
        return text
    return 0 if text == "0" else _count(text)
