"""stepsim.h, through ctypes, which releases the GIL for each function."""

import ctypes
import enum
import itertools
import json
import os
import threading
from collections.abc import Generator
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Callable, NamedTuple, Optional


class Error(Exception):
    """Bad input, with the command's message."""

    #: What `compare` found, where its error is above `max_error`.
    result: Any = None


class Progress(NamedTuple):
    """How far the work is. `total` and `best_ns` are 0 while unknown."""

    activity: str
    done: int
    total: int
    best_ns: int


class Format(enum.IntEnum):
    TABLE = 0
    CSV = 1
    JSON = 2
    PAGE = 3


class _CProgress(ctypes.Structure):
    _fields_ = [("activity", c_char_p), ("done", c_uint64), ("total", c_uint64),
                ("best_ns", c_uint64)]


_ERROR_EXCEEDED = 3
# Without its last argument, which is not needed, so that it can be a generator's send().
_ProgressFunc = ctypes.CFUNCTYPE(c_bool, ctypes.POINTER(_CProgress))

# The package is laid out as a small prefix, with bin/, lib/ and share/.
PREFIX = Path(__file__).parent
_library = ctypes.CDLL(os.environ.get("STEPSIM_LIBRARY") or str(PREFIX / "lib/libstepsim.so"))


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((f"stepsim_{name}", _library))


_new = _declare("call_new", c_void_p, c_char_p)
_set = _declare("call_set", c_int, c_void_p, c_char_p, c_char_p)
_add_argument = _declare("call_add_argument", c_int, c_void_p, c_char_p)
_add_file = _declare("call_add_file", c_int, c_void_p, c_char_p, c_char_p)
_on_progress = _declare("call_on_progress", None, c_void_p, _ProgressFunc, c_void_p)
_run = _declare("call_run", c_int, c_void_p)
_error = _declare("call_error", c_char_p, c_void_p)
_note = _declare("call_note", c_char_p, c_void_p, c_size_t)
_text = _declare("call_text", c_char_p, c_void_p, c_int)

VERSION: str = _declare("version", c_char_p)().decode()
COMMANDS: dict[str, Any] = json.loads(_declare("describe", c_char_p)())["commands"]


def _encode(text: str) -> bytes:
    # C would take the first half for the whole.
    if "\0" in text:
        raise Error(f"{text[:60]!r} holds a NUL character; expected text")
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeError as cause:
        raise Error(f"{text[:60]!r} is not valid Unicode; expected text") from cause


def _watch(progress: Optional[Callable[[Progress], object]],
           raised: list[BaseException]) -> Generator[bool, Any, None]:
    """Answers the library's reports, and keeps an exception, which cannot pass through C.

    Signal handlers, as for Ctrl-C, run as soon as Python does. A function would then raise before
    its `try`, but a generator resumes inside it.
    """
    try:
        while True:
            now = (yield True).contents
            if progress:
                progress(Progress(now.activity.decode(), now.done, now.total, now.best_ns))
    except GeneratorExit:
        return
    except BaseException as cause:
        raised.append(cause)
    while True:
        yield False


class Call:
    """One call of a command. It holds the result for as long as it lives."""

    # Here, it is still there when the interpreter clears the module.
    _free = _declare("call_free", None, c_void_p)

    def __init__(self, command: str) -> None:
        self._handle = _new(command.encode())
        self._lock = threading.Lock()
        self.exceeds_error = False

    def __del__(self) -> None:
        self._free(getattr(self, "_handle", None))

    def set(self, name: str, value: str) -> None:
        _set(self._handle, _encode(name), _encode(value))

    def add_argument(self, argument: str) -> None:
        _add_argument(self._handle, _encode(argument))

    def add_file(self, name: str, text: str) -> None:
        _add_file(self._handle, _encode(name), _encode(text))

    def run(self, progress: Optional[Callable[[Progress], object]]) -> None:
        raised: list[BaseException] = []
        watcher = _watch(progress, raised)
        callback = _ProgressFunc(watcher.send)
        _on_progress(self._handle, callback, None)
        if next(watcher):
            self.exceeds_error = _run(self._handle) == _ERROR_EXCEEDED
        if raised:
            raise raised.pop()
        message = self.error()
        if message is not None:
            raise Error(message)

    def error(self) -> Optional[str]:
        message: Optional[bytes] = _error(self._handle)
        return None if message is None else message.decode()

    def notes(self) -> list[str]:
        found = (_note(self._handle, index) for index in itertools.count())
        return [note.decode() for note in itertools.takewhile(bool, found)]

    def text(self, form: Format) -> Optional[str]:
        with self._lock:
            text: Optional[bytes] = _text(self._handle, form)
        return None if text is None else text.decode(errors="replace")
