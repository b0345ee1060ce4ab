"""Making a drafted item fit the domain: its names, its values and conditions, and its validation.

Values and conditions travel in flat lists, whose shapes' docstrings are part of the prompt.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from functools import cache
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from evalctl.contract.errors import EvalctlError
from evalctl.contract.suggest import suggestion
from evalctl.domain.load import Domain
from evalctl.domain.spec.fields import Where
from evalctl.domain.spec.tools import Param, Tool
from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.tools.params import convert
from evalctl.domain.validation.domain import validate
from evalctl.domain.validation.names import find_param
from evalctl.domain.world.clock import parse_offset
from evalctl.domain.world.templates import names_argument
from evalctl.domain.world.values import MISSING, equal, lookup, shown
from evalctl.drafting.edit import Trusted
from evalctl.drafting.edit.escaping import escape_templates
from evalctl.files.formats.json_reader import loads

_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", dict: "object", list: "array"}

# Structured output has no type for "any value", so it is asked for as text. Plain JSON is taken too.
Value = Annotated[
    Any,
    Meta(
        description='Text as it is, or anything else as JSON: shipped, 49.5, true, ["a", "b"].',
        extra_json_schema={"type": "string"},
    ),
]


class ItemRejected(ValueError):
    """The error that says why part of an answer cannot go into the domain."""


def with_item(domain: Domain, section: str, item: dict[str, Any]) -> tuple[Domain, list[str]]:
    """The domain with one more item at the end of a section, and the warnings about that item.

    No file is parsed again, so this is quick enough to do for each part of each answer.
    """
    source = copy(domain.source)
    items = source.value.get(section) or []
    source.value = source.value | {section: [*items, escape_templates(item, (section, len(items)))]}
    try:
        compiled, warnings = validate(source)
    except EvalctlError as error:
        raise ItemRejected(" ".join(dict.fromkeys(problem.message for problem in error.problems))) from None
    own = f"{section}[{len(items)}]"
    return Domain(source, compiled, warnings), [
        each.message for each in warnings if each.path.startswith(own)
    ]


class ValueSlot(Struct, frozen=True):
    """Where a value goes. `spellings` are the texts that are allowed there, or that rows hold."""

    param: Param | None = None
    spellings: tuple[Any, ...] = ()

    @classmethod
    def of(cls, param: Param | None) -> "ValueSlot":
        return cls(param, (param and param.enum) or ())

    def respelled(self, text: str) -> str:
        """The one spelling that differs from this only in case, spaces, dashes or underscores."""
        if text in self.spellings:
            return text
        bare = _bare(text)
        close = {each for each in self.spellings if isinstance(each, str) and _bare(each) == bare}
        return close.pop() if len(close) == 1 else text


class Vocabulary:
    """A look-up of a domain's tools, tables and fields. It raises ItemRejected for an unknown name."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.column = cache(self._column)

    def tool(self, name: str) -> Tool:
        tools = self.domain.compiled.tools
        if name not in tools:
            raise ItemRejected(f'There is no tool "{name}".{suggestion(name, tools)}')
        return tools[name].spec

    def key_field(self, table: str) -> str | None:
        seed = self.domain.compiled.seed
        if table not in seed:
            raise ItemRejected(f'There is no table "{table}".{suggestion(table, seed)}')
        return seed[table].key_field

    def argument(self, tool: str, name: str) -> ValueSlot:
        spec = self.tool(tool)
        if isinstance(found := find_param(params_of(spec), name), str):
            raise ItemRejected(f'{tool} has no argument "{name}".{found}')
        written = lookup((spec.input_schema or {}).get("properties"), f"{name}.enum")
        return ValueSlot(found, tuple(written)) if isinstance(written, list) else ValueSlot.of(found)

    def _column(self, table: str, field: str) -> ValueSlot:
        """From the seed's rows, and from what tools write to the field or look for in it."""
        self.key_field(table)
        values = [lookup(row, field) for row in self.domain.compiled.seed[table].rows.values()]
        params: list[Param] = []
        for tool, written in self._uses(table, field):
            if not (isinstance(written, str) and written.startswith("$")):
                values += [] if isinstance(written, dict) else [written]
            elif isinstance(param := find_param(params_of(tool), written[1:]), Param):
                params.append(param)
        kinds: set[Any] = {_TYPES[type(value)] for value in values if type(value) in _TYPES}
        params += [Param(kinds.pop())] if len(kinds) == 1 else []
        spellings = [*(value for param in params for value in param.enum or ()), *values]
        texts = dict.fromkeys(each for each in spellings if isinstance(each, str))
        return ValueSlot(next(iter(params), None), tuple(texts))

    def _uses(self, table: str, field: str) -> Iterator[tuple[Tool, Any]]:
        is_key = field == self.key_field(table)
        for tool in self.domain.spec.tools:
            places = [(op.key, op.values or op.set or op.where) for op in tool.ops if op.table == table]
            places += [(check.key, check.where) for check in tool.checks if check.table == table]
            for key, fields in places:
                yield tool, key if is_key and key is not None else lookup(fields, field)


def _bare(text: str) -> str:
    return re.sub(r"[\s_\u2010-\u2015-]", "", text).casefold()


class FieldValue(Struct, frozen=True):
    """A field and its value."""

    field: str
    value: Value


class DraftedCondition(Struct, frozen=True):
    """A test of one field. `in` and `nin` take a JSON list, and `exists` true or false."""

    field: str
    operator: Literal["eq", "ne", "in", "nin", "gt", "gte", "lt", "lte", "exists", "contains"]
    value: Value


class ValueReader:
    """A reader of the values of one drafted item. `notes` collects what its reviewer should know."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.notes: list[str] = []

    def value(self, field: str, written: Any, slot: ValueSlot) -> Any:
        return self._fitted(field, _decoded(written, slot.param), slot)

    def on_arguments(self, tool: str, conditions: Iterable[DraftedCondition]) -> Where:
        self.vocabulary.tool(tool)
        return self._clause(conditions, lambda field: self.vocabulary.argument(tool, field), {})

    def on_row(
        self, table: str, conditions: Iterable[DraftedCondition], params: Mapping[str, Param] = {}
    ) -> Where:
        """A value may stand for one of `params`."""
        self.vocabulary.key_field(table)
        return self._clause(conditions, lambda field: self.vocabulary.column(table, field), params)

    def on_result(self, tool: str, conditions: Iterable[DraftedCondition]) -> Where:
        """Nothing says what type a field of a result has. A value may stand for an argument of `tool`."""
        return self._clause(conditions, lambda _: ValueSlot(), params_of(self.vocabulary.tool(tool)))

    def _clause(
        self,
        conditions: Iterable[DraftedCondition],
        slot_of: Callable[[str], ValueSlot],
        params: Mapping[str, Param],
    ) -> Where:
        clause: Where = {}
        for condition in conditions:
            field, written = condition.field, condition.value
            if not field or field.startswith("$"):
                raise ItemRejected(f'"{field}" is not the name of a field.')
            if isinstance(written, str) and written.startswith("$") and names_argument(written[1:], params):
                operand: Any = Trusted(written)
            else:
                operand = self._operand(condition, slot_of(field))
            _conjoin(clause, field, f"${condition.operator}", operand)
        return {field: _shortest(tests) for field, tests in clause.items()}

    def _operand(self, condition: DraftedCondition, slot: ValueSlot) -> Any:
        field, written = condition.field, condition.value
        if condition.operator == "exists":
            return _decoded(written, None)
        if condition.operator in ("in", "nin"):
            items = _decoded(written, None)
            listed = items if isinstance(items, list) else [_decoded(written, slot.param)]
            return [self._fitted(field, item, slot) for item in listed]
        if condition.operator != "contains":
            return self.value(field, written, slot)
        is_list = slot.param is not None and slot.param.type == "array"
        part = self.value(
            field, written, ValueSlot.of(slot.param.items if slot.param and is_list else slot.param)
        )
        if isinstance(part, dict | list):
            raise ItemRejected(f"{field} can only be asked to contain one plain value.")
        return part

    def _fitted(self, field: str, value: Any, slot: ValueSlot) -> Any:
        param = slot.param
        if param is not None and (typed := convert(param, value)) is not MISSING:
            value = typed
        if isinstance(value, list):
            return [self._fitted(field, item, ValueSlot.of(param and param.items)) for item in value]
        if isinstance(value, dict):
            inner = (param and param.properties) or {}
            return {
                k: self._fitted(f"{field}.{k}", item, ValueSlot.of(inner.get(k))) for k, item in value.items()
            }
        if not isinstance(value, str):
            return value
        if self.vocabulary.domain.spec.clock and value.startswith("$") and parse_offset(value[1:]):
            return Trusted(value)
        if (spelling := slot.respelled(value)) != value:
            self.notes.append(f"{field}: {shown(value)} was corrected to {shown(spelling)}.")
        return spelling


def _decoded(written: Any, param: Param | None) -> Any:
    """Text that looks like a number stays text where text belongs: `1.10` is then not 1.1."""
    if isinstance(written, str):
        with suppress(ValueError):
            value = loads(written)
            is_text = param is not None and param.type == "string"
            return written if is_text and not (value is None or isinstance(value, str)) else value
    return written


def _conjoin(clause: Where, field: str, operator: str, operand: Any) -> None:
    """Adds a test, and loses none that is there."""
    tests = clause.setdefault(field, {})
    if operator not in tests:
        tests[operator] = operand
    elif equal(tests[operator], operand):
        return
    elif operator == "$eq":
        raise ItemRejected(f"{field} cannot be both {shown(tests[operator])} and {shown(operand)}.")
    elif operator == "$ne":
        _conjoin(clause, field, "$nin", [operand])
    elif operator == "$nin" and isinstance(tests[operator], list) and isinstance(operand, list):
        tests[operator] = tests[operator] + operand
    else:
        # A map holds an operator once, and a choice of one clause is that clause.
        _conjoin(clause.setdefault("$any", [{}])[0], field, operator, operand)


def _shortest(tests: Any) -> Any:
    """A map stays under `$eq`, where its keys cannot act as operators."""
    is_plain = isinstance(tests, dict) and list(tests) == ["$eq"] and not isinstance(tests["$eq"], dict)
    return tests["$eq"] if is_plain else tests
