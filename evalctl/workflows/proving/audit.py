"""`audit`: counts what either kind of suite found, orders the survivors and judges the gate."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from fractions import Fraction

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.contract.paging import DEFAULT_LIMIT
from evalctl.contract.words import count
from evalctl.payloads.proving import AuditData, AuditSummary, Unaudited
from evalctl.scores.gates import Gate
from evalctl.scores.rates import percent
from evalctl.suites.audit_result import MUTANT_KINDS, CaseAudit, Survivor
from evalctl.suites.definition import require_acknowledgment, suite_notices
from evalctl.suites.options import RunOptions
from evalctl.workflows.opening import locate, open_suite
from evalctl.workflows.selection import select_cases

_MAX_WARNINGS = 50


def audit_suite(reference: str, options: RunOptions) -> tuple[AuditData, list[Notice]]:
    """With every survivor, for the caller to page."""
    definition = open_suite(locate(reference))
    cases = select_cases(definition, options.tasks, options.tags)
    notices = suite_notices(definition) + require_acknowledgment(definition, options.acknowledge)
    with redirect_stdout(sys.stderr):
        found = definition.audit(cases)
    summary = _summary(found.cases)
    survivors = (survivor for case in found.cases for survivor in case.survivors)
    unaudited = [Unaudited(case.id, case.unaudited) for case in found.cases if case.unaudited]
    data = AuditData(
        suite=definition.name,
        summary=summary,
        rules=found.rules,
        survivors=_listed(survivors, {case.id for case in cases if case.critical}),
        unaudited=tuple(unaudited[:DEFAULT_LIMIT]),
        gates=() if options.fail_under is None else (_gate(summary, options.fail_under),),
    )
    notices += [Notice(Code.SUITE_SUSPECT, str(each), each) for each in found.warnings[:_MAX_WARNINGS]]
    if (more := len(found.warnings) - _MAX_WARNINGS) > 0:
        notices.append(Notice(Code.SUITE_SUSPECT, f"And {count(more, 'more warning')}."))
    if unaudited:
        message = f"The catch rate says nothing of {count(len(unaudited), 'case')} that could not be audited."
        notices.append(Notice(Code.CASES_UNAUDITED, message))
    return data, notices


def _summary(cases: Sequence[CaseAudit]) -> AuditSummary:
    caught, survived = sum(case.caught for case in cases), sum(len(case.survivors) for case in cases)
    return AuditSummary(
        case_count=len(cases),
        mutants=caught + survived,
        caught=caught,
        survived=survived,
        accepted=sum(case.accepted for case in cases),
        catch_rate=caught / (caught + survived) if caught + survived else None,
        unaudited=sum(case.unaudited is not None for case in cases),
    )


def _listed(survivors: Iterable[Survivor], critical: set[str]) -> tuple[Survivor, ...]:
    """The most serious first. Those of a case that one suggestion closes are listed as one."""
    groups: dict[tuple[str, str], list[Survivor]] = {}
    for one in sorted(
        survivors, key=lambda one: (one.case not in critical, MUTANT_KINDS.index(one.kind), one.id)
    ):
        groups.setdefault((one.case, one.suggestion or one.id), []).append(one)
    return tuple(
        structs.replace(first, similar=tuple(other.id for other in rest)) for first, *rest in groups.values()
    )


def _gate(summary: AuditSummary, least: float) -> Gate:
    if not summary.mutants:
        return Gate("fail_under", False, "the catch rate is unknown, because there are no mutants")
    rate = Fraction(summary.caught, summary.mutants)
    ok = rate * 100 >= Fraction(str(least))
    tally = f"{summary.caught:,} of {count(summary.mutants, 'mutant')} caught ({percent(rate)})"
    scope = f", with {count(summary.unaudited, 'case')} unaudited" if summary.unaudited else ""
    return Gate("fail_under", ok, f"{tally}, {'at or above' if ok else 'below'} {least:g}%{scope}")
