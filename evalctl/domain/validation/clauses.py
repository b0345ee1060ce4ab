"""Where clauses that are malformed, or that test nothing."""

from collections.abc import Iterator
from typing import Any

from evalctl.contract.suggest import suggestion
from evalctl.domain.spec.fields import Where
from evalctl.domain.spec.tools import EXPR, Param, Tool
from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.validation.names import ANY_CLOCK, Names, check_argument, find_param
from evalctl.domain.validation.place import Place
from evalctl.domain.validation.templates import Templates
from evalctl.domain.world.clock import is_clock_template
from evalctl.domain.world.ordering import classify
from evalctl.domain.world.patterns import compile_pattern
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.templates import INLINE
from evalctl.domain.world.values import equal, is_number, leaves, shown
from evalctl.domain.world.where import ANY, OPERATORS, ORDERING, has_operators, operators_of


def check_row_clause(
    at: Place, written: Where | None, templates: Templates, names: Names, table: SeedTable | None
) -> None:
    for place, field, condition in _check_clause(at, written or {}, templates):
        names.check_field(place, table, field)
        for name, operand in operators_of(condition).items():
            if name in ORDERING:
                names.check_order(place, table, field, _like(operand, templates))
            elif any(is_clock_template(leaf) for _, leaf in leaves(operand)):
                names.check_order(place, table, field)


def _like(operand: Any, templates: Templates) -> Any:
    """A value that is spelled as the operand will be, or None if that is not known."""
    if is_number(operand) or (isinstance(operand, str) and "$" not in operand):
        return operand
    if not isinstance(operand, str):
        return None
    param = templates.tool and find_param(params_of(templates.tool), operand[1:])
    if isinstance(param, Param):
        return 0 if param.type in ("number", "integer") else None
    return ANY_CLOCK.value(operand) if is_clock_template(operand) else None


def check_call_clause(
    at: Place, written: Where | None, templates: Templates, tool: Tool | None, *, only_warn: bool = False
) -> None:
    """`only_warn` is for an argument that the tool does not have."""
    for place, name, condition in _check_clause(at, written or {}, templates):
        if (param := check_argument(place, tool, name, only_warn=only_warn)) is not None:
            _check_possible(place, name, param, operators_of(condition))


def _check_clause(at: Place, written: Where, templates: Templates) -> list[tuple[Place, str, Any]]:
    """Returns each field that the clause tests, with its place and condition."""
    tested = []
    for field, condition in written.items():
        place = at / field
        if field == ANY:
            for inner, clause in _alternatives(place, condition):
                tested += _check_clause(inner, clause, templates)
        elif field.startswith("$"):
            place.error(f'A clause cannot start with "{field}". {_top_level_advice(field)}')
        else:
            tested.append((place, field, condition))
            if isinstance(condition, dict) and EXPR in condition:
                _check_operator(place, "$eq", condition, templates)
                continue
            for name, operand in operators_of(condition).items():
                _check_operator(place / name if has_operators(condition) else place, name, operand, templates)
    return tested


def _top_level_advice(key: str) -> str:
    if key == "$and":
        return "All the fields of a clause must hold already, so list them side by side."
    if key == EXPR:
        return "An expression over a whole row goes in `filter` on a list, `that` on a check, or `assert`."
    if key in OPERATORS:
        return f"Put it under a field, as in rate: {{{key}: …}}."
    return f'Did you mean "{ANY}"? It takes a list of clauses, of which one must hold.'


def _alternatives(at: Place, clauses: Any) -> Iterator[tuple[Place, Where]]:
    if not isinstance(clauses, list) or not clauses:
        at.error(f"{ANY} takes a list of one or more clauses.")
        return
    for index, clause in enumerate(clauses):
        if isinstance(clause, dict) and clause:
            yield at / index, clause
        else:
            (at / index).error("This must be a clause: a map of one or more fields to their conditions.")


def _check_operator(at: Place, name: str, operand: Any, templates: Templates) -> None:
    if name not in OPERATORS:
        at.error(f'Unknown operator "{name}".{suggestion(name, OPERATORS)}')
        return
    if isinstance(operand, dict) and EXPR in operand:
        if templates.expressions is None:
            at.error(
                f"{EXPR} works only in a tool or an event. For a rule or an expectation, write `assert`."
            )
        templates.check_value(at, operand)
        return
    if name in ORDERING and isinstance(operand, str) and classify(operand)[0] == "other_date":
        at.warn(f"{shown(operand)} cannot be compared as a date. Write it as 2026-01-30.")
    if name == "$contains" and isinstance(operand, dict):
        _check_clause(at, operand, templates)
    else:
        templates.check_operand(at, operand)
        if any(key in OPERATORS for keys, _ in leaves(operand) for key in keys):
            at.warn(
                "An operator inside a value is compared as it is written. Use a dotted field: a.b: {$gt: 1}."
            )
    from_argument = templates.tool is not None and isinstance(operand, str) and _is_template(operand)
    if name in ("$in", "$nin") and not isinstance(operand, list):
        at.error(f"{name} takes a list that is written out, as in [a, b], and not {shown(operand)}.")
    elif not from_argument and (fault := _operand_fault(name, operand)):
        at.error(fault)
    elif name in ("$in", "$nin", "$contains", "$regex") and operand in ("", [], {}):
        at.warn(f"{name} of nothing {'never holds' if name == '$in' else 'tests nothing'}. Give it a value.")


def _is_template(text: str) -> bool:
    return text.startswith("$") or INLINE.search(text) is not None


def _operand_fault(name: str, operand: Any) -> str | None:
    if name == "$exists" and not isinstance(operand, bool):
        return f"$exists takes true or false, not {shown(operand)}."
    if name in ORDERING and not (is_number(operand) or isinstance(operand, str)):
        return f"{name} takes a number or text, not {shown(operand)}."
    if name == "$contains" and operand is None:
        return "$contains needs a value to look for."
    if name == "$regex" and not isinstance(operand, str):
        return f"$regex takes text, not {shown(operand)}. Put it in quotes."
    if name == "$regex" and isinstance(fault := compile_pattern(operand), str):
        return f"This is not a regular expression: {fault}."
    return None


def _check_possible(at: Place, name: str, param: Param, condition: dict[str, Any]) -> None:
    """A value that no call can carry makes `not_called` and `never` pass whatever happens."""
    choices = condition.get("$in")
    values = (choices if isinstance(choices, list) else []) + [condition.get("$eq")]
    for value in (value for value in values if value is not None):
        allowed = param.enum or ((True, False) if param.type == "boolean" else None)
        if allowed is not None and not any(equal(value, each) for each in allowed):
            at.warn(f"{name} is never {shown(value)}. It is one of {', '.join(map(shown, allowed))}.")
        elif param.type == "string" and not (isinstance(value, str) or is_number(value)):
            at.warn(f"{name} is a string, so it is never {shown(value)}. Put the value in quotes.")
