"""An audit, in a terminal."""

from typing import Any

from msgspec import UNSET

from evalctl.contract.words import clip, count
from evalctl.domain.world.values import as_json
from evalctl.payloads.proving import AuditData
from evalctl.reports.terminal.screen import BAD, DOUBT, GOOD, QUIET, STRONG, Screen, mark
from evalctl.scores.rates import percent
from evalctl.suites.audit_result import Survivor

_CHANGES_SHOWN = 3
_VALUE_LENGTH = 120


def show_audit(screen: Screen, data: AuditData) -> None:
    for survivor in data.survivors:
        _show_survivor(screen, survivor)
    if data.unaudited:
        screen.line(("Not audited", STRONG))
        screen.table((mark(None), each.case, (each.reason, QUIET)) for each in data.unaudited)
        screen.line()
    totals = data.summary
    screen.line(
        (data.suite, STRONG),
        f": {totals.caught:,} of {count(totals.mutants, 'mutant')} caught ",
        f"in {count(totals.case_count - totals.unaudited, 'case')}, ",
        f"{totals.survived:,} survived, {totals.accepted:,} accepted. Catch rate ",
        (percent(totals.catch_rate), GOOD if totals.catch_rate == 1 else BAD),
    )
    if data.rules:
        untested = [rule.id for rule in data.rules if not rule.tested]
        tally = (
            f"{len(data.rules) - len(untested)} of {count(len(data.rules), 'rule')} broken by some mutant."
        )
        screen.line(tally, (f" Untested: {', '.join(untested)}" if untested else "", DOUBT))
    screen.table((mark(gate.ok), gate.name, gate.detail) for gate in data.gates)


def _show_survivor(screen: Screen, survivor: Survivor) -> None:
    screen.line(mark(False), " ", (survivor.id, STRONG))
    screen.line(survivor.description, indent=2)
    for change in survivor.changes[:_CHANGES_SHOWN]:
        sides = f"{_value(change.mutant)}, and should be {_value(change.reference)}"
        screen.line((f"{change.place} is {sides}", QUIET), indent=2)
    if survivor.similar:
        screen.line((f"The same fix catches {', '.join(survivor.similar)}", QUIET), indent=2)
    if survivor.suggestion is None:
        screen.line(
            ("No addition to `expect` catches it. Add a test that does, or accept it.", DOUBT), indent=2
        )
    for line in (survivor.suggestion or "").splitlines():
        screen.unwrapped(f"  {line}")
    screen.line()


def _value(value: Any) -> str:
    return "absent" if value is UNSET else clip(as_json(value), _VALUE_LENGTH)
