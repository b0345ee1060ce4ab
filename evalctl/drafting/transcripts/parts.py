"""The rows, calls and expectations of a drafted task, in the domain format."""

from collections.abc import Iterable
from typing import Any

from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import as_text, equal, is_absent, lookup, shown
from evalctl.drafting.drafter.item_validation import ItemRejected
from evalctl.drafting.drafter.values import FieldValue, ValueReader
from evalctl.drafting.drafter.vocabulary import ValueSlot
from evalctl.drafting.transcripts.answer import CallPattern, DraftedCall, DraftedRow, DraftedState

_COUNTS = {"exactly_one": 1, "none": 0}


def given_row(record: DraftedRow, reader: ValueReader) -> Row | None:
    """What the task must add to the seed to keep the transcript's facts, or None if the seed has them all."""
    table, key_field = record.table, reader.vocabulary.key_field(record.table)
    key = _key(table, record.key, reader)
    stated, assumed = (_row(table, facts, reader) for facts in (record.stated, record.assumed))
    seeded = reader.vocabulary.domain.compiled.seed[table].rows.get(as_text(key))
    known = seeded or {}
    patch = {field: value for field, value in assumed.items() if field not in known}
    patch |= {field: value for field, value in stated.items() if not equal(lookup(known, field), value)}
    patch.pop(key_field or "", None)
    if seeded is not None and not patch:
        return None
    if key_field is None:
        raise ItemRejected(f"{table} has no key field, so a task cannot add to it or change it.")
    reader.notes += [
        f"{table} {as_text(key)}: {field} is {shown(known[field])} in the seed, and {shown(value)} in the "
        "transcript. given.rows holds the transcript's value. If this is another record, give it a new key."
        for field, value in patch.items()
        if field in known
    ]
    return {key_field: key, **patch}


def reference_call(call: DraftedCall, reader: ValueReader) -> dict[str, Any]:
    """A name that does not exist stays, and lint then says what is wrong with it."""
    args = {fact.field: reader.value(fact.field, fact.value, _slot(call, fact, reader)) for fact in call.args}
    return {"tool": call.tool, "args": args} | ({"expect_error": True} if call.expect_error else {})


def state_entry(state: DraftedState, reader: ValueReader) -> dict[str, Any]:
    where, key_field = reader.on_row(state.table, state.where), reader.vocabulary.key_field(state.table)
    entry: dict[str, Any] = {"table": state.table}
    if state.key != "":
        key = _key(state.table, state.key, reader)
        if state.rows != "none":
            return entry | {"key": key} | ({"fields": where} if where else {})
        if not where:
            return entry | {"key": key, "count": 0}
        if key_field is None:
            raise ItemRejected(f"{state.table} has no key field to pick a row by.")
        # Beside `key`, a count of 0 would mean that the row is gone.
        where = where | {key_field: key}
    count = {"count": _COUNTS[state.rows]} if state.rows in _COUNTS else {}
    return entry | ({"where": where} if where else {}) | count


def call_entry(pattern: CallPattern, reader: ValueReader) -> str | dict[str, Any]:
    args = reader.on_arguments(pattern.tool, pattern.args)
    return {"tool": pattern.tool, "args": args} if args else pattern.tool


def _key(table: str, written: str | int, reader: ValueReader) -> Any:
    field = reader.vocabulary.key_field(table)
    key = reader.value(
        field or "key", written, reader.vocabulary.column(table, field) if field else ValueSlot()
    )
    if is_absent(key) or key == "":
        raise ItemRejected(f"A row of {table} has no key.")
    return key


def _row(table: str, facts: Iterable[FieldValue], reader: ValueReader) -> Row:
    column = reader.vocabulary.column
    return {fact.field: reader.value(fact.field, fact.value, column(table, fact.field)) for fact in facts}


def _slot(call: DraftedCall, fact: FieldValue, reader: ValueReader) -> ValueSlot:
    try:
        return reader.vocabulary.argument(call.tool, fact.field)
    except ItemRejected:
        return ValueSlot()
