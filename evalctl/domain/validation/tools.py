"""What can be wrong with a tool."""

import re
from functools import partial

from msgspec import UNSET, Struct, structs

from evalctl.domain.spec.tools import TOOL_NAME, Op, Param, Tool
from evalctl.domain.tools.calls import ToolError
from evalctl.domain.tools.input_schema import params_of, schema_flaws
from evalctl.domain.tools.params import coerce
from evalctl.domain.validation.clauses import check_row_clause
from evalctl.domain.validation.names import Names
from evalctl.domain.validation.place import Place, check_one_of
from evalctl.domain.validation.templates import Templates
from evalctl.domain.world.clock import SOME_TIME, parse_time
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import as_text, is_index

# For each kind of step, the keys that it needs and those that it may also have.
STEPS = {
    "get": (("key",), ()),
    "list": ((), ("where", "limit")),
    "create": (("values",), ()),
    "update": (("key", "set"), ()),
    "delete": (("key",), ()),
    "respond": ((), ()),
}
_OPERANDS = ("key", "where", "limit", "values", "set")
_ANY_CLOCK = Scope(parse_time(SOME_TIME))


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
    templates = Templates(has_clock, tool)
    for index, check in enumerate(tool.checks):
        place = at / "checks" / index
        table = names.tables.find(place / "table", check.table)
        templates.check_value(place, {"key": check.key, "error": check.error})
        check_row_clause(place / "where", check.where, templates, names, table)
    for index, op in enumerate(tool.ops):
        _check_op(at / "ops" / index, op, names, templates)
        if op.name is not None:
            _check_result_name(at / "ops" / index / "as", op.name, [*params_of(tool), *templates.results])
            results = templates.results | {op.name: partial(_check_result_field, names, op)}
            templates = structs.replace(templates, results=results)


def _check_result_name(at: Place, name: str, taken: list[str]) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        at.error("A result's name is a letter, then letters, digits and underscores.")
    elif name in (*taken, "today", "now"):
        at.error(f"${name} already means something in this tool. Choose another name.")


def _check_result_field(names: Names, op: Op, at: Place, path: str) -> None:
    index, _, field = path.partition(".") if op.list else ("0", "", path)
    if index and not is_index(index):
        at.error(f"{op.name} is a list of rows, so a number must follow it, as in ${op.name}.0.{path}.")
    elif field and op.table:
        names.check_field(at, names.tables.usable.get(op.table), field)


def _check_param(at: Place, name: str, param: Param, templates: Templates) -> None:
    errors = len(at.errors)
    for key, kind in (("properties", "object"), ("items", "array")):
        if getattr(param, key) is not None and param.type != kind:
            (at / key).error(f"Only a param of type {kind} has `{key}`.")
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
        _check_fits(at / "default", name, param, _ANY_CLOCK.value(param.default))


def _check_fits(at: Place, name: str, param: Param, value: object) -> None:
    try:
        if value is not None:
            coerce(param, value, _ANY_CLOCK, name)
    except ToolError as error:
        at.error(str(error))


def check_step(at: Place, step: Struct, kinds: tuple[str, ...]) -> str | None:
    """The kind of an op or an event, once its keys are checked against that kind."""
    written = structs.asdict(step)
    present = [key for key, item in written.items() if item is not (UNSET if key == "respond" else None)]
    kind = check_one_of(at, present, kinds)
    if kind is None:
        return None
    needed, optional = STEPS[kind]
    for key in _OPERANDS:
        if key in needed and key not in present:
            at.error(f"`{kind}` needs `{key}`. Add it.")
        elif key in present and key not in needed + optional:
            (at / key).error(f"`{kind}` takes no `{key}`. Remove it.")
    return kind


def _check_op(at: Place, op: Op, names: Names, templates: Templates) -> None:
    kind = check_step(at, op, tuple(STEPS))
    table = names.tables.find(at / kind, op.table) if kind and op.table else None
    filled = {"key": op.key, "limit": op.limit, "values": op.values, "set": op.set, "respond": op.respond}
    templates.check_value(at, filled)
    check_row_clause(at / "where", op.where, templates, names, table)
    if isinstance(op.limit, str) and not re.fullmatch(r"\$[A-Za-z_{].*", op.limit):
        (at / "limit").error("This must be a whole number, or an argument such as $limit.")
    field = table and table.key_field
    if op.set and field and field in op.set and as_text(op.set[field]) != as_text(op.key):
        (at / "set" / field).warn("A row stays under its old key, whatever this field is set to.")
