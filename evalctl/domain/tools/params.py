"""A tool's `params`: the JSON Schema that the agent sees, and the coercion of what it sends."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from msgspec import UNSET

from evalctl.contract.suggest import suggestion
from evalctl.contract.words import clip
from evalctl.domain.spec.tools import Param
from evalctl.domain.tools.calls import ToolError
from evalctl.domain.tools.constraints import broken_constraint, constraint_keywords
from evalctl.domain.world.clock import is_clock_template
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import MISSING, amount_in, as_text, equal, is_number, leaves, shown
from evalctl.files.formats.json_reader import loads

_EXACT_INTEGERS = 2**53
_SIGNS = {"<=": "_lte", ">=": "_gte", "!=": "_ne", "<": "_lt", ">": "_gt"}


def signs_spelled(name: str) -> str:
    """An API's `Date<` as `Date_lt`, since a param's name can have no sign."""
    return re.sub("[<>!]=|[<>]", lambda sign: _SIGNS[sign[0]], name)


def object_schema(params: Mapping[str, Param]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {name: _schema(param) for name, param in params.items()},
        "required": [name for name, param in params.items() if param.required and param.default is UNSET],
        "additionalProperties": False,
    }


def _schema(param: Param) -> dict[str, Any]:
    schema = {} if param.properties is None else object_schema(param.properties)
    schema["type"] = [param.type, "null"] if param.nullable else param.type
    if param.description:
        schema["description"] = param.description
    if param.enum is not None:
        schema["enum"] = [convert(param, item) for item in param.enum if item is not None]
        schema["enum"] += [None] if param.nullable else []
    # A default that follows the clock differs from task to task, and all tasks share one schema.
    if param.default is not UNSET and not any(is_clock_template(leaf) for _, leaf in leaves(param.default)):
        schema["default"] = Scope().value(param.default)
    if param.type == "array":
        schema["items"] = {} if param.items is None else _schema(param.items)
    return schema | constraint_keywords(param)


def coerce_all(
    params: Mapping[str, Param], sent: dict[str, Any], scope: Scope, prefix: str = ""
) -> dict[str, Any]:
    """The arguments as the tool takes them. Raises ToolError, naming the argument, if they do not fit."""
    for name in sent:
        if name not in params:
            raise ToolError(f'Unknown argument "{clip(prefix + name, 80)}".{suggestion(name, params)}')
    args: dict[str, Any] = {}
    for name, param in params.items():
        value = _unless_blank(param, sent.get(name, MISSING))
        if value is MISSING and param.default is not UNSET:
            value = scope.value(param.default)
            if value is None:
                args[name] = None
                continue
        if value is not MISSING:
            args[name] = coerce(param, value, scope, prefix + name)
        elif param.required:
            raise ToolError(f'Missing required argument "{prefix}{name}".')
    return args


def _unless_blank(param: Param, value: Any) -> Any:
    if value is not None and value != "":
        return value
    if not param.nullable:
        return MISSING
    return value if param.type == "string" else None


def coerce(param: Param, sent: Any, scope: Scope, path: str) -> Any:
    if sent is None and param.nullable:
        return None
    value = convert(param, sent)
    if value is MISSING:
        raise ToolError(f'Argument "{path}" must be {_TYPES[param.type][0]}, not {shown(sent)}.')
    if param.properties is not None and isinstance(value, dict):
        value = coerce_all(param.properties, value, scope, f"{path}.")
    if param.items is not None and isinstance(value, list):
        value = [coerce(param.items, item, scope, f"{path}.{index}") for index, item in enumerate(value)]
    if param.enum is not None and not any(equal(value, convert(param, each)) for each in param.enum):
        raise ToolError(
            f'Argument "{path}" must be one of {", ".join(map(shown, param.enum))}, not {shown(sent)}.'
        )
    if (broken := broken_constraint(param, value)) is not None:
        raise ToolError(f'Argument "{path}" must {broken}, not {shown(sent)}.')
    return value


def convert(param: Param, value: Any) -> Any:
    """The value in the param's type, or MISSING. What it contains is not looked at."""
    return _TYPES[param.type][1](value)


def as_number(value: Any) -> Any:
    """A number, or text that is an amount such as `$2,100`, as a number. Anything else is MISSING."""
    if isinstance(value, str):
        value = amount_in(value)
    if isinstance(value, float) and not math.isfinite(value):
        return MISSING
    if isinstance(value, float) and value.is_integer() and abs(value) <= _EXACT_INTEGERS:
        return int(value)
    return value if is_number(value) else MISSING


def _as_integer(value: Any) -> Any:
    number = as_number(value)
    return number if isinstance(number, int) else MISSING


def _as_string(value: Any) -> Any:
    return as_text(value) if isinstance(value, str) or is_number(value) else MISSING


def _as_boolean(value: Any) -> Any:
    if isinstance(value, str):
        return {"true": True, "false": False}.get(value, MISSING)
    return value if isinstance(value, bool) else MISSING


def _as_container(kind: type, value: Any) -> Any:
    try:
        parsed = loads(value) if isinstance(value, str) else value
    except ValueError:
        return MISSING
    return parsed if isinstance(parsed, kind) else MISSING


_TYPES: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "string": ("a string", _as_string),
    "number": ("a number", as_number),
    "integer": ("an integer", _as_integer),
    "boolean": ("true or false", _as_boolean),
    "object": ("an object", lambda value: _as_container(dict, value)),
    "array": ("an array", lambda value: _as_container(list, value)),
}
