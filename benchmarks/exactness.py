"""The engine's words and tags against `monpa.pseg`, on every sentence of the given corpora.

    python benchmarks/exactness.py [CORPUS...] [--quick]

It exits with 1 if a sentence differs, or if rounding used the whole margin for near ties.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

import seglab
from seglab.engine import ties
from seglab.engine.devices import resolve_device
from seglab.engine.monpa_adapter import real_monpa
from seglab.engine.tagger import tagger_for
from seglab.text.characters import visible
from seglab.text.columns import text_column
from seglab.text.rows import Rows
from seglab.text.sample import SAMPLES

COUNTS = "Equal", "monpa lost text", "Differ", "Near ties"
CLOSE = 0.1  # a rival this far behind shows the rounding as well as a tie would


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="*", metavar="CORPUS", help="default: the two samples")
    parser.add_argument("--column")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--quick", action="store_true", help="ten sentences of each")
    args = parser.parse_args()

    tables = [(Path(path).name, seglab.load(path)) for path in args.corpora]
    print(f"| Corpus | Sentences | {' | '.join(COUNTS)} | Most of the margin used |")
    print("|---" * (len(COUNTS) + 3) + "|")
    passed = True
    for name, df in tables or [(name, seglab.sample(name)) for name in SAMPLES]:
        sentences = Rows.of(text_column(df, args.column)).sentences[: 10 if args.quick else None]
        counts, used = compare(sentences, args.device)
        cells = [f"{count:,}" for count in (len(sentences), *(counts[each] for each in COUNTS))]
        print(f"| {name} | {' | '.join(cells)} | {used:.0%} |", flush=True)
        passed &= not counts["Differ"] and used < 1
    sys.exit(not passed)


def compare(sentences, device):
    segmenter, tagger = seglab.Segmenter(device=device), tagger_for(resolve_device(device))
    ours = zip(
        sentences, segmenter.pseg_batch(sentences), segmenter.cut_batch(sentences), strict=True
    )
    counts, most_used, emissions = Counter(), 0.0, []
    with (
        real_monpa(tagger.device) as monpa,
        monpa._model.classifier.register_forward_hook(lambda *call: emissions.append(call[-1][0])),
    ):
        for sentence, pairs, words in tqdm(ours, total=len(sentences), leave=False, disable=None):
            theirs = monpa.pseg(sentence)
            outcome = judge(sentence, pairs, words, theirs)
            if outcome == "Differ":
                print(sentence, pairs, words, theirs, sep="\n", file=sys.stderr)
            near_tie, used = rounding(sentence, emissions.pop(), tagger)
            counts.update({outcome: 1, "Near ties": near_tie})
            most_used = max(most_used, used)
    return counts, most_used


def judge(sentence, pairs, words, theirs):
    whole = [word for word, _ in pairs] == words and "".join(words) == visible(sentence)
    if not whole or pairs[: len(theirs)] != theirs:
        return "Differ"
    return "Equal" if pairs == theirs else "monpa lost text"


@torch.inference_mode()
def rounding(sentence, monpas_emissions, tagger):
    """Whether the engine sees a near tie, and how much of its margin the rounding takes."""
    ids = tagger.alphabet.ids(visible(sentence))
    emissions = tagger.encoder([ids]) if tagger.device.type == "cpu" else tagger.encoder([ids], 0)
    ours = tagger.host_viterbi((emissions - emissions.amax(dim=1, keepdim=True)).cpu(), [len(ids)])
    theirs = tagger.host_viterbi(monpas_emissions.cpu(), [len(ids)])
    gaps, margins = ours.gaps.numpy(), ties.MARGINS[: len(ids)]
    flipped = np.flatnonzero((ours.path != theirs.path).numpy())
    if len(flipped):  # our lead where the paths part is what the rounding overcame
        used = gaps[flipped[-1]] / margins[flipped[-1]]
    else:
        used = (abs(gaps - theirs.gaps.numpy()) / margins).max(where=gaps < CLOSE, initial=0)
    return len(ties.near_ties(gaps)) > 0, float(used)


if __name__ == "__main__":
    main()
