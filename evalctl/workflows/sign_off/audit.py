"""The audit of a sign-off. It is made anew from the run's snapshot, so it cannot be of another version."""

import sys
from collections import defaultdict
from contextlib import redirect_stdout

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.payloads.reading.sign_off import AuditShown, Miss, NoAudit
from evalctl.reports.wording.sign_off_phrases import WRONG_AGENTS
from evalctl.runs.record import RunRecord
from evalctl.suites.definition import Definition, require_acknowledgment
from evalctl.suites.options import RunOptions, is_acknowledged
from evalctl.suites.results.audit import BLIND_SPOT_KINDS, MUTANT_KINDS, AuditResult, BlindSpot, Survivor
from evalctl.workflows.proving.audit import audit_summary


def audit_snapshot(
    snapshot: Definition, record: RunRecord, options: RunOptions, *, wanted: bool
) -> tuple[AuditShown | NoAudit, list[Notice]]:
    """A suite's code runs in the sandbox that the run had, and even there only with the acknowledgment."""
    if record.traces:
        return "not_applicable", []
    if not wanted:
        return "declined", []
    if snapshot.runs_code and not is_acknowledged(options.acknowledge):
        return "needs_acknowledgment", []
    try:
        if snapshot.runs_code:
            options = snapshot.inherit(options, record, will_run=False)
        notices = require_acknowledgment(snapshot, options)
        with redirect_stdout(sys.stderr):
            return _shown(snapshot.confined(options).audit(record.cases)), notices
    except EvalctlError as error:
        message = f"The sign-off has no audit. {error.message} {error.hint}".strip()
        return "failed", [Notice(Code.AUDIT_FAILED, message)]


def _shown(found: AuditResult) -> AuditShown:
    """A wrong agent's own description may hold a protected value, so only its kind is put into words."""
    cases = defaultdict(set)
    for case in found.cases:
        passing: tuple[BlindSpot | Survivor, ...] = (*case.blind_spots, *case.survivors)
        for each in passing:
            cases[each.kind].add(case.id)
    summary = audit_summary(found.cases)
    return AuditShown(
        mutants=summary.mutants,
        caught=summary.caught,
        blind_spots=summary.blind_spots,
        accepted=summary.accepted + summary.accepted_blind_spots,
        unaudited=summary.unaudited,
        misses=tuple(
            Miss(kind, WRONG_AGENTS[kind], len(cases[kind]))
            for kind in (*BLIND_SPOT_KINDS, *MUTANT_KINDS)
            if kind in cases
        ),
        rules_unproven=tuple(rule.id for rule in found.rules if not rule.tested),
    )
