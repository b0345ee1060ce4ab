"""A drafted check, in the domain format."""

from typing import Any

import msgspec

from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.tools.params import as_number
from evalctl.domain.world.values import MISSING
from evalctl.drafting.drafter.item_validation import ItemRejected
from evalctl.drafting.drafter.values import ValueReader
from evalctl.drafting.sop.answer import (
    BeforeCheck,
    DraftedCheck,
    LimitCheck,
    MaxCountCheck,
    NeverCheck,
    RequireCheck,
    RowField,
)


def in_domain_format(check: DraftedCheck, reader: ValueReader) -> dict[str, Any]:
    """The invariant's kind, with the rule under it."""
    rule: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(check))
    kind = rule.pop("kind")
    rule = {key: value for key, value in rule.items() if value not in ("", [])}
    match check:
        case BeforeCheck(first=(only,)):
            rule["first"] = only
        case RequireCheck():
            params = params_of(reader.vocabulary.tool(check.tool))
            rule["where"] = reader.on_row(check.table, check.where, params)
        case NeverCheck() | MaxCountCheck() if check.when:
            rule["when"] = reader.on_arguments(check.tool, check.when)
        case LimitCheck():
            rule.pop("bounds", None)
            rule |= _bounds(check)
    return {kind: rule}


def _bounds(limit: LimitCheck) -> dict[str, Any]:
    bounds: dict[str, Any] = {}
    for bound in limit.bounds:
        value = (
            msgspec.to_builtins(bound.value) if isinstance(bound.value, RowField) else as_number(bound.value)
        )
        if value is MISSING:
            raise ItemRejected(f"{bound.value} is not a number.")
        if bounds.setdefault(bound.operator, value) != value:
            raise ItemRejected(
                f"A limit has one {bound.operator}, and this has two. Write an invariant for each."
            )
    return bounds
