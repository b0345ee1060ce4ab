"""Values and conditions, from the flat lists in which they travel to what a domain's file holds."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from evalctl.domain.spec.fields import Where
from evalctl.domain.spec.tools import Param
from evalctl.domain.tools.params import convert
from evalctl.domain.world.clock import parse_offset
from evalctl.domain.world.templates import names_argument
from evalctl.domain.world.values import MISSING, equal, shown
from evalctl.drafting.drafter.item_validation import ItemRejected
from evalctl.drafting.drafter.vocabulary import ValueSlot, Vocabulary
from evalctl.drafting.edit import Trusted
from evalctl.files.formats.json_reader import loads

# Structured output has no type for "any value", so it is asked for as text. Plain JSON is taken too.
Value = Annotated[
    Any,
    Meta(
        description='Text as it is, or anything else as JSON: shipped, 49.5, true, ["a", "b"].',
        extra_json_schema={"type": "string"},
    ),
]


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
