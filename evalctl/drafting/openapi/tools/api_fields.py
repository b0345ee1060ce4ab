"""The fields that an API sets by itself: what a new row starts with, and what else a write changes."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import UNSET

from evalctl.domain.world.values import MISSING
from evalctl.drafting.openapi.names import ID_WORDS, snake_case, words
from evalctl.drafting.openapi.prose import listing
from evalctl.drafting.openapi.samples import bounded, conformed, sample
from evalctl.drafting.openapi.shapes import ApiShape
from evalctl.drafting.openapi.spec import Map
from evalctl.drafting.openapi.tools.answers import constant
from evalctl.drafting.openapi.tools.params import Argument
from evalctl.drafting.openapi.tools.parts import STATES, ToolParts

_DERIVED = re.compile(r"(\w+_)?(total|subtotal|balance|due|remaining|outstanding)(_\w+)?")
_MONEY = re.compile(r"(\w+_)?(amount|quantity|qty|price|items|lines)")
_CREATED = re.compile(r"(date_)?creat(ed|ion|e)(_(at|on|date|time|utc))*")


def starting_values(parts: ToolParts, stored: Mapping[str, Argument]) -> Map:
    """What a new row gets in the fields that a call does not set, or may leave out. A guess is noted."""
    table, scope = parts.table, parts.scope()
    values, guessed = {}, []
    for name in (name for name in table.row.fields if name != table.key and name not in scope):
        field, sent = parts.shapes.field(table.row, name), stored.get(name)
        if field.write_only or (sent and sent.always_has_a_value):
            continue
        is_required = name in table.row.required
        if (value := _known_start(parts, name, field, is_required)) is not MISSING:
            values[name] = value
        elif (
            is_required
            or words(name) in STATES
            or (not sent and (name.lower() in ID_WORDS or _is_stamp(name, field)))
        ):
            guessed.append(name)
            values |= {name: bounded(sample(parts.shapes, field, name))} if is_required else {}
    if guessed:
        parts.notes.append(
            f"The API's answer also has {listing(guessed)}. Put in `values` what a new row gets."
        )
    return values


def _known_start(parts: ToolParts, name: str, field: ApiShape, is_required: bool) -> Any:
    if field.default is not UNSET:
        return conformed(parts.shapes, field, bounded(field.default))
    if (value := constant(name, field, parts.table.noun)) is not UNSET:
        return value
    if is_required and (field.nullable or field.type == "array"):
        return None if field.nullable else []
    return MISSING


def _is_stamp(name: str, shape: ApiShape) -> bool:
    """Whether the API sets this field to the time at which a row is made. A draft has no clock."""
    is_time = bool({"date", "time", "timestamp"} & set(words(name))) and not {"updated", "modified"} & set(
        words(name)
    )
    return _CREATED.fullmatch(snake_case(name)) is not None or (shape.read_only and is_time)


def note_sums(parts: ToolParts, stored: Collection[str]) -> None:
    """Notes the numbers that the API keeps up to date, in the written row or in one that it refers to."""
    own, operation = parts.table, parts.route.operation
    said = set(words(f"{operation.summary} {operation.description}"))
    has_amounts = any(_MONEY.fullmatch(snake_case(name)) for name in stored)
    others = [table for _, table in parts.references]
    others += filter(None, (parts.tables.named_by(f"{name}_id", own) for name in stored))
    for table in dict.fromkeys((own, *others)):
        sums = []
        for name in table.row.fields:
            field = parts.shapes.field(table.row, name)
            is_sent = table is own and name in stored and not field.read_only
            is_named = table is not own and words(name)[-1:] != ("id",) and set(words(name)) <= said
            is_sum = has_amounts and _DERIVED.fullmatch(snake_case(name)) and not is_sent
            if field.type in ("integer", "number") and name != table.key and (is_sum or is_named):
                sums.append(name)
        if sums:
            parts.notes.append(
                f"The API may work out {listing(sums)} in {table.name} anew, and the draft does not. "
                "Add an op or an `$expr` for it."
            )
