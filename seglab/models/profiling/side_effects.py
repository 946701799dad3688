"""Whether a call of a user's function can be stopped at its model, with nothing left half done.

It cannot if the function changes something both before and after the model, as when it deletes an
entry and then stores a new one, or if it could catch the exception. Any call or store that is not
known to be harmless counts as a change. `sys.setprofile` follows only the calling thread.
"""

import dis
import gc
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FrameType, ModuleType
from typing import Any

from seglab.models.profiling.safeguards import following_calls, frames_above, module_of

# Their own code is left whole by an exception, so only what the user asks of them is looked at.
_LIBRARIES = {"numpy", "pandas", "sentence_transformers", "tokenizers", "torch", "transformers"}
_PRINTERS = {"codecs", "google", "ipykernel", "logging", "tqdm", "warnings"}
_PURE = {"builtins", "importlib", "itertools", "math", "re", "regex", "time", "unicodedata"}
_TRUSTED = _LIBRARIES | _PRINTERS | _PURE | {"contextlib", "jieba", "monpa", "seglab"}
_TRUSTED |= {"weakref", "_weakrefset"}  # whose callbacks come wherever a tensor is freed

# How their names begin. Two of them are a tokenizer's `no_padding` and `no_truncation`.
_SETTERS = "set_", "_set_", "setattr", "delattr", "register_", "enable_", "no_p", "no_t", "open"
_MODULE_SETTERS = {"train", "eval", "to", "cuda", "cpu", "half", "float", "requires_grad_"}
_CONTAINERS = list, dict, set, deque
_READERS = {"copy", "count", "get", "index", "items", "keys", "values", "__getitem__"}
_STORES = {"STORE_ATTR", "DELETE_ATTR", "STORE_GLOBAL", "DELETE_GLOBAL"}
_ITEM_STORES = {"STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE"}

_WAITS = {"result", "join", "wait", "get"}
_WAITING_MODULES = {"threading", "queue", "concurrent.futures._base", "multiprocessing.pool"}


@dataclass
class _Half:
    """What a call did on one side of its model."""

    has_change: bool = False
    filled: dict[int, object] = field(default_factory=dict)  # containers, which may be its own
    codes: set[CodeType] = field(default_factory=set)  # the user's functions that it called


class SideEffects:
    """Follows one call, and notes what it changes before its model and after."""

    def __init__(self, root: FrameType) -> None:
        self._root, self._before, self._after = root, _Half(), _Half()
        self._now = self._before
        self._could_catch = self._is_collecting = False
        self.waits_for_a_thread = self.uses_autocast = False

    @contextmanager
    def following(self) -> Iterator[None]:
        with self._leaving_out_collections(), following_calls(self._note) as is_followed:
            if not is_followed:  # so nothing is known
                self._before.has_change = self._after.has_change = True
            yield

    @contextmanager
    def _leaving_out_collections(self) -> Iterator[None]:
        """The collector can run anyone's finalizers and callbacks in the middle of the call."""
        thread = threading.get_ident()

        def before(phase: str, _: object) -> None:
            if phase == "start" and threading.get_ident() == thread:
                self._is_collecting = True

        def after(phase: str, _: object) -> None:
            if phase == "stop" and threading.get_ident() == thread:
                self._is_collecting = False

        gc.callbacks.insert(0, before)
        gc.callbacks.append(after)
        try:
            yield
        finally:
            gc.callbacks.remove(before)
            gc.callbacks.remove(after)

    def reach_model(self) -> None:
        """Call it at the point where a call would be stopped."""
        self._now, self._could_catch = self._after, could_catch(self._root)
        for frame in filter(_is_users, frames_above(self._root)):
            self._before.codes.discard(frame.f_code)  # it has a part on each side
            for offset in _stores(frame.f_code):
                half = self._after if offset > frame.f_lasti else self._before
                half.has_change = True

    def allow_stopping(self) -> bool:
        """Call it once the results are gone."""
        halves = self._before, self._after
        filled = self._before.filled | self._after.filled
        keys_by_half = [set(half.filled) for half in halves]
        self._before.filled, self._after.filled = {}, {}
        # One reference is the dictionary's, and one the argument's.
        lasting = {key for key in filled if sys.getrefcount(filled[key]) > 2}
        changes_both = all(
            half.has_change or keys & lasting or any(map(_stores, half.codes))
            for half, keys in zip(halves, keys_by_half, strict=True)
        )
        return not (self._could_catch or changes_both)

    def _note(self, frame: FrameType, event: str, called: Any) -> None:
        if self._is_collecting:
            return
        if event == "call":
            self._note_python_call(frame)
        elif event == "c_call":
            if called.__qualname__ == "SimpleQueue.get":
                self._note_wait()
            if _is_users(frame) and not self._is_within_library(frame):
                self._note_builtin_call(called)

    def _note_python_call(self, frame: FrameType) -> None:
        code, caller = frame.f_code, frame.f_back
        if code.co_name in _WAITS and frame.f_globals.get("__name__") in _WAITING_MODULES:
            self._note_wait()
        if code.co_qualname == "autocast.__enter__" and caller:
            self.uses_autocast |= _package(caller) != "transformers"  # which only turns it off
        if _is_users(frame):
            if code.co_name != "__init__" and not self._is_within_library(frame):
                self._now.codes.add(code)
        elif caller and _is_users(caller) and _changes_a_setting(frame):
            self._now.has_change = True

    def _note_builtin_call(self, called: Any) -> None:
        owner, name = called.__self__, called.__name__
        if isinstance(owner, _CONTAINERS):
            if name not in _READERS:
                self._now.filled[id(owner)] = owner
            return
        if owner is None or isinstance(owner, ModuleType):
            package = called.__module__ or ""
        else:
            package = (owner if isinstance(owner, type) else type(owner)).__module__
        is_known = package.partition(".")[0] in _LIBRARIES | _PURE
        if (name.startswith(_SETTERS) or not is_known) and name != "__exit__":
            self._now.has_change = True

    def _note_wait(self) -> None:
        if not any(_package(each) in _PRINTERS for each in frames_above(self._root)):
            self.waits_for_a_thread = True

    @staticmethod
    def _is_within_library(frame: FrameType) -> bool:
        """Whether it is Python's own library, at work for one that is trusted."""
        caller: FrameType | None = frame
        while caller and _is_users(caller) and _package(caller) in sys.stdlib_module_names:
            caller = caller.f_back
        return caller is not frame and caller is not None and not _is_users(caller)


def could_catch(root: FrameType) -> bool:
    """Whether the user's code could catch `Stop`, and store something in place of a result."""
    return any(_catches_all(each.f_code) for each in frames_above(root) if _is_users(each))


def is_trusted(package: str) -> bool:
    return package in _TRUSTED


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _is_users(frame: FrameType) -> bool:
    return _package(frame) not in _TRUSTED


def _changes_a_setting(frame: FrameType) -> bool:
    """Whether this call into a library changes a setting, a hook or a module."""
    code = frame.f_code
    if code.co_name == "__exit__":
        return False
    if code.co_name in _MODULE_SETTERS:
        return module_of(frame) is not None
    is_setter = any(part.startswith(_SETTERS) for part in code.co_qualname.split("."))
    return is_setter or code.co_qualname == "RemovableHandle.remove"


@lru_cache(maxsize=256)
def _stores(code: CodeType) -> tuple[int, ...]:
    """The offsets at which it assigns to, or deletes from, anything but its own variables."""
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    outer_starts, found = set(), []
    for each in dis.get_instructions(code):
        start = each.positions and (each.positions.lineno, each.positions.col_offset)
        is_outer = each.opname in ("LOAD_GLOBAL", "LOAD_ATTR")
        if each.opname.startswith(("LOAD_FAST", "LOAD_DEREF")):
            is_outer = each.argval in (*arguments, *code.co_freevars)
        if is_outer:
            outer_starts.add(start)
        is_outer_item = each.opname in _ITEM_STORES and start in outer_starts
        is_nonlocal = each.opname == "STORE_DEREF" and each.argval in code.co_freevars
        if each.opname in _STORES or is_outer_item or is_nonlocal:
            found.append(each.offset)
    return tuple(found)


@lru_cache(maxsize=256)
def _catches_all(code: CodeType) -> bool:
    """Whether it has a `finally`, a bare `except` or any mention of `BaseException`."""
    names = [each.opname for each in dis.get_instructions(code)]
    handlers = [second for first, second in pairwise(names) if first == "PUSH_EXC_INFO"]
    handlers = [each for each in handlers if each != "WITH_EXCEPT_START"]
    if "BaseException" in code.co_names or "POP_TOP" in handlers:
        return True
    return len(handlers) > names.count("CHECK_EXC_MATCH")
