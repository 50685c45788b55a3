"""Predict the step of a distributed training job, and find its fastest layout.

    >>> import stepsim
    >>> job = dict(model="llama3-8b", global_batch=256, seq=8192)
    >>> step_us = stepsim.run(**job, gpus=64, tp=2)["step_us"]
    >>> layouts = stepsim.sweep(**job, gpus=[32, 64])["results"]

Each function is a command of `stepsim`, and its keywords are that command's flags.
"""

import inspect
import json
import os
import warnings
from collections.abc import Iterable
from typing import Any, Callable, Optional, Protocol, Union, cast

from ._library import COMMANDS, VERSION, Error, Format, Progress
from ._result import Result
from ._settings import new_call

__all__ = ["Error", "Note", "Progress", "Result",
           "calibrate", "coll", "compare", "net", "run", "sweep"]
__version__ = VERSION

_Path = Union[str, "os.PathLike[str]"]
_Watcher = Optional[Callable[[Progress], object]]


class Note(UserWarning):
    """Something to know about a result: a default taken, a fault found, or input not used."""


class _Command(Protocol):
    # With a type for `progress`, checkers would refuse **job, whose dict might hold that key.
    def __call__(self, *arguments: Union[_Path, Iterable[_Path]], **settings: Any) -> Result:
        ...


def _document(function: Any, name: str) -> None:
    """For help() and for completion, from the library's tables."""
    described = COMMANDS[name]
    settings = described["settings"]
    lines = [f"stepsim {name} {described['arguments']}: {described['summary']}", "",
             "progress: is given a Progress now and then, and stops the work by raising"]
    for setting in settings:
        choices = f"; {', '.join(setting['choices'])}" if setting["choices"] else ""
        default = f" (default: {setting['default']})" if setting["default"] else ""
        lines.append(f"{setting['name']}: {setting['help']}{choices}{default}")
    keywords = [inspect.Parameter(keyword, inspect.Parameter.KEYWORD_ONLY, default=None)
                for keyword in ["progress", *(setting["name"] for setting in settings)]]
    function.__name__ = function.__qualname__ = name
    function.__doc__ = "\n".join(lines)
    function.__signature__ = inspect.Signature(
        [inspect.Parameter("arguments", inspect.Parameter.VAR_POSITIONAL), *keywords],
        return_annotation=Result)


def _command(name: str) -> _Command:
    def function(*arguments: Any, progress: _Watcher = None, **settings: Any) -> Result:
        if progress is not None and not callable(progress):
            raise Error("progress is not a function; expected one that takes a Progress")
        call = new_call(name, arguments, settings)
        call.run(progress)
        result = Result(json.loads(call.text(Format.JSON) or ""), call.text)
        notes = call.notes()
        for note in notes:
            warnings.warn(note, Note, stacklevel=2)
        if call.exceeds_error:
            error = Error(next(note for note in notes if "--max-error" in note))
            error.result = result
            raise error
        return result

    _document(function, name)
    return cast(_Command, function)


run = _command("run")
sweep = _command("sweep")
compare = _command("compare")
calibrate = _command("calibrate")
coll = _command("coll")
net = _command("net")
