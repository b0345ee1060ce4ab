"""An audit, in a terminal."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET

from evalctl.contract.words import clip, count
from evalctl.domain.world.values import as_json
from evalctl.payloads.proving import AuditData, AuditSummary
from evalctl.reports.terminal.screen import BAD, DOUBT, GOOD, QUIET, STRONG, Screen, StyledText, mark
from evalctl.scores.rates import percent
from evalctl.suites.results.audit import Survivor

_CHANGES_SHOWN = 3
_IDS_SHOWN = 2
_VALUE_LENGTH = 120


def show_audit(screen: Screen, data: AuditData) -> None:
    for survivor in data.survivors:
        _show_survivor(screen, survivor)
    for fix in data.shared_fixes:
        screen.line((f"One rule catches {count(len(fix.catches), 'survivor')}: ", STRONG), _some(fix.catches))
        _show_suggestion(screen, fix.suggestion)
    _show_blind_spots(screen, data)
    if data.applied:
        screen.line(("Written, and pending review", STRONG))
        screen.table((fix.ref, fix.file, (f"catches {len(fix.catches):,}", QUIET)) for fix in data.applied)
        screen.line()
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
        (percent(totals.catch_rate), GOOD if totals.catch_rate == 1 and not totals.blind_spots else BAD),
        _blind_spot_tally(totals),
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
    _show_suggestion(screen, survivor.suggestion or "")


def _show_blind_spots(screen: Screen, data: AuditData) -> None:
    for spot in data.blind_spots:
        screen.line(mark(False), " ", (spot.id, STRONG), ("  blind spot", DOUBT))
        screen.line(spot.description, indent=2)
        if spot.similar:
            screen.line((f"The same fix catches {_some(spot.similar)}", QUIET), indent=2)
        _show_suggestion(screen, spot.suggestion)
    if unlisted := data.summary.blind_spots - sum(1 + len(spot.similar) for spot in data.blind_spots):
        screen.line((f"And {count(unlisted, 'more blind spot')}. Raise --limit to see them.", DOUBT))
        screen.line()


def _blind_spot_tally(totals: AuditSummary) -> StyledText:
    """It follows the catch rate in one sentence, so that the rate is never read alone."""
    accepted = f" ({totals.accepted_blind_spots:,} accepted)" if totals.accepted_blind_spots else ""
    return f", with {count(totals.blind_spots, 'blind spot')}{accepted}", BAD if totals.blind_spots else ""


def _some(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _IDS_SHOWN:,} more" if len(ids) > _IDS_SHOWN else ""
    return ", ".join(ids[:_IDS_SHOWN]) + more


def _show_suggestion(screen: Screen, suggestion: str) -> None:
    for line in suggestion.splitlines():
        screen.unwrapped(f"  {line}")
    screen.line()


def _value(value: Any) -> str:
    return "absent" if value is UNSET else clip(as_json(value), _VALUE_LENGTH)
