"""`seglab score`: segmenters against gold words."""

import argparse

from seglab.cli.options import (
    add_device_option,
    add_reading_options,
    add_userdict_option,
    check_pictures,
    positive_integer,
    read_userdict,
    reading_options,
)
from seglab.cli.paths import InputPath, OutputPath
from seglab.progress import finish_with_bar

HELP = "score monpa, its draft and jieba against gold words"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=InputPath, metavar="GOLD", help="CoNLL-U, lines with spaces, or word lists")
    add(
        "--segmenter",
        action="append",
        choices=("monpa", "draft", "jieba"),
        help="only this one; may be repeated",
    )
    add("--differences", type=positive_integer, metavar="N", help="list the N commonest of each")
    add("--json", action="store_true", help="print JSON instead of the table")
    add("--plot", type=OutputPath, metavar="FILE", help="save accuracy against speed as PNG or SVG")
    add_device_option(parser)
    add_userdict_option(parser, match=True)
    add_reading_options(parser)


def main(args: argparse.Namespace) -> int:
    from seglab import report
    from seglab.views.words import scores as views
    from seglab.words.gold import gold_name, read_gold
    from seglab.words.records import made_from, scores_frame
    from seglab.words.scoring import scoring
    from seglab.words.segmenters import find_segmenters, missing

    check_pictures(args.plot)
    gold = read_gold(args.file, args.column, **reading_options(args))
    chosen = {name: name for name in args.segmenter} if args.segmenter else None
    dictionary = read_userdict(args)
    segmenters = find_segmenters(chosen, args.device, userdict=dictionary, match=args.match)
    scores = finish_with_bar(scoring(segmenters, *gold))
    sources = made_from(gold_name(args.file), dictionary, args.match)
    frame = scores_frame(scores, **sources)
    parts = [views.counted(scores, args.lang), repr(report(frame, lang=args.lang))]
    if args.differences:
        for name, score in scores.items():
            parts.append(views.disagreements_text(name, score, args.differences, args.lang))
    if not chosen:
        parts += [reason.text(args.lang) for reason in missing(args.device).values()]
    as_json = frame.assign(**sources).to_json(orient="index", indent=2)
    print(as_json if args.json else "\n\n".join(parts))
    if args.plot:
        report(frame, lang=args.lang).save(args.plot)
    return 0
