"""`seglab apply`: a model over every row of a file or a pipe."""

import argparse
from functools import partial

from seglab.cli.jobs import TABLE_FORMATS, add_job_arguments, open_input, output_of, run_job
from seglab.cli.options import add_model_options, positive_integer

HELP = "Run a model over every row of a file of any size. Run it again to resume after a stop."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser, TABLE_FORMATS)
    add_model_options(parser)
    add = parser.add_argument_group("batches (`seglab tune` finds the best)").add_argument
    add("--batch-size", type=positive_integer, metavar="N", help="the most texts in a batch")
    about = "texts × longest, a batch (default: by the device, unless there is a size)"
    add("--max-tokens", type=positive_integer, metavar="N", help=about)
    about = "sort by length, 10,000 rows at a time (default: yes)"
    add("--sort", action=argparse.BooleanOptionalAction, default=True, help=about)
    about = "rows to check against one at a time, before the job; 0 for none"
    parser.add_argument("--check-rows", type=int, default=None, metavar="N", help=about)
    about = "resume although the model has changed, if a few saved results have not"
    parser.add_argument("--keep-finished", action="store_true", help=about)


def main(args: argparse.Namespace) -> int:
    from seglab.job.applying.entry import numbered_chunks
    from seglab.job.applying.starting import Request
    from seglab.job.applying.to_file import apply_to_file
    from seglab.runs.options import Options, options_in

    request = Request(
        column=args.column,
        pair=args.pair,
        model=args.model,
        dtype=args.dtype,
        max_length=args.max_length,
        options=Options(**options_in(vars(args))),
        device=args.device,
        check_rows="auto" if args.check_rows is None else args.check_rows,
        keep_finished=args.keep_finished,
    )
    table = open_input(args)
    output = output_of(args, table.format if table.format in ("csv", "tsv") else "jsonl")
    job = partial(apply_to_file, partial(numbered_chunks, table), request, output)
    run_job(args, table, output, job, "apply.done")
    return 0
