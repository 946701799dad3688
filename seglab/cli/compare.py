"""`seglab compare`: the panel's "Compare all", in a terminal."""

import argparse
from pathlib import Path

from seglab.cli.options import (
    add_data_options,
    add_device_option,
    add_userdict_option,
    positive_integer,
    read_data,
)

HELP = "time each strategy, measure its memory and check its words against monpa.cut"

_STRATEGIES = "cut", "per_row", "all_at_once", "chunked", "fast"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    add = parser.add_argument
    add("--rows", type=_count, metavar="N|all", help="the first N (default: 30, or 100 on CUDA)")
    add("--copies", type=positive_integer, default=1, metavar="N", help="repeat the rows N times")
    add("--strategy", action="append", choices=_STRATEGIES, help="only this one; may be repeated")
    add("--batch-size", type=positive_integer, metavar="N", help="default: 8, or 100 on CUDA")
    add("--sort", action="store_true", help="sort by length before chunking")
    add("--repeats", type=positive_integer, default=1, metavar="N", help="timed passes of each")
    add("--memory-limit", metavar="SIZE", help="act like a card of this size, such as 512MiB")
    add("--check-rows", type=_count, metavar="N|all", help="check a sample of N rows")
    add_device_option(parser)
    add_userdict_option(parser)
    add("--json", action="store_true", help="print the runs as JSON, which seglab.load_runs opens")
    add("--plot", type=Path, metavar="FILE", help="save a chart as PNG or SVG")
    add("--report", type=Path, metavar="FILE", help="save a report as HTML")


def main(args: argparse.Namespace) -> int:
    """1 if any run's words differ from `monpa.cut`'s."""
    import pandas as pd

    from seglab.experiment.bench import Bench
    from seglab.experiment.runs import measure
    from seglab.experiment.saved_runs import runs_to_json
    from seglab.experiment.settings import Settings, defaults_for
    from seglab.progress_bar import finish_with_bar
    from seglab.text.columns import text_column
    from seglab.text.rows import Rows
    from seglab.views.images import image_format, save_figure
    from seglab.views.report import report
    from seglab.views.runs.comparison_chart import comparison_chart
    from seglab.views.runs.memory_chart import memory_chart
    from seglab.views.runs.text import comparison_text

    if args.plot:
        image_format(args.plot)  # before any time is spent
    bench = Bench.on(args.device, args.userdict)
    defaults = defaults_for(bench.probe.kind)
    column = text_column(read_data(args, writing=[args.plot, args.report]), args.column)
    used = column if args.rows == "all" else column.iloc[: args.rows or defaults.rows]
    rows = Rows.of(pd.concat([used] * args.copies, ignore_index=True))
    contenders = [
        Settings.of(name, args.batch_size or defaults.batch_size, args.sort, args.memory_limit)
        for name in dict.fromkeys(args.strategy or _STRATEGIES)
    ]
    steps = measure(
        rows, contenders, bench, repeats=args.repeats, check_rows=args.check_rows or "auto"
    )
    runs = finish_with_bar(steps, args.lang)

    if args.json:
        print(runs_to_json(runs), end="")
    else:
        print(comparison_text(runs, len(used), len(column), args.lang))
    if args.report:
        report(runs, lang=args.lang).save(args.report)
    if args.plot and len(runs) == 1:
        save_figure(memory_chart(runs[0], args.lang), args.plot)
    elif args.plot:
        save_figure(comparison_chart(dict(enumerate(runs, 1)), args.lang), args.plot)
    return 0 if all(run.check.passed for run in runs) else 1


def _count(text: str) -> int | str:
    return text if text == "all" else positive_integer(text)
