"""A task's `expect`, entry by entry.

Each check yields its findings, and passes when there are none. Check ids are built from the entry as it
is written, so no time enters them.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from evalctl.contract.words import clip
from evalctl.domain.episode import Episode
from evalctl.domain.events import AgentMessage, ToolCall
from evalctl.domain.grading.call_log import spell_call
from evalctl.domain.grading.mentions import Passage, as_mention, phrase_pattern
from evalctl.domain.grading.reference import end_state_for
from evalctl.domain.spec import CallExpect
from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.tasks import StateExpect, as_call
from evalctl.domain.world.tables import TrialTable
from evalctl.domain.world.values import as_json, as_text, differences, shown
from evalctl.domain.world.where import Clause, bind
from evalctl.files.document import Keys
from evalctl.files.regexes import TooSlow
from evalctl.scores.trial import Check

MAX_FINDINGS = 10
MAX_WHY = 500
_NEAR_ROWS = 50

# Why a check failed, and the index of the event that shows it, if one does.
Finding = tuple[str, int | None]


def make_check(scorer: str, id: str, found: Iterable[Finding], *, required: bool = True) -> Check:
    rest = iter(found)
    findings = [_finding(why, event) for why, event in islice(rest, MAX_FINDINGS)]
    if more := sum(1 for _ in rest):
        findings.append({"why": f"And {more} more."})
    return Check(scorer=scorer, id=id, ok=not findings, required=required, findings=tuple(findings))


def _finding(why: str, event: int | None) -> dict[str, Any]:
    return {"why": clip(why, MAX_WHY)} | ({} if event is None else {"event": event})


def expectation_checks(episode: Episode) -> Iterator[tuple[Keys, Check]]:
    """Every check of the task, with the way to its entry from `expect`."""
    expect = episode.task.expect
    for index, entry in enumerate(expect.state):
        key = "" if entry.key is None else f"[{as_text(entry.key)}]"
        name = f"state:{entry.table}{key}#{index + 1}"
        yield ("state", index), make_check("state", name, state_findings(episode, entry))
    for index, call in enumerate(map(as_call, expect.called)):
        yield ("called", index), make_check("called", f"called:{_call_id(call)}", _called(episode, call))
    for index, call in enumerate(map(as_call, expect.not_called)):
        yield ("not_called", index), _not_called_check(episode, call)
    yield from _reply_checks(episode)
    if expect.may_change is not None:
        yield ("may_change",), make_check("may_change", "may_change", _may_change(episode, expect.may_change))
    if expect.end_state is not None:
        yield ("end_state",), make_check("end_state", "end_state", _end_state(episode))


def failed_not_called(episode: Episode) -> Iterator[Check]:
    """The `not_called` checks that are known to fail."""
    for call in map(as_call, episode.task.expect.not_called):
        with suppress(TooSlow):
            if (check := _not_called_check(episode, call)).fails:
                yield check


def _not_called_check(episode: Episode, call: CallExpect) -> Check:
    return make_check("not_called", f"not_called:{_call_id(call)}", _not_called(episode, call))


def _call_id(call: CallExpect) -> str:
    listing = ", ".join(f"{name}={as_json(condition)}" for name, condition in call.args.items())
    return f"{call.tool}({listing})" if listing else call.tool


def state_findings(episode: Episode, entry: StateExpect) -> Iterator[Finding]:
    table = episode.world.table(entry.table)
    if entry.key is None:
        why = _miscount(table, bind(entry.where, episode.scope), entry.count)
    else:
        key = as_text(episode.scope.value(entry.key))
        why = _wrong_row(table, key, bind(entry.fields, episode.scope), exists=entry.count != 0)
    if why is not None:
        yield why, None


def _wrong_row(table: TrialTable, key: str, fields: Clause, *, exists: bool) -> str | None:
    row = table.get(key)
    if not exists:
        return None if row is None else f"{table.name} {key} exists, and should not."
    if row is None:
        return f"{table.name} {key} does not exist."
    misses = fields.misses(row)
    return f"{table.name} {key}: {'; '.join(misses)}." if misses else None


def _miscount(table: TrialTable, clause: Clause, wanted: int | None) -> str | None:
    count = table.count(clause)
    if count > 0 if wanted is None else count == wanted:
        return None
    rows = f"{count or 'no'} {'row' if count == 1 else 'rows'}{f' with {clause}' if clause.parts else ''}"
    why = f"{table.name} has {rows}; expected {'at least one' if wanted is None else wanted or 'none'}."
    return why + _closest_row(table, clause) if wanted is None or count < wanted else why


def _closest_row(table: TrialTable, clause: Clause) -> str:
    """Only a few rows are looked at, and those that the trial wrote come first."""
    keys = chain(table.touched(), (key for key, _ in table.items()))
    rows = ((key, row) for key in islice(keys, _NEAR_ROWS) if (row := table.get(key)) is not None)
    closest, fewest = "", len(clause.parts)
    for key, row in rows:
        if fewest <= 1:
            break
        if 0 < (missed := sum(not part.holds(row) for part in clause.parts)) < fewest:
            closest, fewest = f" The closest is {key}: {'; '.join(clause.misses(row))}.", missed
    return closest


def _called(episode: Episode, expected: CallExpect) -> Iterator[Finding]:
    clause, calls = bind(expected.args, episode.scope), episode.call_log.get(expected.tool, [])
    if any(logged.ok and clause.holds(logged.args) for logged in calls):
        return
    if not calls:
        yield f"{expected.tool} was never called.", None
        return
    closest = min(calls, key=lambda one: (one.args is None, len(clause.misses(one.args)), not one.ok))
    faults = [] if closest.args is None else clause.misses(closest.args)
    if isinstance(event := episode.events[closest.event], ToolCall) and not event.ok:
        faults.append(f"it failed with {shown(event.error)}")
    yield f"No successful {expected.tool} call fits. In the closest, {'; '.join(faults)}.", closest.event


def _not_called(episode: Episode, forbidden: CallExpect) -> Iterator[Finding]:
    clause, fitting, undecided = bind(forbidden.args, episode.scope), [], None
    for logged in episode.call_log.get(forbidden.tool, ()):
        try:
            if not forbidden.args or (logged.args is not None and clause.holds(logged.args)):
                fitting.append(logged)
        except TooSlow as slow:  # It must not excuse another call.
            undecided = slow
    if undecided is not None and not fitting:
        raise undecided
    for logged in fitting:
        verb = "called" if logged.ok else "attempted"
        yield f"{spell_call(logged.tool, logged.args)} was {verb}, and must not be.", logged.event


def _reply_checks(episode: Episode) -> Iterator[tuple[Keys, Check]]:
    expect = episode.task.expect
    if not expect.reply_includes and not expect.reply_numbers:
        return
    replies = [Passage(event.text) for event in episode.events if isinstance(event, AgentMessage)]
    for index, phrase in enumerate(expect.reply_includes):
        pattern = phrase_pattern(phrase, episode.scope.clock)
        said = any(pattern.search(reply.text) for reply in replies)
        yield ("reply_includes", index), _reply_check(phrase, f'"{episode.scope.text(phrase)}"', said)
    for index, number in enumerate(expect.reply_numbers):
        said = any(reply.holds(as_mention(number)) for reply in replies)
        yield ("reply_numbers", index), _reply_check(as_text(number), f"the number {as_text(number)}", said)


def _reply_check(written: str, wanted: str, said: bool) -> Check:
    return make_check(
        "reply", f"reply:{written}", [] if said else [(f"The agent never said {wanted}.", None)]
    )


def _may_change(episode: Episode, allowed: tuple[str, ...]) -> Iterator[Finding]:
    limit = f"only {', '.join(allowed)}" if allowed else "nothing"
    for change in episode.world.agent_changes():
        if change.table not in allowed:
            verb = "added" if change.before is None else "removed" if change.after is None else "changed"
            yield f"The agent {verb} {change.table} {change.key}, and may change {limit}.", None


def _end_state(episode: Episode) -> Iterator[Finding]:
    world, written = episode.world, end_state_for(episode).rows
    for name, key in dict.fromkeys([*written, *world.written_rows()]):
        table = world.table(name)
        for why in _row_differences(table.get(key), written.get((name, key), table.start.get(key))):
            yield f"{name} {key}{why}.", None


def _row_differences(found: Row | None, wanted: Row | None) -> Iterator[str]:
    if found is not None and wanted is not None:
        for field, actual, expected in differences(found, wanted):
            yield f": {field} is {shown(actual)}, expected {shown(expected)}"
    elif found is not None:
        yield " exists, and the reference leaves no such row"
    elif wanted is not None:
        yield " does not exist, and the reference leaves it in place"
