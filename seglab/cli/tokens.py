"""`seglab tokens`: each action is the function of the same name in `seglab.tokens`."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seglab.cli.options import (
    add_device_option,
    add_reading_options,
    add_userdict_option,
    positive_integer,
    read_data,
    read_userdict,
)
from seglab.cli.paths import InputPath, OutputPath
from seglab.errors import SeglabError
from seglab.wording import LANGUAGES, say

if TYPE_CHECKING:
    from seglab.views.tokens import Result

HELP = "take a Hugging Face tokenizer apart, time it, and check that its IDs never change"

_IDS_DIFFER = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action="stages", text=None, tokenizer=None, sample="encyclopaedia")
    actions = parser.add_subparsers(metavar="ACTION")

    def action(name: str, help: str, *options: Callable[[Any], None]) -> argparse.ArgumentParser:
        command = actions.add_parser(name, help=help, description=help, allow_abbrev=False)
        command.set_defaults(action=name)
        for add in options:
            add(command)
        command.add_argument(
            "--lang", choices=LANGUAGES, default=argparse.SUPPRESS, help="language of the output"
        )
        return command

    monpa = add_device_option, partial(add_userdict_option, match=True)
    timed = _add_tokenizer, _add_file, _add_repeats
    action(
        "stages", "follow a text through the four stages (the default)", _add_tokenizer, _add_text
    )
    train = action("train", "train a byte-level BPE", add_reading_options, *monpa)
    train.add_argument("file", nargs="?", type=InputPath, help="default: a few English sentences")
    train.add_argument("--vocab-size", type=positive_integer, default=400, help="default: 400")
    train.add_argument("--on-words", action="store_true", help="segment with monpa first")
    _add_output(train, "tokenizer.json")
    action("align", "set a text's tokens beside monpa's words", _add_tokenizer, _add_text, *monpa)
    action("coverage", "count tokens per character and more", _add_tokenizer, _add_file, *monpa)
    speed = action(
        "speed", "time encoding and decoding, beside the model", *timed, add_device_option
    )
    speed.add_argument("--no-model", action="store_true", help="do not time monpa's model")
    snapshot = action("snapshot", "save the IDs of each text", _add_tokenizer, _add_file)
    _add_output(snapshot, "ids_snapshot.json")
    verify = action(
        "verify", "check the IDs against a snapshot; exit 1 if any differ", _add_tokenizer
    )
    verify.add_argument("snapshot", nargs="?", type=InputPath, default="ids_snapshot.json")
    race = action("race", "race another version of tokenizers; exit 1 if IDs differ", *timed)
    race.add_argument("--version", required=True, help="pip installs it into seglab's cache folder")
    action("history", "show the results kept for each version", _add_tokenizer)


def main(args: argparse.Namespace) -> int:
    from seglab.tokens.racing import Race
    from seglab.tokens.snapshots import IdCheck
    from seglab.views.tokens import as_text

    if args.action in ("train", "snapshot"):
        print(_write(args))
        return 0
    result = _measure(args)
    print(as_text(result, args.lang))
    check = result.check if isinstance(result, Race) else result
    return _IDS_DIFFER if isinstance(check, IdCheck) and not check.identical else 0


def _write(args: argparse.Namespace) -> str:
    from seglab import tokens

    if Path(args.output).exists() and not args.overwrite:
        raise SeglabError("tokens.exists", path=args.output)
    if args.action == "snapshot":
        saved = tokens.snapshot(tokens.load(args.tokenizer), _texts(args))
        path = saved.save(args.output)
        return say("tokens.snapshot_saved", args.lang, texts=len(saved.ids), path=str(path))
    texts = None if args.file is None else _texts(args)
    trained = tokens.train(
        texts, vocab_size=args.vocab_size, on_words=args.on_words, **_monpa(args)
    )
    return say("tokens.trained", args.lang, name=trained.name, path=str(trained.save(args.output)))


def _measure(args: argparse.Namespace) -> "Result":
    from seglab import tokens
    from seglab.tokens.pipeline import EXAMPLE

    tokenizer = tokens.load(args.tokenizer)
    text = EXAMPLE if args.text is None else args.text
    match args.action:
        case "stages":
            return tokens.stages(tokenizer, text)
        case "align":
            return tokens.align(tokenizer, text, **_monpa(args))
        case "coverage":
            return tokens.coverage(tokenizer, _texts(args), **_monpa(args))
        case "speed":
            options = {"repeats": args.repeats, "model": not args.no_model, "device": args.device}
            return tokens.speed(tokenizer, _texts(args), **options)
        case "verify":
            return tokens.verify(tokenizer, args.snapshot)
        case "race":
            return tokens.race(tokenizer, _texts(args), version=args.version, repeats=args.repeats)
        case _:
            return tokens.history(tokenizer)


def _monpa(args: argparse.Namespace) -> dict[str, Any]:
    return {"device": args.device, "userdict": read_userdict(args), "match": args.match}


def _texts(args: argparse.Namespace) -> Any:
    from seglab.text.columns import text_column

    return text_column(read_data(args), args.column)


def _add_tokenizer(parser: argparse.ArgumentParser) -> None:
    about = "a tokenizer.json or a Hugging Face name (default: a small English BPE)"
    parser.add_argument("--tokenizer", type=InputPath, help=about)


def _add_text(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="?", help="default: an example sentence")


def _add_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=InputPath, help="the texts (default: the sample)")
    add_reading_options(parser)


def _add_repeats(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repeats", type=positive_integer, default=5, help="rounds (default: 5)")


def _add_output(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "-o", "--output", type=OutputPath, default=default, help=f"default: {default}"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")
