"""Changing the fields of a row, where a dotted name leads to a nested field as it does in a clause."""

import re
from collections.abc import Callable
from typing import Any

from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import is_index, lookup, shown

_PATH = re.compile(r"[\w-]+(\.[\w-]+)+")


class NoSuchPlace(ValueError):
    """The error for a dotted name that leads past the end of a list, or into a value that has no fields."""


def with_fields(row: Row, fields: Row, is_flat: Callable[[str], bool]) -> Row:
    """A new row. `is_flat` picks the dotted names that are one field, and no path."""
    changed = dict(row)
    for name, value in fields.items():
        if "." not in name or is_flat(name):
            changed[name] = value
        else:
            changed = _with_field(changed, name, value, name)
    return changed


def merged_into(row: Row, fields: Row) -> Row:
    """The fields, where each map also has what the row's map of that name has, at any depth."""
    return {name: _merged(lookup(row, name), value) for name, value in fields.items()}


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {name: _merged(old.get(name), value) for name, value in new.items()}


def _with_field(holder: Any, path: str, value: Any, whole: str) -> Any:
    """Only what lies along the path is copied. A map that is not there yet is made."""
    step, dot, rest = path.partition(".")
    if isinstance(holder, list) and is_index(step) and int(step) < len(holder):
        items = list(holder)
        items[int(step)] = _with_field(holder[int(step)], rest, value, whole) if dot else value
        return items
    if not isinstance(holder, dict | None):
        raise NoSuchPlace(f'{whole} cannot be set, because {shown(holder)} has no "{step}".')
    fields = holder or {}
    if path in fields or not dot or not (step in fields or _PATH.fullmatch(path)):
        return fields | {path: value}
    return fields | {step: _with_field(fields.get(step), rest, value, whole)}
