"""The settings of a run, each declared once.

The checks on arguments, the flags of `seglab compare`, a run's label, its saved form, its column in
`lab.table` and the generated code all follow from `Options`, as does the checkbox of a switch.
To add a setting, declare it here, use it, and name it in `run`, `compare`, `simulate` and `Lab`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any, get_args

from seglab.errors import whole_number
from seglab.files.stored import Count
from seglab.sizes import exact_size, parse_memory_limit


@dataclass(frozen=True)
class Kind:
    """A kind of value.

    Attributes:
        check: From a setting's name and a user's value to the value to keep. It raises if none.
        metavar: What a flag's help calls the value. A switch takes none.
        as_argument: From a value that was kept to what a user would write.
        dtype: Of its column in `lab.table`.
    """

    check: Callable[[str, Any], Any]
    metavar: str | None
    as_argument: Callable[[Any], object] = lambda value: value
    dtype: str | None = None


NUMBER = Kind(whole_number, "N", dtype="Int64")
SWITCH = Kind(lambda _, value: bool(value), None)
SIZE = Kind(lambda _, value: parse_memory_limit(value), "SIZE", exact_size, "Int64")
TEXT = Kind(lambda _, value: str(value).strip() or None, "TEXT")


@dataclass(frozen=True)
class Option:
    """How one setting is given and shown.

    Attributes:
        help: For its flag.
        label: The wording key that adds its `value` to the name of a `strategy`.
        shapes_batches: If so, it applies only to the strategies whose function has it as a keyword.
    """

    kind: Kind
    help: str
    label: str | None = None
    shapes_batches: bool = False


@dataclass(frozen=True, kw_only=True)
class Options:
    batch_size: Annotated[
        Count | None,
        Option(NUMBER, "default: 8, or 100 on CUDA", "batching.name_sized", shapes_batches=True),
    ] = None
    max_tokens: Annotated[
        Count | None,
        Option(NUMBER, "sentences × longest, a batch", "batching.name_budget", shapes_batches=True),
    ] = None
    sort: Annotated[
        bool,
        Option(SWITCH, "sort the sentences by length", "batching.name_sorted", shapes_batches=True),
    ] = False
    memory_limit: Annotated[
        Count | None,
        Option(SIZE, "cap the device's memory, such as 512MiB"),
    ] = None
    name: Annotated[
        str | None,
        Option(TEXT, "a name for the runs, such as a student ID", "batching.name_given"),
    ] = None

    @property
    def chosen(self) -> dict[str, Any]:
        """The settings that are not at their default, by name."""
        return {name: value for name in OPTIONS if (value := getattr(self, name))}


OPTIONS: dict[str, Option] = {each.name: get_args(each.type)[-1] for each in fields(Options)}
SWITCHES = tuple(name for name, option in OPTIONS.items() if option.kind is SWITCH)


def options_in(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The settings among a function's arguments, checked. One that is None is left out.

    >>> options_in({"device": "cpu", "memory_limit": "1 GiB", "batch_size": None})
    {'memory_limit': 1073741824}
    """
    return {
        name: option.kind.check(name, arguments[name])
        for name, option in OPTIONS.items()
        if arguments.get(name) is not None
    }
