"""Puts a sign-off together from a run's files, an audit of its snapshot and the probes beside it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

import msgspec
from msgspec import Struct, structs

from evalctl.contract.commands import Command
from evalctl.contract.errors import Notice, bad_value
from evalctl.contract.paging import DEFAULT_LIMIT
from evalctl.payloads.reading.sign_off import AuditShown, Condition, FailedCase, ProbeShown, SignOff, Tested
from evalctl.reports.html.page import redacted, redacting
from evalctl.reports.wording import run_words
from evalctl.reports.wording.party_names import party
from evalctl.reports.wording.sign_off_phrases import condition, misdeed
from evalctl.runs.directory import RunDir, corrupt
from evalctl.runs.progress import all_trials
from evalctl.runs.record import JUDGE, agent_among
from evalctl.runs.results import Results
from evalctl.suites.definition import Definition
from evalctl.suites.options import RunOptions
from evalctl.suites.results.evidence import Evidence, RuleEvidence, RuleStatus, gap
from evalctl.workflows.reading.report import result_notices
from evalctl.workflows.reading.results import finished_results
from evalctl.workflows.reading.trial_view import read_trial
from evalctl.workflows.running.prepare import open_snapshot
from evalctl.workflows.sign_off import gaps
from evalctl.workflows.sign_off.audit import audit_snapshot
from evalctl.workflows.sign_off.probes import can_be_probed, matching_probes, probe_commands
from evalctl.workflows.sign_off.verdict import verdict_on

_VERSION_LENGTH = 12


class AssembledSignOff(Struct, frozen=True):
    """A sign-off with no list paged, the results that it is of, and the commands that would add to it."""

    data: SignOff
    results: Results
    notices: Sequence[Notice]
    commands: Sequence[Command]


def assemble(run: RunDir, options: RunOptions, *, with_audit: bool) -> AssembledSignOff:
    record = run.record
    if record.probe:
        cause = f'"{run.id}" is a probe, whose cases were chosen to fail.'
        raise bad_value("RUN", cause, "Name a run of the same agent and suite. Its sign-off cites the probe.")
    results, snapshot = finished_results(run), _snapshot(run)
    trials = (read_trial(run, case.id, trial) for case, trial in all_trials(record.cases, record.trials))
    evidence = snapshot.evidence(run, trials)
    words = {rule.id: rule.description for rule in evidence.rules}
    audit, audit_notices = audit_snapshot(snapshot, record, options, wanted=with_audit)
    has_probes = can_be_probed(snapshot)
    probes, unreadable = matching_probes(run, snapshot, words) if has_probes else ([], [])
    rules = _ranked(evidence.rules, probes)
    not_covered = (
        *gaps.run_gaps(record, results, snapshot.cases),
        *gaps.rule_gaps(rules),
        *gaps.audit_gaps(audit, words),
        *evidence.gaps,
        *(gaps.probe_gaps(probes, len(snapshot.cases), words) if has_probes else ()),
        *(
            [gap("probe_unreadable", "A probe's files are damaged, so what it found is unknown.")]
            if unreadable
            else ()
        ),
    )
    failed = list(_failed_cases(results, words))
    data = SignOff(
        run_id=results.run_id,
        report_hash=results.report_hash,
        verdict=verdict_on(results, rules, probes, not_covered),
        tested=_tested(results, snapshot, evidence, record.played_ts or results.created_ts),
        conditions=tuple(
            Condition(gate.name, condition(gate.name, record.gates), gate.verdict) for gate in results.gates
        ),
        failed_cases=tuple(failed[:DEFAULT_LIMIT]),
        failed_case_count=len(failed),
        rules=tuple(rules),
        rule_count=len(rules),
        audit=audit if isinstance(audit, AuditShown) else None,
        no_audit=None if isinstance(audit, AuditShown) else audit,
        probes=tuple(probes),
        no_probe=None if probes else "none_matches" if has_probes else "not_applicable",
        not_covered=not_covered,
    )
    with redacting([run.path.absolute()]):
        data = msgspec.convert(_without_folders(msgspec.to_builtins(data)), SignOff)
    commands = probe_commands(record, options) if data.no_probe == "none_matches" else []
    return AssembledSignOff(data, results, [*result_notices(results), *audit_notices, *unreadable], commands)


def _snapshot(run: RunDir) -> Definition:
    """Upstream evalctl's runs store the hash of the suite's identity in place of that of its content."""
    snapshot, record = open_snapshot(run), run.record
    is_whole = {case.id for case in record.cases} <= {case.id for case in snapshot.cases}
    if not is_whole or record.suite.hash not in (snapshot.hash, snapshot.identity(record.cases).suite_hash):
        raise corrupt(
            run.snapshot, "it has changed since the run began", "Restore it, or run the suite again."
        )
    return snapshot


def _ranked(rules: Sequence[RuleEvidence], probes: Sequence[ProbeShown]) -> list[RuleEvidence]:
    """The worst first. A rule that the run kept and a probe broke must not stand as kept."""
    in_probes = {id for probe in probes for id in probe.rules_broken}
    marked = (
        structs.replace(rule, status="broken_in_probe") if rule.id in in_probes and not rule.broken else rule
        for rule in rules
    )
    return sorted(marked, key=lambda rule: (get_args(RuleStatus).index(rule.status), rule.soft))


def _tested(results: Results, snapshot: Definition, evidence: Evidence, played_ts: str) -> Tested:
    cases, who = results.cases, results.participants
    return Tested(
        suite=results.suite.name,
        suite_version=results.suite.hash.rpartition(":")[2][:_VERSION_LENGTH],
        description=evidence.description.strip(),
        method=evidence.method,
        agent=party(agent_among(who)),
        caller=party(who.get("caller")),
        judge=party(who.get(JUDGE)),
        created_ts=played_ts,
        suite_cases=len(snapshot.cases),
        cases=len(cases),
        cases_passed=results.run.status_counts.passed,
        k=results.scores.k,
        trials=len(cases) * results.scores.k,
        trials_graded=sum(case.graded for case in cases),
        trials_passed=sum(case.passes for case in cases),
    )


def _failed_cases(results: Results, rules: Mapping[str, str]) -> Iterator[FailedCase]:
    """A check's reason quotes the conversation, and a case's own check may spell out a protected value."""
    for case in run_words.worst_first(results.cases):
        if case.passes < case.graded:
            checks = (check for trial in case.trials if trial.outcome == "failed" for check in trial.failed)
            yield FailedCase(
                id=case.id,
                description=case.description,
                critical=case.critical,
                failures=case.graded - case.passes,
                graded=case.graded,
                broke=tuple(dict.fromkeys(misdeed(check, rules) for check in checks)),
            )


def _without_folders(value: Any) -> Any:
    """A suite's author may have written a path into any description."""
    if isinstance(value, dict):
        return {key: _without_folders(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_without_folders, value))
    return redacted(value) if isinstance(value, str) else value
