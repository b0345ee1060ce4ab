"""Turning a domain's data into types, as far as it will go.

A part with the wrong shape is reported and set aside, so that the rest can still be checked.
"""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from evalctl.domain.spec.domain import DomainSpec, Table
from evalctl.domain.spec.invariants import Invariant
from evalctl.domain.spec.tasks import Task
from evalctl.domain.spec.tools import Tool
from evalctl.domain.validation.place import Place
from evalctl.files.shape import flaws

K = TypeVar("K")
S = TypeVar("S", bound=Struct)

# What stands in for a field that is missing or has the wrong shape. Any other is left at its default.
_DOMAIN_STAND_INS = {
    "name": "?",
    "policy": "?",
    "clock": "now",
    "world": {"tables": {}},
    "tools": [{"name": "?", "description": ""}],
}
_TASK_STAND_INS = {"id": "?", "user": {"instructions": "?"}, "expect": {}, "clock": "now", "reference": []}


class Outline(Struct, frozen=True):
    """The usable parts, by their index or name. `spec` is the whole domain only if nothing was reported."""

    spec: DomainSpec
    tables: dict[str, Table]
    tools: dict[int, Tool]
    invariants: dict[int, Invariant]
    tasks: dict[int, Task]


def read_outline(root: Place) -> Outline:
    data, unread = root.source.value, root.source.unread
    found = flaws(data | {key: item for key, item in _DOMAIN_STAND_INS.items() if key in unread}, DomainSpec)
    for keys, message in found:
        (root / keys).error(message)
    if not found and not unread:
        spec = msgspec.convert(data, DomainSpec)
        _warn_of_blanks(root, data, spec)
        lists: list[Any] = [spec.tools, spec.invariants, spec.tasks]
        return Outline(spec, spec.world.tables, *(dict(enumerate(items)) for items in lists))
    return Outline(
        _without_faulty_fields(data, DomainSpec, _DOMAIN_STAND_INS),
        _valid(written_tables(data) or {}, Table),
        _valid(_items(data, "tools"), Tool),
        _valid(_items(data, "invariants"), Invariant),
        {i: _without_faulty_fields(raw, Task, _TASK_STAND_INS) for i, raw in _items(data, "tasks").items()},
    )


def written_tables(data: dict[str, Any]) -> dict[str, Any] | None:
    tables = data["world"].get("tables") if isinstance(data.get("world"), dict) else None
    return tables if isinstance(tables, dict) else None


def written_names(root: Place, section: str, field: str) -> Iterator[tuple[Place, str]]:
    """The name of each item of a section, whatever else is wrong with the item."""
    for index, item in _items(root.source.value, section).items():
        if isinstance(item.get(field), str):
            yield root / section / index / field, item[field]


def _items(data: dict[str, Any], section: str) -> dict[int, dict[str, Any]]:
    """The maps in a section that should be a list of them, by index."""
    items = data[section] if isinstance(data.get(section), list) else []
    return {index: item for index, item in enumerate(items) if isinstance(item, dict)}


def _valid(written: Mapping[K, Any], kind: type[S]) -> dict[K, S]:
    return {key: msgspec.convert(raw, kind) for key, raw in written.items() if not flaws(raw, kind)}


def _without_faulty_fields(raw: dict[str, Any], kind: type[S], stand_ins: Mapping[str, Any]) -> S:
    """The value without its faulty fields, for a type whose fields can be checked one by one."""
    faulty = {keys[0] for keys, _ in flaws(raw, kind) if keys}
    required = {field.name for field in msgspec.structs.fields(kind) if field.required}
    filler = {key: item for key, item in stand_ins.items() if key in faulty or key in required}
    return msgspec.convert(filler | {key: item for key, item in raw.items() if key not in faulty}, kind)


def _warn_of_blanks(at: Place, raw: Any, typed: Any) -> None:
    """`may_change:` with nothing after it looks like a check, and is none."""
    if isinstance(typed, Struct):
        values = dict(zip(typed.__struct_encode_fields__, msgspec.structs.astuple(typed), strict=True))
        for key, item in raw.items():
            if item is None and key not in ("default", "respond"):
                (at / key).warn(
                    "This is empty, which is the same as leaving it out. Fill it in or remove it."
                )
            elif key != "rows" and isinstance(item, dict | list):
                _warn_of_blanks(at / key, item, values[key])
    elif isinstance(typed, tuple | dict):
        for step, part in typed.items() if isinstance(typed, dict) else enumerate(typed):
            if isinstance(part, Struct):
                _warn_of_blanks(at / step, raw[step], part)
