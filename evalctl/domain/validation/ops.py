"""What can be wrong with a tool's checks and ops, and with the writes of a task's events."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec import UNSET, Struct, structs

from evalctl.contract.suggest import nearest, suggestion
from evalctl.domain.expressions.names import CONSTANTS
from evalctl.domain.expressions.shapes import UNKNOWN, Shape
from evalctl.domain.spec.domain import DomainSpec
from evalctl.domain.spec.tasks import WorldEvent
from evalctl.domain.spec.tools import EXPR, ITEM, Op, Param, Precondition, Tool, is_computed
from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.tools.listing import PAGE_FIELDS
from evalctl.domain.validation.clauses import check_row_clause
from evalctl.domain.validation.expressions import ExpressionScope, call_shapes, event_shapes
from evalctl.domain.validation.names import Names, check_argument, find_param
from evalctl.domain.validation.place import Place, check_one_of, each_of
from evalctl.domain.validation.templates import Templates
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.values import as_json, as_text, is_index, is_number, maps
from evalctl.files.shape import Flaw

# For each kind of step, the keys that it needs and those that it may also have.
STEPS = {
    "get": (("key",), ()),
    "list": ((), ("where", "filter", "order_by", "cursor", "offset", "limit", "paged")),
    "create": (("values",), ()),
    "update": (("key", "set"), ("merge", "or_create")),
    "delete": (("key",), ()),
    "respond": ((), ()),
}
_OPERANDS = dict.fromkeys(key for needed, optional in STEPS.values() for key in needed + optional)
_OPERATOR = re.compile(r"\$[A-Za-z_]\w*")
# JSON Schema, .NET and MongoDB's JSON mark data with these.
_DATA_MARKER = re.compile(r"\$(ref|id|schema|defs|comment|type|values|oid|date|uuid|binary|number[A-Z]\w*)")
# For the update operators of document stores, an expression that does the same.
_EQUIVALENTS = {
    ("$inc", "$add", "$increment"): "{field} + {operand}",
    ("$dec", "$sub", "$subtract", "$decrement"): "{field} - {operand}",
    ("$mul", "$multiply"): "{field} * {operand}",
    ("$min",): "min({field}, {operand})",
    ("$max",): "max({field}, {operand})",
    ("$push", "$append"): "{field} + [{operand}]",
    ("$pull",): "[each for each in {field} if each != {operand}]",
    ("$merge",): "merge({field}, {operand})",
}


def check_steps(at: Place, tool: Tool, names: Names, has_clock: bool) -> None:
    scope = ExpressionScope(call_shapes([tool], has_clock), names)
    templates = Templates(has_clock, tool, expressions=scope)
    for index, check in enumerate(tool.checks):
        _check_precondition(at / "checks" / index, check, templates, scope)
    for index, op in enumerate(tool.ops):
        _check_op(at / "ops" / index, op, templates, scope)
        if op.name is not None:
            _check_result_name(at / "ops" / index / "as", op.name, [*params_of(tool), *templates.results])
            results = templates.results | {op.name: partial(_check_result_field, names, op)}
            is_hidden = op.name in (*scope.shapes, *CONSTANTS, "row")
            scope = scope.hiding(op.name) if is_hidden else scope.with_name(op.name, _result_shape(op, names))
            templates = structs.replace(templates, results=results, expressions=scope)


def check_event_write(at: Place, event: WorldEvent, names: Names, has_clock: bool) -> None:
    kind = _check_kind(at, event, ("update", "create"))
    table = names.tables.find(at / kind, event.table) if kind and event.table else None
    scope = ExpressionScope(event_shapes(has_clock), names)
    templates = Templates(has_clock, expressions=scope.at_row(table) if event.update else scope)
    templates.check_operand(at, {"key": event.key, "set": event.set, "values": event.values})
    for keys, message in _stored_operators(event):
        (at / keys).warn(message)


def _check_precondition(at: Place, check: Precondition, templates: Templates, scope: ExpressionScope) -> None:
    templates.check_value(at, {"key": check.key, "error": check.error})
    _check_maps_are_expressions(at, check, ("key", "error"))
    if check.that is None and check.table is None and check.key is None:
        at.error("A check needs `table` and `key`, or `that`. Add what must hold.")
    elif (check.table, check.key, check.where) != (None, None, None):
        for key in ("table", "key"):
            if getattr(check, key) is None:
                at.error(f'The key "{key}" is required. Add it.')
    if check.table is not None:
        table = scope.names.tables.find(at / "table", check.table)
        scope = scope.at_row(table)
        at_row = structs.replace(templates, expressions=scope)
        check_row_clause(at / "where", check.where, at_row, scope.names, table)
    if check.that is not None:
        scope.check_condition(at / "that", check.that)


def _check_maps_are_expressions(at: Place, step: Struct, keys: tuple[str, ...]) -> None:
    for key in keys:
        if isinstance(written := getattr(step, key), dict) and EXPR not in written:
            (at / key).error(f"A map here must be an expression: {{{EXPR}: …}}.")


def _check_result_name(at: Place, name: str, taken: list[str]) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        at.error("A result's name is a letter, then letters, digits and underscores.")
    elif name in (*taken, "today", "now"):
        at.error(f"${name} already means something in this tool. Choose another name.")


def _result_shape(op: Op, names: Names) -> Shape:
    row = Shape("row", op.table) if op.table in names.tables.usable else UNKNOWN
    result = Shape("page", row) if op.paged else Shape("list", row) if op.list else row
    return result if op.each is None else Shape("list", result)


def _check_result_field(names: Names, op: Op, at: Place, path: str) -> None:
    name = op.name
    if op.each is not None and path:
        index, _, path = path.partition(".")
        if not is_index(index):
            at.error(f"{name} has a result for each item, so a number must follow it, as in ${name}.0.")
            return
    if op.paged and path:
        part, _, path = path.partition(".")
        if part not in PAGE_FIELDS:
            at.error(f"{name} is a page, which has {', '.join(PAGE_FIELDS)}.{suggestion(part, PAGE_FIELDS)}")
        if part != "rows":
            return
        name = f"{name}.rows"
    index, _, field = path.partition(".") if op.list else ("0", "", path)
    if index and not is_index(index):
        advice = " For that field of a page, add `paged: true`." if index in PAGE_FIELDS else ""
        at.error(f"{name} is a list of rows, so a number must follow it, as in ${name}.0.{path}.{advice}")
    elif field and op.table:
        names.check_field(at, names.tables.usable.get(op.table), field)


def _check_kind(at: Place, step: Struct, kinds: tuple[str, ...]) -> str | None:
    """The kind of an op or an event, once its keys are checked against that kind."""
    unwritten = {"respond": UNSET, "paged": False, "merge": False}
    present = [key for key, item in structs.asdict(step).items() if item is not unwritten.get(key)]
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


def _check_op(at: Place, op: Op, templates: Templates, scope: ExpressionScope) -> None:
    kind = _check_kind(at, op, tuple(STEPS))
    table = scope.names.tables.find(at / kind, op.table) if kind and op.table else None
    if op.each is not None:
        _check_each(at, op, templates)
        scope = scope.with_name(ITEM, UNKNOWN)
        results = templates.results | {ITEM: partial(_check_item_field, templates.tool, op)}
        templates = structs.replace(templates, results=results, expressions=scope)
    filled = ("key", "order_by", "cursor", "offset", "limit")
    templates.check_value(at, {key: getattr(op, key) for key in (*filled, "values", "or_create", "respond")})
    _check_maps_are_expressions(at, op, filled)
    structs.replace(templates, expressions=scope.at_row(table)).check_value(at / "set", op.set)
    check_row_clause(at / "where", op.where, templates, scope.names, table)
    if op.when is not None:
        scope.check_condition(at / "when", op.when)
    if op.filter is not None:
        scope.at_row(table).check_condition(at / "filter", op.filter)
    _check_paging(at, op, scope.names, table)
    for keys, message in _stored_operators(op):
        (at / keys).warn(message)
    for keys, written in maps(op.respond):
        for key in written:
            if key != EXPR and key.startswith("$") and nearest(key, [EXPR, "$expression"]):
                (at / "respond" / keys / key).warn(f'This map is given as it is. Did you mean "{EXPR}"?')
    field = table and table.key_field
    if op.set and field and field in op.set and as_text(op.set[field]) != as_text(op.key):
        (at / "set" / field).warn("A row stays under its old key, whatever this field is set to.")


def _check_each(at: Place, op: Op, templates: Templates) -> None:
    templates.check_value(at / "each", op.each)
    _check_maps_are_expressions(at, op, ("each",))
    param = _listed_param(templates.tool, op)
    if isinstance(op.each, str) and (not op.each.startswith("$") or (param and param.type != "array")):
        (at / "each").error("This must be a list: an argument of type array, a result, or an expression.")


def _listed_param(tool: Tool | None, op: Op) -> Param | None:
    found = find_param(params_of(tool), op.each[1:]) if tool and isinstance(op.each, str) else None
    return found if isinstance(found, Param) else None


def _check_item_field(tool: Tool | None, op: Op, at: Place, path: str) -> None:
    if path and _listed_param(tool, op):
        check_argument(at, tool, f"{str(op.each)[1:]}.0.{path}")


def _check_paging(at: Place, op: Op, names: Names, table: SeedTable | None) -> None:
    for key in ("limit", "offset"):
        if isinstance(written := getattr(op, key), str) and not re.fullmatch(r"\$[A-Za-z_{].*", written):
            (at / key).error(f"This must be a whole number, or an argument such as ${key}.")
    for place, written in each_of(at / "order_by", op.order_by):
        if not isinstance(written, str) or "$" in written:
            continue
        if found := re.fullmatch(r"(.+)[ :](asc|desc)", written, re.IGNORECASE):
            place.error(
                f"Write {'-' if found[2].lower() == 'desc' else ''}{found[1]}. A minus reverses the order."
            )
        else:
            names.check_field(place, table, written.removeprefix("-"))
            names.check_order(place, table, written.removeprefix("-"))


def stored_operators(spec: DomainSpec) -> Iterator[Flaw]:
    """Each map such as `{$inc: 1}` that an op or an event would put into a row as it is written."""
    for index, tool in enumerate(spec.tools):
        for step, op in enumerate(tool.ops):
            yield from ((("tools", index, "ops", step, *keys), why) for keys, why in _stored_operators(op))
    for index, task in enumerate(spec.tasks):
        for step, event in enumerate(task.events):
            yield from (
                (("tasks", index, "events", step, *keys), why) for keys, why in _stored_operators(event)
            )


def _stored_operators(step: Op | WorldEvent) -> Iterator[Flaw]:
    for keys, written in maps({key: getattr(step, key, None) for key in ("set", "values", "or_create")}):
        for name, operand in () if EXPR in written or EXPR in keys else written.items():
            if _OPERATOR.fullmatch(name) and not _DATA_MARKER.fullmatch(name):
                advice = _advice(name, [str(key) for key in keys[1:]], operand, has_row=keys[0] == "set")
                yield (*keys, name), f"{name} does nothing here, and this map is stored as it is. {advice}"


def _advice(operator: str, path: list[str], operand: Any, *, has_row: bool) -> str:
    if not path and isinstance(operand, dict) and operand:  # As MongoDB has it: {$inc: {balance: 5}}.
        field, operand = next(iter(operand.items()))
        path = [field]
    form = next((form for names, form in _EQUIVALENTS.items() if operator in names), None)
    if form is None or not path or not has_row:
        return f"Write the new value itself, or compute it with {{{EXPR}: …}}."
    if isinstance(operand, str) and operand.startswith("$"):
        operand = f"args.{operand.strip('${}')}"
    elif is_computed(operand):
        operand = f"({operand[EXPR]})"
    else:
        operand = as_json(operand) if is_number(operand) else repr(operand)
    field = ".".join(path)
    return f"Write {field}: {{{EXPR}: {as_json(form.format(field=f'row.{field}', operand=operand))}}}."
