"""What can be wrong with a tool."""

import re

from msgspec import UNSET, structs

from evalctl.domain.spec.tools import TOOL_NAME, Param, Tool
from evalctl.domain.tools.calls import ToolError
from evalctl.domain.tools.constraints import CONSTRAINTS
from evalctl.domain.tools.input_schema import schema_flaws
from evalctl.domain.tools.params import coerce
from evalctl.domain.validation.names import ANY_CLOCK, Names
from evalctl.domain.validation.ops import check_steps
from evalctl.domain.validation.place import Place
from evalctl.domain.validation.templates import Templates
from evalctl.domain.world.patterns import compile_pattern
from evalctl.domain.world.values import leaves, shown


def check_tool(at: Place, tool: Tool, names: Names, has_clock: bool) -> None:
    if not re.fullmatch(TOOL_NAME, tool.name):
        (at / "name").error("A tool's name is 1 to 64 letters, digits, underscores and hyphens.")
    for name, param in tool.params.items():
        _check_param(at / "params" / name, name, param, Templates(has_clock))
    if tool.input_schema is not None:
        if tool.params:
            at.error("A tool takes `params` or `input_schema`, and not both.")
        for keys, message in schema_flaws(tool.input_schema):
            (at / "input_schema" / keys).error(message)
    if tool.python is not None:
        if tool.ops or tool.checks or tool.returns:
            at.error("`python` takes the place of `checks`, `ops` and `returns`. Keep one or the other.")
    elif not tool.ops:
        at.error("A tool needs at least one of `ops`, or `python`.")
    elif tool.returns >= len(tool.ops):
        (at / "returns").error(f"This counts the ops from 0, so it can be {len(tool.ops) - 1} at most.")
    if tool.http is not None and tool.http.response is not None:
        _check_response(at / "http" / "response", tool.http.response)
    check_steps(at, tool, names, has_clock)


def _check_response(at: Place, response: object) -> None:
    for _, leaf in leaves(response):
        if isinstance(leaf, str) and re.match(r"\$(?!result(\.|$)|count$)[A-Za-z_{]", leaf):
            at.error(
                f"{shown(leaf)} names nothing here. Use $result, a field such as $result.rows, or $count."
            )


def _check_param(at: Place, name: str, param: Param, templates: Templates) -> None:
    errors = len(at.errors)
    for key, kind in (("properties", "object"), ("items", "array")):
        if getattr(param, key) is not None and param.type != kind:
            (at / key).error(f"Only a param of type {kind} has `{key}`.")
    _check_constraints(at, param)
    for field, inner in (param.properties or {}).items():
        _check_param(at / "properties" / field, field, inner, templates)
    if param.items is not None:
        _check_param(at / "items", name, param.items, templates)
    if len(at.errors) > errors:
        return
    for index, allowed in enumerate(param.enum or ()):
        _check_fits(at / "enum" / index, name, structs.replace(param, enum=None), allowed)
    if param.default is not UNSET:
        templates.check_value(at / "default", param.default)
        _check_fits(at / "default", name, param, ANY_CLOCK.value(param.default))


def _check_constraints(at: Place, param: Param) -> None:
    for key, (_, kinds) in CONSTRAINTS.items():
        if getattr(param, key) is not None and param.type not in kinds:
            (at / key).error(f"Only a param of type {' or '.join(kinds)} has `{key}`.")
    for low, high in (("minimum", "maximum"), ("min_length", "max_length"), ("min_items", "max_items")):
        least, most = getattr(param, low), getattr(param, high)
        if None not in (least, most) and least > most:
            (at / low).error(f"This is above `{high}`, so no value can fit.")
    if param.multiple_of is not None and param.multiple_of <= 0:
        (at / "multiple_of").error("This must be above 0.")
    if param.pattern is not None and isinstance(cause := compile_pattern(param.pattern), str):
        (at / "pattern").error(f"This is not a pattern: {cause}.")


def _check_fits(at: Place, name: str, param: Param, value: object) -> None:
    try:
        if value is not None:
            coerce(param, value, ANY_CLOCK, name)
    except ToolError as error:
        at.error(str(error))
