"""Typed, observable state, with values that depend on others. It works with no display."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar, cast

from traitlets import HasTraits, Instance

from seglab.files.destination import expanded

T = TypeVar("T")


class FileVersion(NamedTuple):
    """A path, with what the disk said of it. Editing the file gives another value."""

    path: str
    stamp: tuple[int, int] | None  # None if there is no such file

    @classmethod
    def of(cls, path: str | None) -> "FileVersion | None":
        if not path:
            return None
        with suppress(OSError, ValueError):
            status = expanded(path).stat()
            return cls(path, (status.st_mtime_ns, status.st_size))
        return cls(path, None)


def optional(kind: type[T], *, cleared_by: Iterable[str] = (), **tags: object) -> T | None:
    """A trait that starts as None, and goes back to None whenever one of `cleared_by` changes."""
    return cast(T | None, Instance(kind, allow_none=True).tag(cleared_by=cleared_by, **tags))


class State(HasTraits):
    """A name that is not one of its own traits is looked up in its `parent`."""

    def __init__(self, parent: "State | None" = None, **traits: Any) -> None:
        super().__init__(**traits)
        self._parent = parent
        # Registered before any widget's observer, which so never sees an outdated value.
        for name, trait in self.traits().items():
            cleared_by = trait.metadata.get("cleared_by", ())
            self.watch(lambda _, name=name: setattr(self, name, None), cleared_by)

    def get(self, name: str) -> Any:
        return getattr(self._owner(name), name)

    def set(self, name: str, value: object) -> None:
        setattr(self._owner(name), name, value)

    def watch(self, handler: Callable[..., object], names: Iterable[str]) -> None:
        for name in names:
            self._owner(name).observe(handler, name)

    def check_files(self) -> None:
        """Notice files that were edited, which outdates what was made from them."""
        for name in self.trait_names(file=True):
            if file := getattr(self, name):
                setattr(self, name, FileVersion.of(file.path))
        if self._parent:
            self._parent.check_files()

    def _owner(self, name: str) -> "State":
        if self.has_trait(name):
            return self
        assert self._parent, f"no trait is named {name}"
        return self._parent._owner(name)
