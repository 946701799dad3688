"""The installed `tokenizers` against another version, on one corpus.

python benchmarks/tokenizer_race.py CORPUS [--version 1.0.0] [--quick]

The versions take turns, each round in a new process. It needs pip and Hugging Face once.
"""

import argparse

import seglab
from seglab import tokens
from seglab.text.columns import text_column
from seglab.views.tokens.speeds import race_findings

PUBLISHED = ("google-bert/bert-base-chinese", "openai-community/gpt2")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", help="default: the built-in sample")
    parser.add_argument("--column")
    parser.add_argument("--version", default="1.0.0")
    parser.add_argument("--quick", action="store_true", help="one round, and no Hugging Face")
    args = parser.parse_args()

    texts = text_column(seglab.load(args.corpus) if args.corpus else seglab.sample(), args.column)
    entrants = [tokens.load(), *(tokens.load(name) for name in PUBLISHED if not args.quick)]
    races = [
        tokens.race(each, texts, version=args.version, repeats=1 if args.quick else 9)
        for each in entrants
    ]
    sheets = [race_findings(race, "en") for race in races]
    head = ["Tokenizer", *sheets[0].head, "Identical IDs"]
    print("|", " | ".join(head), "|\n" + "|---" * len(head) + "|")
    for race, findings in zip(races, sheets, strict=True):
        equal = f"{race.check.equal_texts:,} of {race.check.checked_texts:,}"
        for row in findings.rows:
            print("|", " | ".join([race.installed.name, *row, equal]), "|")
    for remark in dict.fromkeys(remark for findings in sheets for remark in findings.remarks):
        print(f"\n{remark}")


if __name__ == "__main__":
    main()
