"""`--fields`: paths into a verb's data, checked against its types and then cut out of its answer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import UNSET, inspect

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.suggest import MAX_VALID_VALUES, nearest

FLAG = "--fields"
# The step that stands for every key of a mapping.
_EVERY_KEY = "*"
_SEARCH_DEPTH = 4

Steps = Sequence[str]


def check_paths(paths: Iterable[str], shapes: Sequence[type]) -> None:
    """Raises for a path that none of the types can have. The keys of a mapping are not known beforehand."""
    roots = inspect.multi_type_info(shapes)
    for path in paths:
        if not all(steps := _steps(path)):
            raise bad_value(FLAG, f'"{path}" has an empty part.', f"Write, say, {FLAG} run_id,scores.k.")
        if not _follow(roots, steps):
            raise _no_such_field(roots, path)


def has_path(shapes: Sequence[type], path: str) -> bool:
    return bool(_follow(inspect.multi_type_info(shapes), _steps(path)))


def select(data: Any, paths: Iterable[str]) -> Any:
    """Those parts of plain data, nested as they were. A path that this answer lacks is left out."""
    return _select(data, [_steps(path) for path in paths])


def _select(value: Any, paths: Sequence[Steps]) -> Any:
    if value is None or not all(paths):
        return value
    if isinstance(value, list | tuple):
        return [None if (kept := _select(item, paths)) is UNSET else kept for item in value]
    if not isinstance(value, dict):
        return UNSET
    inner = {key: [rest for first, *rest in paths if first in (key, _EVERY_KEY)] for key in value}
    parts = {key: _select(value[key], rests) for key, rests in inner.items() if rests}
    return {key: part for key, part in parts.items() if part is not UNSET}


def _steps(path: str) -> list[str]:
    """A backslash keeps a dot inside a key."""
    return [step.replace("\\.", ".") for step in re.split(r"(?<!\\)\.", path)]


def _alternatives(types: Iterable[inspect.Type]) -> Iterator[inspect.Type]:
    """What a value may be, with each list as its items, since a path goes through lists."""
    for each in types:
        match each:
            case inspect.UnionType():
                yield from _alternatives(each.types)
            case inspect.TupleType():
                yield from _alternatives(each.item_types)
            case inspect.CollectionType():
                yield from _alternatives([each.item_type])
            case inspect.Metadata():
                yield from _alternatives([each.type])
            case _:
                yield each


def _fields(types: Iterable[inspect.Type]) -> list[inspect.Field]:
    return [f for each in _alternatives(types) if isinstance(each, inspect.StructType) for f in each.fields]


def _follow(types: Sequence[inspect.Type], steps: Steps) -> Sequence[inspect.Type]:
    """The types at the end of a path. There are none if it leads nowhere."""
    for step in steps:
        here = list(_alternatives(types))
        types = [
            *(field.type for field in _fields(here) if field.encode_name == step),
            *(each.value_type for each in here if isinstance(each, inspect.DictType)),
            *(each for each in here if isinstance(each, inspect.AnyType)),
        ]
    return types


def _no_such_field(roots: Sequence[inspect.Type], path: str) -> EvalctlError:
    steps = _steps(path)
    known = next(length for length in range(len(steps)) if not _follow(roots, steps[: length + 1]))
    names = sorted({field.encode_name for field in _fields(_follow(roots, steps[:known]))})
    parent, meant = ".".join(["data", *steps[:known]]), _meant(roots, steps)
    hint = f"It has {', '.join(names)}." if names else "It has no parts."
    return EvalctlError(
        Code.CASE_INVALID,
        f'{FLAG}: {parent} has no field "{steps[known]}".',
        f'Did you mean "{meant}"?' if meant else hint,
        flag=FLAG,
        given=path,
        valid_values=tuple(_path([*steps[:known], name]) for name in names[:MAX_VALID_VALUES]),
        valid_values_total=len(names) if len(names) > MAX_VALID_VALUES else None,
        did_you_mean=meant,
    )


def _meant(roots: Sequence[inspect.Type], steps: Steps) -> str | None:
    """The path without jq's `data.` and `[]`, or where it does lead further in, or with its typos mended."""
    bare = [re.sub(r"\[\d*\]", "", step) for step in steps]
    bare = bare[1:] if bare[:1] == ["data"] else bare
    if not bare:
        return None
    starts: list[Steps] = [[]]
    for _ in range(_SEARCH_DEPTH):
        if found := next(([*start, *bare] for start in starts if _is_declared(roots, start, bare)), None):
            return _path(found)
        starts = [[*start, field.encode_name] for start in starts for field in _fields(_follow(roots, start))]
    mended: list[str] = []
    for step in bare:
        names = [field.encode_name for field in _fields(_follow(roots, mended))]
        if name := step if _follow(roots, [*mended, step]) else _like(step, names):
            mended.append(name)
        elif not step.isdigit():  # A list's index is dropped.
            return None
    return _path(mended) or None


def _like(step: str, names: Sequence[str]) -> str | None:
    """The nearest name, or the last word of the step: `id` for `case_id`."""
    last_word = step.rpartition("_")[2]
    return nearest(step, names) or (last_word if last_word in names else None)


def _is_declared(roots: Sequence[inspect.Type], start: Steps, steps: Steps) -> bool:
    """Whether the steps lead on from `start` by a field's name. Any name would do as a mapping's key."""
    there = _follow(roots, start)
    return any(field.encode_name == steps[0] for field in _fields(there)) and bool(_follow(there, steps))


def _path(steps: Steps) -> str:
    return ".".join(step.replace(".", "\\.") for step in steps)
