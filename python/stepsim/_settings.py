"""Python's values, as the texts that a command line would give."""

import itertools
import json
import os
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any, Optional

from ._library import COMMANDS, Call, Error

Setting = Mapping[str, Any]

_TAKE_DICTS = ("model", "cluster", "launch")
# Far above any of the library's limits. It keeps a huge range from filling the memory.
_MOST_ITEMS = 1_000_000
_SETTINGS: dict[str, dict[str, Setting]] = {
    command: {name: setting for setting in described["settings"]
              for name in (setting["name"], setting["alias"], setting["letter"]) if name}
    for command, described in COMMANDS.items()
}


def _plain(value: Any) -> Any:
    """NumPy's and pandas' values, as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def _items(value: Any) -> Optional[list[Any]]:
    """None for a single value."""
    value = _plain(value)
    # A DataFrame would give its headings.
    if (not isinstance(value, Iterable) or isinstance(value, (str, bytes, Mapping))
            or hasattr(value, "columns")):
        return None
    items = list(itertools.islice(value, _MOST_ITEMS + 1))
    if len(items) > _MOST_ITEMS:
        raise Error(f"a {type(value).__name__} is too long; the limit is {_MOST_ITEMS:,} values")
    return items


def _listed(value: Any) -> list[Any]:
    items = _items(value)
    return [value] if items is None else items


def _word(what: str, value: Any) -> str:
    value = _plain(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, Number):
        try:
            return str(value)
        except ValueError as cause:
            raise Error(f"{what}: the number is too large") from cause
    raise Error(f"{what}: cannot use a {type(value).__name__}; expected a number, a text or a path")


def _with_commas(what: str, value: Any) -> str:
    items = _listed(value)
    return ",".join(_word(what, item) for item in items) if items else "none"


def _quoted(text: str) -> str:
    """INI has no escapes, but it takes several kinds of quote."""
    return f"\u201c{text}\u201d" if '"' in text else f'"{text}"'


def _as_file(name: str, keys: Mapping[Any, Any]) -> str:
    """stepsim's own files are INI, and other programs' are JSON."""
    if name == "cluster" or (name == "model" and ("base" in keys or "hidden" in keys)):
        lines = [f"{key} = {_quoted(_with_commas(f'{name}[{key!r}]', value))}"
                 for key, value in keys.items() if value is not None]
        if any(len(line.splitlines()) > 1 for line in lines):
            raise Error(f"{name}: a key or a value has several lines; expected one")
        return "\n".join(lines)
    try:
        return json.dumps(dict(keys), indent=0,
                          default=lambda odd: odd.tolist() if hasattr(odd, "tolist") else str(odd))
    except (TypeError, ValueError, RecursionError) as cause:
        raise Error(f"{name}: the dict cannot be written as JSON: {cause}") from cause


def _values(name: str, value: Any, takes_several: bool) -> list[Any]:
    if not takes_several and _items(value) is not None:
        raise Error(f"{name} takes one value here; a list is an axis of sweep()")
    values = _listed(value)
    if not values:
        raise Error(f"{name} is an empty list; expected a value, or None")
    return values


def _pairs(setting: Setting, pairs: Mapping[Any, Any]) -> list[str]:
    name = setting["name"]
    is_axis = name == "set" and setting["is_swept"]
    return [f"{key}={_word(f'{name}[{key!r}]', value)}"
            for key, values in pairs.items() if values is not None
            for value in _values(f"{name}[{key!r}]", values, is_axis)]


def _texts(call: Call, setting: Setting, value: Any) -> list[str]:
    """One for each time that the flag would be typed."""
    name, several = setting["name"], setting["several"]
    if several == "list":
        return [_with_commas(name, value)]
    if isinstance(value, Mapping) and "=" in (setting["value_name"] or ""):
        return _pairs(setting, value)
    values = _listed(value) if several == "repeated" else _values(name, value, several == "axis")
    texts = []
    for number, item in enumerate(values, 1):
        # As a word, out=False would name a folder.
        if isinstance(_plain(item), bool) and not setting["is_switch"]:
            raise Error(f"{name} is no switch, so it cannot be {item}; expected a value, or None")
        if isinstance(item, Mapping) and name in _TAKE_DICTS:
            texts.append(f"<{name} {number}>" if len(values) > 1 else f"<{name}>")
            call.add_file(texts[-1], _as_file(name, item))
        else:
            texts.append(_with_commas(name, item) if several == "axis" else _word(name, item))
    return texts


def new_call(command: str, arguments: Iterable[Any], settings: Mapping[str, Any]) -> Call:
    call = Call(command)
    for argument in arguments:
        for item in _listed(argument):
            call.add_argument(_word("an argument", item))
    for name, value in settings.items():
        setting = _SETTINGS[command].get(name.replace("-", "_"))
        if setting is None:
            # The library has the words for it, and knows the nearest name.
            call.set(name, "")
            raise Error(call.error() or f"unknown setting {name!r}")
        for text in [] if value is None else _texts(call, setting, value):
            call.set(name, text)
    return call
