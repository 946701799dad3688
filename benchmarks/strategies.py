"""Fixed, sorted and token-budget batches for `monpa.cut_batch`, taking turns.

python benchmarks/strategies.py [CORPUS [ROWS]]
"""

import sys
from statistics import median

import seglab
from seglab.sizes import MIB

ROUNDS = 3
OPTIONS = {
    "16 sentences": {"batch_size": 16},
    "16 sentences, sorted": {"batch_size": 16, "sort": True},
    "1,600 tokens": {"max_tokens": 1600},
    "1,600 tokens, sorted": {"max_tokens": 1600, "sort": True},
}


def main(corpus=None, rows=100):
    df = (seglab.load(corpus) if corpus else seglab.sample()).head(int(rows))
    rounds = [
        [seglab.run(df, check_rows=0, **options).seconds for options in OPTIONS.values()]
        for _ in range(ROUNDS)
    ]
    print("| Batches of | Batches | Padding | Reserved, MiB | Allocated, MiB | Time |")
    for at, (name, options) in enumerate(OPTIONS.items()):
        found, ratios = seglab.simulate(df, **options), [each[at] / each[0] for each in rounds]
        print(
            f"| {name} | {found.batches} | {found.padding:.1%} | {found.peak_reserved / MIB:.0f} "
            f"| {found.peak_allocated / MIB:.0f} "
            f"| {median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f}) |"
        )
    print(f"The first took {median(each[0] for each in rounds):.1f} s.")


if __name__ == "__main__":
    main(*sys.argv[1:])
