"""The rows, events and faults that make a task's world answer as a trace's did."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from evalctl.contract.words import first_few
from evalctl.conversation.traces.answers import RATE_LIMIT, TIMEOUT
from evalctl.conversation.traces.calls import TracedCall
from evalctl.conversation.traces.episode import TraceEpisode
from evalctl.conversation.traces.facts import EXISTS, CallFacts
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.spec.fields import Row
from evalctl.domain.world.clock import is_clock_template
from evalctl.domain.world.values import MISSING
from evalctl.domain.world.where import has_operators
from evalctl.domain.writes import RowId
from evalctl.drafting.edit import Trusted

_NAMED = 8
_REFUSAL_STATUS = 409


class TaskWorld:
    """A task's rows, events and faults, for one way that a trace can have gone.

    `notes` say what had to be assumed.
    `numbers` has, for each call that reaches its tool, which call of that tool it is.
    `patches` are changes to the domain's rows, which give way to what the trace shows.
    """

    def __init__(self, compiled: CompiledDomain, episode: TraceEpisode, patches: dict[RowId, Row]) -> None:
        self._seed, self.episode, self._timeline = compiled.seed, episode, episode.world.timeline
        self.notes: list[str] = []
        self.numbers: dict[int, int] = {}
        reached: Counter[str] = Counter()
        for index, call in enumerate(episode.traced):
            if call.scope is not None:
                reached[call.tool] += 1
                self.numbers[index] = reached[call.tool]
        self.rows, self.events = self._rows(patches), list(self._events())
        self.faults = [self.fault(index) for index in self.numbers if _is_outage(episode.traced[index])]

    def fault(self, index: int) -> dict[str, Any]:
        """What makes a call fail as it was recorded to."""
        call = self.episode.traced[index]
        error = call.answer.error or ""
        fault: dict[str, Any] = {"tool": call.tool, "call": self.numbers[index], "error": "server_error"}
        if not _is_outage(call):
            fault["status"] = _REFUSAL_STATUS
        elif RATE_LIMIT.search(error):
            fault["error"] = "rate_limit"
        elif TIMEOUT.search(error):
            fault["error"] = "timeout"
        elif status := re.search(r"\b5[0-9]{2}\b", error):
            fault["status"] = int(status[0])
        return fault | ({"after_commit": True} if self.episode.effects[index] else {}) | {"message": error}

    def _rows(self, patches: dict[RowId, Row]) -> dict[str, list[Row]]:
        first = {row: self._timeline.first_known(row) for row in self._timeline.rows}
        seen = {row for row, fields in first.items() if len(fields) > 1}
        for row, fields in (*self._implied(), *patches.items()):
            first[row] = {EXISTS: True} | fields | first.get(row, {})
        rows: dict[str, list[Row]] = {}
        unseen, padded, keyless = list[str](), list[str](), set[str]()
        for (name, key), fields in first.items():
            table = self._seed[name]
            if not fields.pop(EXISTS, False):
                continue
            if table.key_field is None:
                keyless.add(name)
                continue
            padding = {} if key in table.rows else self._padding(name, fields)
            unseen += [f"{name} {key}"] if (name, key) not in seen and key in table.rows else []
            padded += [f"{name} {key} ({', '.join(padding)})"] if padding else []
            if fields or key not in table.rows:
                rows.setdefault(name, []).append({table.key_field: key} | fields | padding)
        self._note("The trace never showed these rows, so they are the domain's own", unseen)
        self._note(
            "The trace never showed these fields, so they are copied from the table's first row", padded
        )
        self._note("These tables have no key field, so the task cannot give their rows", sorted(keyless))
        return rows

    def _implied(self) -> Iterator[tuple[RowId, Row]]:
        """A call that took effect had met its tool's checks."""
        for call, done in zip(self.episode.traced, self.episode.effects, strict=True):
            if not done or call.spec is None or call.scope is None:
                continue
            facts = CallFacts(call.spec, call.scope, self._seed)
            for check in call.spec.checks:
                if check.table is not None and (key := facts.key(check.key)) is not None:
                    plain = (each for each in (check.where or {}).items() if not has_operators(each[1]))
                    fields = {name: facts.value(each) for name, each in plain if not re.search(r"[.$]", name)}
                    yield (
                        (check.table, key),
                        {name: each for name, each in fields.items() if each is not MISSING},
                    )

    def _padding(self, name: str, fields: Row) -> Row:
        """The fields that every row of the table has, without which an agent could not use this one."""
        table = self._seed[name]
        return {
            field: Trusted(value) if is_clock_template(value) else value
            for field, value in next(iter(table.rows.values()), {}).items()
            if field not in (*fields, table.key_field) and all(field in row for row in table.rows.values())
        }

    def _events(self) -> Iterator[dict[str, Any]]:
        """What someone else changed is put as late as it can have been."""
        for change in sorted(self._timeline.outside_changes(), key=lambda change: change.call):
            before = max((index for index in self.numbers if index < change.call), default=None)
            if before is None or change.fields.get(EXISTS) is False:
                continue
            after = {"tool": self.episode.traced[before].tool, "call": self.numbers[before]}
            if EXISTS not in change.fields:
                yield {"after": after, "update": change.table, "key": change.key, "set": change.fields}
                continue
            row = self._timeline.known((change.table, change.key), change.call + 1)
            yield {
                "after": after,
                "create": change.table,
                "values": {k: v for k, v in row.items() if k != EXISTS},
            }

    def _note(self, lead: str, items: list[str]) -> None:
        if items:
            self.notes.append(f"{lead}: {first_few(items, _NAMED)}.")


def _is_outage(call: TracedCall) -> bool:
    return call.answer.outcome == "interrupted" or RATE_LIMIT.search(call.answer.error or "") is not None
