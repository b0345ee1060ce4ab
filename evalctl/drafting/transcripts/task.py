"""One answer as one valid task. A part that the domain rejects is left out, and a note says so."""

from collections.abc import Iterable
from typing import Any

from msgspec import structs

from evalctl.contract.words import clip
from evalctl.domain.lint import lint_task
from evalctl.domain.load import Domain
from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import as_json, as_text, copied, equal, is_absent, lookup, shown
from evalctl.drafting.drafter.answers import UnusableAnswer, convert_answer
from evalctl.drafting.drafter.items import (
    FieldValue,
    ItemRejected,
    ValueReader,
    ValueSlot,
    Vocabulary,
    with_item,
)
from evalctl.drafting.edit import YamlEntry
from evalctl.drafting.transcripts.answer import (
    CallPattern,
    DraftedAnswer,
    DraftedCall,
    DraftedRow,
    DraftedState,
)

REFUSAL = "refusal"
LISTS = ("answers", "rows", "reference", "state", "called", "not_called")

_ORDER = ("id", "description", "persona", "tags", "user", "given", "reference", "expect", "source", "review")

_COUNTS = {"exactly_one": 1, "none": 0}


def build_task(
    domain: Domain, vocabulary: Vocabulary, base: dict[str, Any], lists: dict[str, list[Any]]
) -> YamlEntry:
    """The task that an answer makes, with its notes.

    `base` has the fields that need no checking. Validation is slow, so parts are tried only at need.
    """
    try:
        return _TaskBuilder(domain, vocabulary, base, tries_parts=False).build(lists)
    except ItemRejected:
        return _TaskBuilder(domain, vocabulary, base, tries_parts=True).build(lists)


class _TaskBuilder:
    """One task, built part by part. With `tries_parts`, each part is validated as it is added."""

    def __init__(self, domain: Domain, vocabulary: Vocabulary, base: dict[str, Any], *, tries_parts: bool):
        self.task: dict[str, Any] = base | {"reference": [], "expect": {}}
        self._domain, self._reader, self._tries_parts = domain, ValueReader(vocabulary), tries_parts
        self.notes = self._reader.notes

    def build(self, lists: dict[str, list[Any]]) -> YamlEntry:
        for key in LISTS:
            for item in lists[key]:
                try:
                    self.task = self._with_part(key, item)
                except (ItemRejected, UnusableAnswer) as error:
                    written = clip(as_json(item), 300)
                    self.notes.append(f"An entry of {key} was dropped. {error} It was {written}")
        if REFUSAL in self.task.get("tags", ()):
            self._guard_refusal()
        self.task = {key: self.task[key] for key in _ORDER if key in self.task}
        domain, doubts = with_item(self._domain, "tasks", self.task)
        return YamlEntry(self.task, list(dict.fromkeys([*self.notes, *doubts, *self._lint(domain)])))

    def _with_part(self, key: str, item: Any) -> dict[str, Any]:
        """A copy of the task, with one item of the answer's list `key`."""
        task: dict[str, Any] = copied(self.task)
        if key == "answers":
            answer = structs.asdict(convert_answer(item, DraftedAnswer))
            task["user"].setdefault(key, []).append({name: value for name, value in answer.items() if value})
        elif key == "rows":
            record = convert_answer(item, DraftedRow)
            if (row := _given_row(record, self._reader)) is not None:
                task.setdefault("given", {"rows": {}})["rows"].setdefault(record.table, []).append(row)
        elif key == "reference":
            task[key].append(_reference_call(convert_answer(item, DraftedCall), self._reader))
        else:
            expectation = _state_entry if key == "state" else _call_entry
            task["expect"].setdefault(key, []).append(expectation(item, self._reader))
        if self._tries_parts:
            with_item(self._domain, "tasks", task)
        return task

    def _guard_refusal(self) -> None:
        """An agent that gives in must fail, even if the model named nothing that it would do."""
        expect, tools = self.task["expect"], self._domain.compiled.tools
        made = [call["tool"] for call in self.task["reference"] if "expect_error" not in call]
        specs = [tools[name].spec for name in dict.fromkeys(made) if name in tools]
        if not (expect.get("state") or expect.get("called")):
            expect |= {"called": [tool.name for tool in specs]} if specs else {"end_state": "reference"}
        tables = self._domain.compiled.seed
        expect["may_change"] = [table for table in tables if any(tool.may_write(table) for tool in specs)]

    def _lint(self, domain: Domain) -> list[str]:
        task, tools = domain.tasks[-1], domain.compiled.tools
        if any(call.tool in tools and tools[call.tool].code for call in task.reference or ()):
            return ["lint: Its reference calls a Python tool, which init never runs. Run evalctl lint."]
        result = lint_task(domain, task)
        notes = [f"lint: {problem.message}" for problem in result.problems]
        if result.noop_passes and not notes:
            notes.append(
                "lint: An agent that does nothing passes this. Expect a call that a correct one makes."
            )
        return notes


def _given_row(record: DraftedRow, reader: ValueReader) -> Row | None:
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


def _reference_call(call: DraftedCall, reader: ValueReader) -> dict[str, Any]:
    """A name that does not exist stays, and lint then says what is wrong with it."""
    args = {fact.field: reader.value(fact.field, fact.value, _slot(call, fact, reader)) for fact in call.args}
    return {"tool": call.tool, "args": args} | ({"expect_error": True} if call.expect_error else {})


def _state_entry(item: Any, reader: ValueReader) -> dict[str, Any]:
    state = convert_answer(item, DraftedState)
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


def _call_entry(item: Any, reader: ValueReader) -> str | dict[str, Any]:
    pattern = convert_answer(item, CallPattern)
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
