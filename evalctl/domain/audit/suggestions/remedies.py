"""Additions to a task's `expect` that would catch a survivor.

One is chosen by trying it: the text that is offered is the text that was graded.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import islice
from typing import Any

import msgspec
from msgspec import structs

from evalctl.domain.audit.audited_task import AuditedTask
from evalctl.domain.audit.mutant import MutantTrial, RowGap, failures, row_gaps
from evalctl.domain.audit.suggestions.flow_yaml import flow
from evalctl.domain.audit.wrong_values import DATED, wrong_values
from evalctl.domain.episode import Episode
from evalctl.domain.grading.grader import grade
from evalctl.domain.spec.fields import Row, Where
from evalctl.domain.spec.tasks import Expect, Task
from evalctl.domain.world.values import (
    MISSING,
    as_text,
    differences,
    dotted,
    is_absent,
    is_number,
    leaves,
    lookup,
)
from evalctl.domain.world.where import bind
from evalctl.files.formats.yaml_reader import parse_yaml
from evalctl.suites.results.audit import PlannedCall

# Keys of `expect`, as they are written.
ExpectEdit = dict[str, Any]

_FIELDS_PINNED = 3
_GAPS_TRIED = 4
_LISTS = ("state", "called", "not_called")


class Remedies:
    """The remedies for one task. `allowed` are trials of other correct agents, which should still pass."""

    def __init__(self, audited: AuditedTask, allowed: Sequence[MutantTrial]) -> None:
        self._audited, self._reference, self._allowed = audited, audited.reference, allowed
        episodes = (audited.reference, *(trial.episode for trial in allowed))
        changed = {c.table for episode in episodes for c in episode.world.agent_changes()}
        self._changeable = sorted(changed | audited.task.expect.ranged_tables)
        self._unsettled_keys = _unsettled_keys(audited.reference)
        passed = [(call, keys, value) for call in audited.calls for keys, value in leaves(call.args)]
        self._passed = {as_text(value) for _, _, value in passed}
        self._prose = [
            v for c, k, v in passed if isinstance(v, str) and v and not wrong_values(audited, c.tool, k, v)
        ]
        self._targets = {value for call in audited.calls for value in audited.targets(call).values()}
        self._amounts = [(dotted(k), v) for c, k, v in passed if is_number(v) and k not in audited.targets(c)]
        written = (v for step in audited.task.reference or () for _, v in leaves(step.args))
        self._templates = {self._reference.scope.value(v): v for v in written if isinstance(v, str)}

    def suggest(self, kind: str, trials: Sequence[MutantTrial]) -> str | None:
        """For the surviving variants of one mutant."""
        return self._best(self._candidates(kind, trials), [trial.episode for trial in trials])

    def demand_work(self, episodes: Sequence[Episode], handoff: str | None) -> str | None:
        """For agents that leave the reference's work undone, and call nothing or only `handoff`."""
        gaps = [gap for gap in row_gaps(self._audited, episodes[0]) if gap.reference != gap.start]
        made = [step.tool for step in reversed(self._audited.task.reference or ())]
        candidates: list[ExpectEdit] = [
            *({"state": [entry]} for gap in gaps[:_GAPS_TRIED] for entry in self._state_entries(gap)),
            *([{"not_called": [handoff]}] if handoff else []),
            *({"called": [tool]} for tool in dict.fromkeys(made)),
        ]
        return self._best(candidates, episodes)

    def _best(self, candidates: Iterable[ExpectEdit], wrong: Sequence[Episode]) -> str | None:
        """The first remedy that fails all of `wrong` and no correct agent, or else the fewest."""
        working: dict[str, int] = {}
        for remedy in candidates:
            text = _spelled(remedy, self._audited.task.expect)
            task = _pasted(text, self._audited.task)
            if _fails(self._reference, task) or not all(_fails(episode, task) for episode in wrong):
                continue
            working[text] = sum(_fails(one.episode, task) for one in self._allowed)
            if not working[text]:
                break
        best = min(working, key=working.__getitem__, default=None)
        return _as_advice(best, why) if best and (why := self._why_not_written(wrong)) else best

    def _why_not_written(self, wrong: Sequence[Episode]) -> str | None:
        """Why a check that passes the reference could still fail an agent that the task calls right."""
        expect = self._audited.task.expect
        if expect.any_of:
            return "The reference shows only one alternative of `any_of`. Give each a check like this."
        gaps = (gap for episode in wrong for gap in row_gaps(self._audited, episode))
        if any(gap.table in expect.ranged_tables and None in (gap.reference, gap.mutant) for gap in gaps):
            return "A range of `count` allows this. If it is wrong all the same, add a check like this."
        return None

    def _candidates(self, kind: str, trials: Sequence[MutantTrial]) -> Iterator[ExpectEdit]:
        """The least demanding first. `trials` are the surviving variants of one mutant."""
        variant, gaps = trials[0].variant, trials[0].gaps[:_GAPS_TRIED]
        call = variant.wrong or variant.omitted
        assert call is not None
        if kind in ("forbidden", "stray"):
            yield from self._bans(call, gaps)
        yield from ({"state": [entry]} for gap in gaps for entry in self._state_entries(gap))
        yield from self._calls(call.tool)
        if entries := _merged(
            entry for trial in trials for entry in islice(self._state_entries(trial.gaps[0]), 1)
        ):
            yield {"state": entries}
        yield {"end_state": "reference"}

    def _bans(self, call: PlannedCall, gaps: list[RowGap]) -> Iterator[ExpectEdit]:
        """What stops such a write on any record, and not only on those that were tried."""
        if self._audited.task.expect.may_change is None:
            yield {"may_change": self._changeable}
        made = [other for other in self._audited.calls if other.tool == call.tool]
        if not made:
            yield {"not_called": [call.tool]}
        for gap in gaps:
            yield from (
                {"state": [self._counted(gap.table, where)]} for where in self._stray_row_clauses(gap)
            )
        names = [dotted(keys) for keys in self._audited.targets(call)] if made else []
        if elsewhere := self._none_of(names, [other.args for other in made]):
            yield {"not_called": [{"tool": call.tool, "args": elsewhere}]}

    def _stray_row_clauses(self, gap: RowGap) -> Iterator[Where]:
        """Clauses that might tell the rows which a stray write leaves from those of the reference."""
        if gap.mutant is not None and gap.reference is not None:
            changed = differences(gap.mutant, gap.reference)
            yield from ({name: value} for name, value, _ in changed if self._is_exact(value))
            return
        changes = self._reference.world.agent_changes()
        added = [c.after for c in changes if c.table == gap.table and c.after and not c.before]
        if added and (elsewhere := self._none_of(list(self._identity(added[0])), added)):
            yield elsewhere
        yield {}

    def _none_of(self, names: list[str], rows: list[Row]) -> Where:
        branches = []
        for name in names:
            values = {as_text(v): self._written(v) for row in rows if self._is_exact(v := lookup(row, name))}
            branches += [{name: {"$nin": list(values.values())}}] if values else []
        return {"$any": branches} if len(branches) > 1 else next(iter(branches), {})

    def _state_entries(self, gap: RowGap) -> Iterator[dict[str, Any]]:
        """Entries that hold a row to what the reference leaves, in the fields where the mutant differs."""
        fields = self._fields(gap)
        if gap.start is not None or gap.key in self._passed:
            entry = {"table": gap.table, "key": self._written(gap.key)}
            if gap.reference is None or gap.mutant is None:
                yield entry | ({"count": 0} if gap.reference is None else {})
            elif fields:
                yield entry | {"fields": fields}
            return
        # A generated key depends on the order of calls, so the row is known by the records that it names.
        identity = self._identity(gap.reference or gap.mutant or {})
        if gap.reference is not None:
            yield from (_entry(gap.table, where) for where in (identity, identity | fields))
        yield from (self._counted(gap.table, where) for where in (identity, identity | fields, {}))

    def _fields(self, gap: RowGap) -> Where:
        conditions: Where = {}
        for name, found, wanted in (
            differences(gap.mutant or {}, gap.reference or {}) if gap.reference else ()
        ):
            if isinstance(found, list) and isinstance(wanted, list):
                conditions[f"{name}.{min(len(found), len(wanted))}"] = {"$exists": len(wanted) > len(found)}
            elif self._is_exact(wanted) and wanted != gap.key:
                conditions[name] = self._written(wanted)
            elif is_absent(found) != is_absent(wanted) and gap.mutant is not None:
                conditions[name] = {"$exists": is_absent(found)}
        return dict(list(conditions.items())[:_FIELDS_PINNED])

    def _calls(self, tool: str) -> Iterator[ExpectEdit]:
        for call in (step.call for step in self._audited.writes if step.ok and step.call.tool == tool):
            exact = {dotted(keys): self._written(v) for keys, v in leaves(call.args) if self._is_exact(v)}
            named = {name: exact[name] for name in map(dotted, self._audited.targets(call)) if name in exact}
            for args in (named, *(named | {name: value} for name, value in exact.items())):
                yield {"called": [{"tool": tool, "args": args} if args else tool]}

    def _identity(self, row: Row) -> Where:
        """The fields that name the task's records. A quantity of 1 is not the record whose key is 1."""
        named = ((name, value) for name, value in row.items() if as_text(value) in self._targets)
        return {name: self._written(value) for name, value in named if (name, value) not in self._amounts}

    def _counted(self, table: str, where: Where) -> dict[str, Any]:
        count = self._reference.world.table(table).count(bind(where, self._reference.scope))
        return _entry(table, where) | {"count": count}

    def _is_exact(self, value: Any) -> bool:
        """Whether every correct agent leaves this very value, on any day."""
        if not isinstance(value, str):
            return value is not MISSING and not isinstance(value, dict | list)
        if value in self._unsettled_keys:
            return False
        if self._reference.now is not None and DATED.search(value):
            return value in self._templates
        return not any(text == value or (" " in text and text in value) for text in self._prose)

    def _written(self, value: Any) -> Any:
        """As the reference spells it, so that `$today+2d` still follows the clock."""
        return self._templates.get(value, value) if isinstance(value, str) else value


def _unsettled_keys(reference: Episode) -> set[str]:
    """The generated keys that an agent would get the other way round, if it chose another order."""
    generated = [row for row, writes in reference.writes.by_row.items() if writes[0].key_is_generated]
    counts = Counter(table for table, _ in generated)
    return {key for table, key in generated if counts[table] > 1}


def _as_advice(suggestion: str, why: str) -> str:
    """As a comment, which `--apply` does not write."""
    _how, _expect, *check = suggestion.splitlines()
    return "".join(f"# {line}\n" for line in (why, *check))


def _merged(entries: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """With one entry for each row."""
    merged: dict[str, dict[str, Any]] = {}
    for entry in entries:
        known = merged.setdefault(str({key: entry[key] for key in entry if key != "fields"}), entry)
        if "fields" in entry:
            known["fields"] = known.get("fields", {}) | entry["fields"]
    return list(merged.values())


def _entry(table: str, where: Where) -> dict[str, Any]:
    return {"table": table} | ({"where": where} if where else {})


def _fails(episode: Episode, task: Task) -> bool:
    """`expect` has no effect on how an episode goes, so it need only be graded again."""
    regraded = copy(episode)
    regraded.task = task
    return bool(failures(grade(regraded)))


def _spelled(remedy: ExpectEdit, expect: Expect) -> str:
    [(key, value)] = remedy.items()
    body = "".join(f"\n    - {flow(entry)}" for entry in value) if key in _LISTS else f" {flow(value)}"
    how = f"Add the key `{key}` to the task's `expect`."
    if key in _LISTS and getattr(expect, key):
        how = f"The task has `{key}` already. Keep its entries, and add this after them."
    return f"# {how}\nexpect:\n  {key}:{body}\n"


def _pasted(text: str, task: Task) -> Task:
    written = parse_yaml(text, "suggestion").value["expect"]
    added = msgspec.convert(written, Expect)
    merged = {
        key: getattr(task.expect, key) + getattr(added, key) if key in _LISTS else getattr(added, key)
        for key in written
    }
    return structs.replace(task, expect=structs.replace(task.expect, **merged))
