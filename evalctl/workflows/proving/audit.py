"""`audit`: counts what either kind of suite found, orders the wrong agents that pass and judges the gates."""

import sys
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import redirect_stdout
from fractions import Fraction
from typing import TypeVar

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice, bad_value
from evalctl.contract.paging import DEFAULT_LIMIT, Paging
from evalctl.contract.words import count
from evalctl.domain.load import DOMAIN_FILES
from evalctl.payloads.proving import AuditData, AuditSummary, Unaudited
from evalctl.scores.cases import Case
from evalctl.scores.gates import Gate
from evalctl.scores.rates import percent
from evalctl.suites.definition import Definition, require_acknowledgment, suite_notices
from evalctl.suites.options import RunOptions
from evalctl.suites.results.audit import (
    BLIND_SPOT_KINDS,
    CASE_BLIND_SPOTS,
    MUTANT_KINDS,
    AppliedFix,
    AuditResult,
    BlindSpot,
    CaseAudit,
    Survivor,
)
from evalctl.workflows.kinds import kind_named, require_fit
from evalctl.workflows.opening import locate, marker_of, open_suite, require_editable
from evalctl.workflows.proving.kept import once_for_all_pages
from evalctl.workflows.selection import select_cases

_Found = TypeVar("_Found", Survivor, BlindSpot)

_MAX_WARNINGS = 50


def audit_suite(
    reference: str, options: RunOptions, paging: Paging, *, strict: bool = False, apply: bool = False
) -> tuple[AuditData, list[Notice]]:
    """With every survivor and blind spot, for the caller to page."""
    definition = open_suite(locate(reference)).confined(options)
    require_fit(options, kind_named(definition.kind))
    cases = select_cases(definition, options.tasks, options.tags)
    code_notices = require_acknowledgment(definition, options)
    with redirect_stdout(sys.stderr):
        found, applied = (
            _apply(reference, cases) if apply else (_audit(definition, cases, options.jobs, paging), [])
        )
    notices = suite_notices(open_suite(definition.directory) if applied else definition) + code_notices
    summary = audit_summary(found.cases)
    survivors = (survivor for case in found.cases for survivor in case.survivors)
    unaudited = [Unaudited(case.id, case.unaudited) for case in found.cases if case.unaudited]
    data = AuditData(
        suite=definition.name,
        summary=summary,
        rules=found.rules,
        survivors=_listed(survivors, {case.id for case in cases if case.critical}),
        shared_fixes=found.shared_fixes,
        blind_spots=_grouped(spot for case in found.cases for spot in case.blind_spots),
        applied=tuple(applied),
        unaudited=tuple(unaudited[:DEFAULT_LIMIT]),
        gates=(
            *([] if options.fail_under is None else [_rate_gate(summary, options.fail_under)]),
            *([_strict_gate(summary, found.cases)] if strict else []),
        ),
    )
    notices += [Notice(Code.SUITE_SUSPECT, str(each), each) for each in found.warnings[:_MAX_WARNINGS]]
    if (more := len(found.warnings) - _MAX_WARNINGS) > 0:
        notices.append(Notice(Code.SUITE_SUSPECT, f"And {count(more, 'more warning')}."))
    if unaudited:
        message = f"The catch rate says nothing of {count(len(unaudited), 'case')} that could not be audited."
        notices.append(Notice(Code.CASES_UNAUDITED, message))
    return data, notices


def _audit(definition: Definition, cases: Sequence[Case], jobs: int | None, paging: Paging) -> AuditResult:
    return once_for_all_pages(AuditResult, definition, cases, paging, lambda: definition.audit(cases, jobs))


def _apply(reference: str, cases: Sequence[Case]) -> tuple[AuditResult, list[AppliedFix]]:
    from evalctl.drafting.audit_fixes import apply_suggestions

    directory = locate(reference)
    if marker_of(directory) not in DOMAIN_FILES:
        cause = f"{reference} is a workspace suite, in which nothing can await review."
        raise bad_value("--apply", cause, "Leave it out, and paste the suggestions into the cases.")
    require_editable(reference, "--apply", "audit")
    return apply_suggestions(directory, {case.id for case in cases})


def audit_summary(cases: Sequence[CaseAudit]) -> AuditSummary:
    caught, survived = sum(case.caught for case in cases), sum(len(case.survivors) for case in cases)
    return AuditSummary(
        case_count=len(cases),
        mutants=caught + survived,
        caught=caught,
        survived=survived,
        accepted=sum(case.accepted for case in cases),
        catch_rate=caught / (caught + survived) if caught + survived else None,
        unaudited=sum(case.unaudited is not None for case in cases),
        blind_spots=sum(len(case.blind_spots) for case in cases),
        accepted_blind_spots=sum(case.accepted_blind_spots for case in cases),
    )


def _listed(survivors: Iterable[Survivor], critical: set[str]) -> tuple[Survivor, ...]:
    """The most serious first. Those of a case that one suggestion closes are listed as one."""
    ranked = sorted(
        survivors, key=lambda one: (one.case not in critical, MUTANT_KINDS.index(one.kind), one.id)
    )
    return _first_of_each(ranked, lambda one: (one.case, one.suggestion or one.id))


def _grouped(spots: Iterable[BlindSpot]) -> tuple[BlindSpot, ...]:
    """The most serious first. Those that one invariant closes are listed as one."""
    ranked = sorted(spots, key=lambda spot: (BLIND_SPOT_KINDS.index(spot.kind), spot.id))
    return _first_of_each(ranked, lambda spot: spot.id if spot.kind in CASE_BLIND_SPOTS else spot.suggestion)


def _first_of_each(ranked: Iterable[_Found], group_of: Callable[[_Found], Hashable]) -> tuple[_Found, ...]:
    """The first of each group, which names the rest as `similar`."""
    groups: dict[Hashable, list[_Found]] = {}
    for one in ranked:
        groups.setdefault(group_of(one), []).append(one)
    return tuple(
        structs.replace(first, similar=tuple(other.id for other in rest)) for first, *rest in groups.values()
    )


def _strict_gate(summary: AuditSummary, cases: Sequence[CaseAudit]) -> Gate:
    unproven = sum(not case.has_reference for case in cases)
    faults = [
        *([count(summary.blind_spots, "blind spot")] if summary.blind_spots else []),
        *([count(summary.survived, "survivor")] if summary.survived else []),
        *([f"{count(unproven, 'case')} without a reference or solution that passes"] if unproven else []),
        *([] if cases else ["no cases"]),
    ]
    return Gate("strict", not faults, ", ".join(faults) or "no blind spot and no survivor")


def _rate_gate(summary: AuditSummary, least: float) -> Gate:
    if not summary.mutants:
        return Gate("fail_under", False, "the catch rate is unknown, because there are no mutants")
    rate = Fraction(summary.caught, summary.mutants)
    ok = rate * 100 >= Fraction(str(least))
    tally = f"{summary.caught:,} of {count(summary.mutants, 'mutant')} caught ({percent(rate)})"
    scope = f", with {count(summary.unaudited, 'case')} unaudited" if summary.unaudited else ""
    scope += f", not counting {count(summary.blind_spots, 'blind spot')}" if summary.blind_spots else ""
    return Gate("fail_under", ok, f"{tally}, {'at or above' if ok else 'below'} {least:g}%{scope}")
