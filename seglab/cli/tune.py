"""`seglab tune`: the best way to batch a file."""

import argparse

from seglab.cli.options import (
    add_card_option,
    add_data_options,
    add_device_option,
    add_model_options,
    check_pictures,
    read_data,
)
from seglab.cli.paths import OutputPath

HELP = "find the best way to batch your text, on this machine or a simulated GPU"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("--seconds", type=float, default=60, help="the time budget (default: 60)")
    parser.add_argument("--memory-limit", metavar="SIZE", help="such as 512MiB or 2GiB")
    add_model_options(parser)
    add_device_option(parser)
    add_card_option(parser, default=None)
    parser.add_argument("--json", action="store_true", help="print JSON instead of the table")
    parser.add_argument("--plot", type=OutputPath, metavar="FILE", help="the curves, as PNG or SVG")


def main(args: argparse.Namespace) -> int:
    """1 if the results do not pass their check. A simulation checks none."""
    import seglab
    from seglab.tuning import SimulatedTuning
    from seglab.tuning.stored import tuning_json
    from seglab.views.tuning.measured import tuning_text
    from seglab.views.tuning.simulated import simulated_tuning_text

    check_pictures(args.plot)
    df = read_data(args)
    tuning = seglab.tune(
        df,
        args.column,
        pair=args.pair,
        model=args.model,
        dtype=args.dtype,
        max_length=args.max_length,
        seconds=args.seconds,
        memory_limit=args.memory_limit,
        device=args.device,
        card=args.card,
    )
    if args.json:
        print(tuning_json(tuning))
    elif isinstance(tuning, SimulatedTuning):
        print(simulated_tuning_text(tuning, args.lang))
    else:
        print(tuning_text(tuning, args.lang))
    if args.plot:
        seglab.report(tuning, lang=args.lang).save(args.plot)
    return 0 if tuning.check is None or tuning.check.passed else 1
