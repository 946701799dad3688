"""The memory forecast against measurement, and seglab.tune against an exhaustive sweep.

    python benchmarks/tuning.py CORPUS... [--quick] [--simulated | --options]

It exits with 1 if a forecast is off by over 20%, the best plain size is over 10% slower than the
sweep's best, or a limit is passed. --quick is too short to judge speed, and does not.
It also times tuning for a simulated T4 on 100,000 sentences, which must take under 2 s.
--simulated does only that. --options only runs each whole corpus with Tune's options and with its
best plain size, in turns. On short sentences the options must be 1.3 times as fast.
"""

import argparse
import time
from statistics import median

import numpy as np

import seglab
from seglab.models.monpa import MONPA
from seglab.models.warm_up import warm_up
from seglab.probes.context import RunContext
from seglab.progress import finish
from seglab.runs.settings import Settings
from seglab.runs.timing import timed_pass
from seglab.simulation.cpu_formula import tensor_bytes
from seglab.simulation.footprints import Workload
from seglab.simulation.forecast import forecast
from seglab.sizes import format_size
from seglab.text.columns import text_column
from seglab.text.rows import Rows
from seglab.tuning import HEADROOM
from seglab.tuning.samples import as_rows
from seglab.tuning.ways import longest_batch
from seglab.wording import Message

FORECAST_SIZES = 8, 16, 32, 100, 200
SWEEP_SIZES = sorted(step * 2**power for step in (1, 3) for power in range(11))
MOST_ERROR, LEAST_SHARE = 0.2, 0.9
SHORT, LEAST_GAIN = 80, 1.3  # mean characters, and times the speed
SIMULATED_SENTENCES, MOST_SIMULATED_SECONDS = 100_000, 2


def expected_peak(context, padding):
    work = Workload(MONPA.footprint, padding)
    return forecast(work, context.probe.room()).demand


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="*", metavar="CORPUS", help="default: the two samples")
    parser.add_argument("--column")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--seconds", type=float, default=30, help="for tune; half of its default")
    parser.add_argument("--rounds", type=int, default=3, help="of each comparison")
    parser.add_argument("--memory-limit", default="64MiB")
    parser.add_argument("--quick", action="store_true")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--simulated", action="store_true")
    only.add_argument("--options", action="store_true")
    args = parser.parse_args()
    if args.quick:
        args.seconds, args.rounds = 2, 1

    tables = {path.rpartition("/")[2]: seglab.load(path) for path in args.corpora}
    tables = tables or {name: seglab.sample(name) for name in ("encyclopaedia", "reviews")}
    corpora = {name: Rows.of(text_column(df, args.column)) for name, df in tables.items()}
    met = []
    if not args.options:
        print_head("Corpus", "Sentences", "Limit", "Recommended", "Best of 3", "Its CPU time")
        for name, rows in corpora.items():
            for limit in None, args.memory_limit:
                met.append(check_simulated(name, tables[name], rows, limit, args))
    if not args.simulated:
        context = RunContext.on(args.device)
        warm_up(MONPA, context)
        machine = context.machine()
        print(f"\n{machine.name}, {machine.threads} threads, torch {machine.versions['torch']}")
        if not args.options:
            met += check_measured(tables, corpora, context, args)
        print_head(
            *("Corpus", "Options", "Forecast", "Measured", "Best plain size", "Measured"),
            *("Gain", "Gain by round", "Same words"),
        )
        met += [check_options(name, tables[name], rows, args) for name, rows in corpora.items()]
    print(f"\n{sum(met)} of {len(met)} targets met.")
    return 0 if all(met) else 1


def check_simulated(name, df, rows, limit, args):
    """From a DataFrame of the corpus's rows, drawn at random, to the answer."""
    count = -(-SIMULATED_SENTENCES * len(df) // len(rows.sentences))
    large, times = df.sample(count, replace=True, random_state=0), []
    for _ in range(3):
        wall, cpu = time.perf_counter(), time.process_time()
        tuning = seglab.tune(large, args.column, card="T4", memory_limit=limit)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    sentences = len(Rows.of(text_column(large, args.column)).sentences)
    figures = f"{sentences:,}", limit or "none", tuning.chosen.label
    print_row(name, *figures, *(f"{each:.2f} s" for each in min(times)))
    return min(times)[0] < MOST_SIMULATED_SECONDS


def check_options(name, df, rows, args):
    """Whole runs, in an order that alternates. The gain is of the median times."""
    tuning = seglab.tune(df, args.column, seconds=args.seconds, device=args.device)
    ways = {"options": tuning.options, "plain": {"batch_size": tuning.batch_size}}
    times, words = {way: [] for way in ways}, {}
    for turn in range(args.rounds):
        for way in sorted(ways, reverse=turn % 2):
            run = seglab.run(df, args.column, device=args.device, check_rows=0, **ways[way])
            times[way].append(run.seconds)
            words[way] = run.sentence_outputs
    ours, plain = median(times["options"]), median(times["plain"])
    gains = np.divide(times["plain"], times["options"])
    is_same = words["options"] == words["plain"]
    print_row(
        *(name, tuning.chosen.label, f"{tuning.forecast_seconds:.1f} s", f"{ours:.1f} s"),
        *(tuning.batch_size, f"{plain:.1f} s", f"{plain / ours:.2f}×"),
        *(f"{gains.min():.2f} to {gains.max():.2f}", "yes" if is_same else "no"),
    )
    least = LEAST_GAIN if rows.lengths.mean() <= SHORT else LEAST_SHARE
    return is_same and (args.quick or plain / ours >= least)


def check_measured(tables, corpora, context, args):
    met = []
    print_head("Corpus", "Batch size", "Longest", "Forecast", "Measured", "Error")
    for name, rows in corpora.items():
        for size in FORECAST_SIZES[:1] if args.quick else FORECAST_SIZES:
            met.append(check_forecast(name, rows, size, context))
    print_head(
        *("Corpus", "Limit", "Tuned in", "Best plain size", "Sweep's best", "Share of its speed"),
        "Peak on the corpus's worst batch",
    )
    for name, rows in corpora.items():
        met += check_tunings(name, tables[name], rows, context, args)
    return met


def check_forecast(name, rows, size, context):
    """On the corpus's first batch."""
    batch = as_rows(rows, range(min(size, len(rows.sentences))))
    padding = Settings.of("chunked", batch_size=size).padding(batch)
    expected = expected_peak(context, padding)
    done = one_pass(batch, size, context)
    shape = name, len(batch), padding.longest[0], format_size(expected)
    if done.failure:
        print_row(*shape, done.failure.kind, "")
        return False
    error = expected / counted(done.memory) - 1
    print_row(*shape, format_size(counted(done.memory)), f"{error:+.1%}")
    return abs(error) <= MOST_ERROR


def check_tunings(name, df, rows, context, args):
    """Without a limit, and with one on a third of the budget."""
    tunings = [
        seglab.tune(df, args.column, seconds=seconds, memory_limit=limit, device=args.device)
        for seconds, limit in ((args.seconds, None), (max(2, args.seconds / 3), args.memory_limit))
    ]
    speeds = sweep(rows, [tuning.batch_size for tuning in tunings], context, args)
    for tuning in tunings:
        size, limit = tuning.batch_size, tuning.memory_limit
        room = HEADROOM * (limit or np.inf)
        allowed = [
            each
            for each in speeds
            if expected_peak(context, longest_batch(rows, each).batches(rows)) <= room
        ]
        best = max(allowed, key=speeds.get)
        share, peak = speeds[size] / speeds[best], worst_peak(rows, size, context)
        print_row(
            *(name, format_size(limit) if limit else "none", f"{tuning.seconds:.0f} s"),
            *(size, best, f"{share:.0%}", format_size(peak)),
        )
        yield (args.quick or share >= LEAST_SHARE) and peak <= (limit or peak)


def sweep(rows, recommended, context, args):
    """Every size on the same sentences in every round. Speeds are shares of their round's mean."""
    count = 32 if rows.lengths.mean() > SHORT else 64
    count = 4 if args.quick else count * (32 if context.probe.kind == "cuda" else 1)
    count = min(max(count, *recommended), len(rows.sentences))
    sample = as_rows(rows, np.linspace(0, len(rows.sentences) - 1, count, dtype=int))
    shares = {size: [] for size in sorted({*SWEEP_SIZES, *recommended}) if size <= count}
    for turn in range(args.rounds):
        passes = {
            size: one_pass(sample, size, context) for size in sorted(shares, reverse=turn % 2)
        }
        speeds = {size: 0 if done.failure else 1 / done.seconds for size, done in passes.items()}
        for size, speed in speeds.items():
            shares[size].append(speed / np.mean(list(speeds.values())))
    return {size: median(found) for size, found in shares.items()}


def worst_peak(rows, size, context):
    """What a run over the whole corpus would peak at."""
    plan = Settings.of("chunked", batch_size=size).plan(rows)
    worst = plan[tensor_bytes(plan.padding(rows.model_lengths)).argmax()]
    return counted(one_pass(as_rows(rows, worst), size, context).memory)


def counted(memory):
    """The peak as a limit counts it."""
    return memory.peak_reserved if memory.kind == "cuda" else memory.peak_allocated


def one_pass(rows, size, context):
    return finish(
        timed_pass(rows, Settings.of("chunked", batch_size=size), context, Message("run.chunked"))
    )


def print_head(*names):
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    raise SystemExit(main())
