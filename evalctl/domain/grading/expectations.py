"""A task's `expect`, entry by entry."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

from evalctl.domain.episode import Episode
from evalctl.domain.events import ToolCall, spell_call
from evalctl.domain.expressions.evaluator import why_not
from evalctl.domain.grading.end_state import end_state_findings
from evalctl.domain.grading.findings import CallFinding, DomainFinding, Expectation, WrongRows
from evalctl.domain.grading.repeat_assertion import repeat_words
from evalctl.domain.python_checks.findings import python_findings
from evalctl.domain.spec.tasks import CallExpect, CountRange, Expect, StateExpect, as_call
from evalctl.domain.speech_rules.replies import reply_expectations
from evalctl.domain.world.tables import TrialTable
from evalctl.domain.world.values import as_json, as_text, shown
from evalctl.domain.world.where import Clause, bind, bind_ban
from evalctl.files.regexes import TooSlow

_NEAR_ROWS = 50

# Says whether the entries with some scorer are to be checked.
ScorerFilter = Callable[[str], bool]


def expectations(episode: Episode, only: ScorerFilter = lambda _: True) -> Iterator[Expectation]:
    """`only` applies inside the alternatives too."""
    return _expectations(episode, episode.task.expect, only)


def meets(episode: Episode, expect: Expect) -> bool:
    """Whether all of one alternative holds, its checks of replies aside."""
    entries = _expectations(episode, expect, lambda scorer: scorer != "reply")
    try:
        return not _failures(entries)
    except TooSlow:
        return False


def _expectations(episode: Episode, expect: Expect, only: ScorerFilter) -> Iterator[Expectation]:
    yield from (entry for entry in _entries(episode, expect) if only(entry.scorer))
    if expect.any_of:
        yield Expectation(("any_of",), "any_of", "any_of", _any_of(episode, expect.any_of, only))


def _any_of(
    episode: Episode, alternatives: tuple[Expect, ...], only: ScorerFilter
) -> Iterator[DomainFinding]:
    """One finding for each alternative, with the closest first."""

    def applies(scorer: str) -> bool:
        return only(scorer) and not (scorer == "reply" and episode.calls_only)

    misses, undecided = [], None
    for number, alternative in enumerate(alternatives, 1):
        try:
            if not (failures := _failures(_expectations(episode, alternative, applies))):
                return
            misses.append((len(failures), number, failures[0]))
        except TooSlow as slow:  # Another alternative may hold.
            undecided = slow
    if undecided is not None:
        raise undecided
    opening = "No alternative holds. "
    for failed, number, found in sorted(misses, key=lambda miss: miss[:2]):
        several = f" {failed} checks, such as" if failed > 1 else ""
        yield DomainFinding(f"{opening}Alternative {number} fails{several}: {found.why}", found.event)
        opening = ""


def _failures(entries: Iterator[Expectation]) -> list[DomainFinding]:
    """The first finding of each entry that fails. Raises TooSlow only if that leaves the outcome open."""
    failures: list[DomainFinding] = []
    undecided = None
    for entry in entries:
        try:
            failures += islice(entry.findings, 1)
        except TooSlow as slow:
            undecided = slow
    if undecided is not None and not failures:
        raise undecided
    return failures


def _entries(episode: Episode, expect: Expect) -> Iterator[Expectation]:
    for index, entry in enumerate(expect.state):
        yield Expectation(("state", index), "state", state_id(entry, index), state_findings(episode, entry))
    for scorer, entries, find in (
        ("called", expect.called, _called),
        ("not_called", expect.not_called, _not_called),
    ):
        for index, call in enumerate(map(as_call, entries)):
            yield Expectation((scorer, index), scorer, f"{scorer}:{call_id(call)}", find(episode, call))
    yield from reply_expectations(episode, expect)
    if expect.may_change is not None:
        yield Expectation(
            ("may_change",), "may_change", "may_change", _may_change(episode, expect.may_change)
        )
    if expect.end_state is not None:
        yield Expectation(("end_state",), "end_state", "end_state", end_state_findings(episode))
    for index, source in enumerate(expect.assertions):
        if episode.is_held_to(source):
            yield Expectation(("assert", index), "assert", f"assert#{index + 1}", _assertion(episode, source))
    for keys, location in expect.python_checks:
        yield Expectation(keys, "python", f"python:{location}", python_findings(episode, location))


def _assertion(episode: Episode, source: str) -> Iterator[DomainFinding]:
    if (why := why_not(source, episode.expression_names())) is not None:
        repeat = repeat_words(source)
        yield DomainFinding(f"The agent made {repeat}." if repeat else why)


def state_id(entry: StateExpect, index: int) -> str:
    key = "" if entry.key is None else f"[{as_text(entry.key)}]"
    return f"state:{entry.table}{key}#{index + 1}"


def call_id(call: CallExpect) -> str:
    listing = ", ".join(f"{name}={as_json(condition)}" for name, condition in call.args.items())
    return f"{call.tool}({listing})" if listing else call.tool


def state_findings(episode: Episode, entry: StateExpect) -> Iterator[DomainFinding]:
    table = episode.world.table(entry.table)
    if entry.key is None:
        clause = (bind if entry.counts.min else bind_ban)(entry.where, episode.scope)
        why = _miscount(table, clause, entry.counts)
    else:
        key = as_text(episode.scope.value(entry.key))
        why = _wrong_row(table, key, bind(entry.fields, episode.scope), exists=entry.count != 0)
    if why is not None:
        yield WrongRows(why, table=entry.table)


def _wrong_row(table: TrialTable, key: str, fields: Clause, *, exists: bool) -> str | None:
    row = table.get(key)
    if not exists:
        return None if row is None else f"{table.name} {key} exists, and should not."
    if row is None:
        return f"{table.name} {key} does not exist."
    misses = fields.misses(row)
    return f"{table.name} {key}: {'; '.join(misses)}." if misses else None


def _miscount(table: TrialTable, clause: Clause, wanted: CountRange) -> str | None:
    count = table.count(clause)
    if count in wanted:
        return None
    rows = f"{count or 'no'} {'row' if count == 1 else 'rows'}{f' with {clause}' if clause.parts else ''}"
    why = f"{table.name} has {rows}; expected {wanted}."
    return why + _closest_row(table, clause) if count < wanted.min else why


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


def _called(episode: Episode, expected: CallExpect) -> Iterator[DomainFinding]:
    clause, calls = bind(expected.args, episode.scope), episode.call_log.get(expected.tool, [])
    if any(logged.ok and clause.holds(logged.args) for logged in calls):
        return
    if not calls:
        yield CallFinding(f"{expected.tool} was never called.", tool=expected.tool)
        return
    closest = min(calls, key=lambda one: (one.args is None, len(clause.misses(one.args)), not one.ok))
    faults = [] if closest.args is None else clause.misses(closest.args)
    if isinstance(event := episode.events[closest.event], ToolCall) and not event.ok:
        faults.append(f"it failed with {shown(event.error)}")
    why = f"No successful {expected.tool} call fits. In the closest, {'; '.join(faults)}."
    yield CallFinding(why, closest.event, tool=expected.tool)


def _not_called(episode: Episode, forbidden: CallExpect) -> Iterator[DomainFinding]:
    clause, fitting, undecided = bind_ban(forbidden.args, episode.scope), [], None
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
        why = f"{spell_call(logged.tool, logged.args)} was {verb}, and must not be."
        yield CallFinding(why, logged.event, tool=logged.tool)


def _may_change(episode: Episode, allowed: tuple[str, ...]) -> Iterator[DomainFinding]:
    limit = f"only {', '.join(allowed)}" if allowed else "nothing"
    for change in episode.world.agent_changes():
        if change.table not in allowed and not episode.writes.only_allowed_changed(
            (change.table, change.key)
        ):
            verb = "added" if change.before is None else "removed" if change.after is None else "changed"
            yield DomainFinding(f"The agent {verb} {change.table} {change.key}, and may change {limit}.")
