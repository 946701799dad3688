"""The lab's settings as code: as Python, as a loop over monpa, and as a command."""

import ast
import keyword
import re
import sys
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from textwrap import indent
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from seglab.files.destination import expanded
from seglab.files.origin import Origin
from seglab.runs.options import OPTIONS
from seglab.runs.settings import Settings
from seglab.shell import command_line
from seglab.text.rows import Rows
from seglab.views import monpa_script
from seglab.views.script_names import users, with_free_names

_WIDTH = 80
_APPLIED = "model", "dtype", "max_length", "batch_size", "max_tokens", "device"


class RunOptions(NamedTuple):
    """The options of `seglab.run` that are not in `Settings`, and the notebook around it."""

    device: str = "auto"
    userdict: str | None = None  # its path
    repeats: int = 1
    dictionary_options: tuple[str, ...] = ()  # those of `load_dictionary` that are set
    model: str | None = None  # a Hugging Face name, or a `variable_for` the model
    variables: Mapping[str, object] = {}  # the user's, which a script leaves as they are


def python_code(origin: Origin, settings: Settings, options: RunOptions) -> str:
    """A script that leaves the run in `run`."""
    named = _options(settings, options) | {"userdict": _dictionary(options)}
    pair = None if origin.pair is None else _Code(_column(origin.pair))
    measuring = call("seglab.run", "table", _column(origin.column), pair=pair, **named)
    lines = [
        *_pandas_import(origin),
        "import seglab",
        "",
        *_table_lines(origin),
        f"run = {measuring}",
        "print(run)",
    ]
    return with_free_names("\n".join(lines), options.variables)


def segment_code(origin: Origin, options: RunOptions, draft: bool, match: str) -> str:
    """A script that leaves every row, with its words from the fast engine, in `segmented`."""
    device = None if options.device == "auto" else options.device
    named = {"draft": draft or None, "device": device, "userdict": _dictionary(options)}
    named["match"] = match if options.userdict and match != "gentle" else None
    segmenting = call("seglab.segment", "table", _column(origin.column), **named)
    reading = _table_lines(replace(origin, rows=None))
    lines = ["import seglab", "", *reading, f"segmented = {segmenting}"]
    return with_free_names("\n".join(lines), options.variables)


def apply_code(origin: Origin, settings: Settings, options: RunOptions) -> str:
    """A script that leaves every row, with its output, in `applied`. Only chunks carry over."""
    chosen = _options(settings, options)
    named = {name: chosen.get(name) for name in _APPLIED}
    if "sort" in settings.strategy.options and not settings.sort:
        named["sort"] = False
    pair = None if origin.pair is None else _Code(_column(origin.pair))
    applying = call("seglab.apply", "table", _column(origin.column), pair=pair, **named)
    reading = _table_lines(replace(origin, rows=None))
    resuming = '# Add output="outputs.parquet" to write a file, and to resume after a stop.'
    lines = ["import seglab", "", *reading, resuming, f"applied = {applying}"]
    return with_free_names("\n".join(lines), options.variables)


def monpa_code(
    origin: Origin, settings: Settings, options: RunOptions, texts: "pd.Series[Any]"
) -> str:
    """A script that leaves a list for each row in `words`, for a strategy that monpa runs."""
    pieces = (re.findall(monpa_script.PIECE, text) for text in texts if isinstance(text, str))
    sentences = Rows.of(texts).sentences
    differs = tuple(each.strip() for row in pieces for each in row) != sentences
    lines = ["import re", "import monpa", *_pandas_import(origin)]
    if not origin.variable:
        lines.append("import seglab  # only to read the table; any DataFrame will do")
    lines += ["", *_device_lines(options.device)]
    if options.userdict:
        lines.append("# cut_batch would ignore your dictionary, so none is loaded.")
    lines += [
        *_table_lines(origin),
        f"texts = table[{_column(origin.column)}]",
        "",
        "# monpa drops whatever comes after 200 characters, so split long rows first.",
    ]
    if differs:
        lines.append("# seglab splits some of these rows another way, so words may differ.")
    lines += [
        f'piece = re.compile(r"{monpa_script.PIECE}")',
        "rows = [piece.findall(text) if isinstance(text, str) else [] for text in texts]",
        "",
        monpa_script.batching(settings, _function(settings)),
    ]
    return with_free_names("\n".join(lines), options.variables)


def command(origin: Origin, settings: Settings, options: RunOptions) -> str | None:
    """The `seglab compare` line for this machine. None where a command cannot do the same.

    Its paths are whole, since a terminal has another folder and another PATH than the notebook.
    """
    needs_python = settings.strategy.own or isinstance(options.model, _Code)
    if needs_python or (origin.path is None and origin.sample is None):
        return None
    words = [sys.executable, "-m", "seglab", "compare"]
    if origin.path is not None:
        words.append(_whole_path(origin.path))
    options = options._replace(userdict=options.userdict and _whole_path(options.userdict))
    reading = {**origin.reading}
    if isinstance(header := reading.get("header"), bool):
        reading["header"] = "true" if header else "none"
    if reading.get("separator") == "\t":
        reading["separator"] = r"\t"
    flags = {
        "sample": origin.sample if origin.path is None else None,
        "column": str(origin.column),
        "pair": None if origin.pair is None else str(origin.pair),
        **reading,
        "rows": origin.rows or "all",
        "copies": origin.copies if origin.copies > 1 else None,
        **_options(settings, options),
        **dict.fromkeys(options.dictionary_options if options.userdict else (), True),
    }
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None:  # argparse would take a separate "-x" for another flag
            words += [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
    return command_line(words)


def _whole_path(path: str) -> str:
    return str(expanded(path).absolute())


def _options(settings: Settings, options: RunOptions) -> dict[str, object]:
    """The options of `seglab.run`, which the command spells alike. None stands for the default."""
    chosen = {
        name: OPTIONS[name].kind.as_argument(value) for name, value in settings.chosen.items()
    }
    return {
        "model": options.model,
        "dtype": settings.model.key.dtype,
        "max_length": settings.model.key.max_length,
        "strategy": _Code(_function(settings)) if settings.strategy.own else settings.strategy.name,
        **chosen,
        "repeats": options.repeats if options.repeats > 1 else None,
        "device": None if options.device == "auto" else options.device,
        "userdict": options.userdict,
    }


class _Code(str):
    """Python source, which `literal` leaves as it is."""


def variable_for(model: str | None) -> str:
    """For `RunOptions.model`: the name of the variable that holds a model, or a placeholder."""
    return _Code(_identifier(model or "", "your_model"))


def _pandas_import(origin: Origin) -> list[str]:
    return ["import pandas as pd"] if origin.copies > 1 else []


def _dictionary(options: RunOptions) -> str | None:
    if not (options.userdict and options.dictionary_options):
        return options.userdict
    chosen = dict.fromkeys(options.dictionary_options, True)
    return _Code(call("seglab.load_dictionary", literal(options.userdict), **chosen))


def _source(origin: Origin) -> str:
    if origin.path is not None:
        source = call("seglab.load", literal(origin.path), **origin.reading)
    elif origin.sample is not None:
        source = call("seglab.sample", literal(origin.sample))
    else:
        source = _variable(origin) + ("" if origin.is_pandas else ".to_pandas()")
    if origin.position is not None:
        source += f".iloc[:, [{origin.position}]]"
    return source + (f".head({origin.rows})" if origin.rows else "")


def _table_lines(origin: Origin) -> list[str]:
    lines = [f"table = {_source(origin)}"]
    if origin.copies > 1:
        lines.append(f"table = pd.concat([table] * {origin.copies}, ignore_index=True)")
    return lines


def _device_lines(device: str) -> list[str]:
    """The lines that move monpa to the device. It has no switch for Apple's GPU."""
    kind, _, number = device.partition(":")
    if kind != "cuda":
        return []
    if number in ("", "0"):
        return ["monpa.use_gpu(True)"]
    return ["import torch", f"torch.cuda.set_device({number})", "monpa.use_gpu(True)"]


def _variable(origin: Origin) -> str:
    return _identifier(origin.variable or "", "df")


def _function(settings: Settings) -> str:
    return _identifier(settings.strategy_name, "your_function")


def _identifier(name: str, otherwise: str) -> str:
    return users(name if name.isidentifier() and not keyword.iskeyword(name) else otherwise)


def _column(name: Hashable) -> str:
    written = literal(name)
    with suppress(ValueError, SyntaxError):
        if ast.literal_eval(written) == name:
            return written
    # A name with no literal, such as a date.
    return f"next(name for name in table if str(name) == {literal(str(name))})"


def literal(value: Any) -> str:
    r"""A value as a Python literal, quoted so that no text in it can run as code.

    >>> print(literal(("內容", 1)), literal('say "hi"\n'))
    ("內容", 1) 'say "hi"\n'
    """
    if isinstance(value, _Code):
        return value
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, tuple):
        items = ", ".join(map(literal, value))
        return f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, str):
        written = str.__repr__(value)
        return written if '"' in value else f'"{written[1:-1]}"'
    return repr(value)


def call(function: str, *arguments: str, **options: object) -> str:
    """A call as source. `arguments` are source already, and options of None are left out.

    >>> call("f", "df", sort=True, size=None)
    'f(df, sort=True)'
    """
    named = [f"{name}={literal(value)}" for name, value in options.items() if value is not None]
    parts = [*arguments, *named]
    line = f"{function}({', '.join(parts)})"
    if len(line) <= _WIDTH:
        return line
    return f"{function}(\n" + "".join(indent(f"{part},\n", "    ") for part in parts) + ")"
