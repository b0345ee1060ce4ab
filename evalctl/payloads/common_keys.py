"""One key for each fact that verbs spell differently. It stands at the top of `data`, beside the old one.

The keys are added as an answer is written, so a payload declares a fact once, in any of these spellings.
"""

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from operator import or_
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from msgspec import UNSET, Struct, UnsetType, defstruct, structs, to_builtins

# Each key, and where else a verb's data may hold the same fact. The first that it has is taken.
COMMON_KEYS = {
    "suite_name": ("suite.name", "suite", "run.suite", "tested.suite"),
    "suite_dir": ("suite.suite_dir",),
    "kind": ("suite.kind",),
    "run_id": ("run.run_id",),
    "run_dir": ("run.run_dir",),
    "case_count": (
        "progress.case_count",
        "cases.case_count",
        "run.case_count",
        "suite.case_count",
        "summary.case_count",
        "tested.cases",
    ),
    "k": ("scores.k", "trials.k", "tested.k"),
    "skipped_trials": ("scores.skipped_trials", "trials.skipped"),
    "cost_usd": ("usage.cost_usd", "spent_usd"),
    "bound_usd": ("cost.bound_usd", "plan.bound_usd"),
}


@cache
def with_common_keys(shape: type[Struct]) -> type[Struct]:
    """The type of a payload as it is written, for its schema and for `--fields`."""
    fields: list[Any] = [
        (key, reduce(or_, types), *([UNSET] if UnsetType in types else [])) for key, _, types in _found(shape)
    ]
    if not fields:
        return shape
    namespace = {"__doc__": shape.__doc__}
    return defstruct(
        shape.__name__, fields, bases=(shape,), module=__name__, namespace=namespace, kw_only=True
    )


def common_values(data: Struct) -> dict[str, Any]:
    """The keys to add to this payload, with their values."""
    values: dict[str, Any] = {key: reduce(_step, steps, data) for key, steps, _ in _found(type(data))}
    return {key: value for key, value in values.items() if value is not UNSET}


def with_common_values(data: Struct) -> dict[str, Any]:
    """A payload as a file holds it, which is as the envelope does."""
    return {**to_builtins(data), **common_values(data)}


def _step(value: Any, name: str) -> Any:
    return value if value is None or value is UNSET else getattr(value, name)


def _found(shape: type[Struct]) -> Iterator[tuple[str, list[str], list[Any]]]:
    """Each common key that the type spells otherwise, with the way to its value and that value's types."""
    for key, spellings in COMMON_KEYS.items():
        for steps in () if key in shape.__struct_fields__ else (path.split(".") for path in spellings):
            if types := _types_at(shape, steps):
                yield key, steps, types
                break


def _types_at(annotation: Any, steps: Sequence[str]) -> list[Any]:
    """The types of the plain value at the end of these steps, or none. One that may be absent says so."""
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    absent = [each for each in members if each in (NoneType, UnsetType)]
    present = [each for each in members if each not in absent]
    if not steps:
        return list(members) if all(each in (str, int, float) for each in present) else []
    if len(present) != 1 or steps[0] not in getattr(present[0], "__struct_fields__", ()):
        return []
    inner = next(field.type for field in structs.fields(present[0]) if field.name == steps[0])
    return (types := _types_at(inner, steps[1:])) and types + absent
