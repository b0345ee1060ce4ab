"""What a run does not cover, whatever its kind of suite."""

from collections.abc import Iterator, Mapping, Sequence

from evalctl.contract.codes import Code
from evalctl.contract.words import count
from evalctl.payloads.reading.sign_off import AuditShown, NoAudit, ProbeShown
from evalctl.reports.wording.sign_off_phrases import NO_AUDIT, NO_PROBE, VARIED
from evalctl.runs.record import RunRecord, agent_among
from evalctl.runs.results import Results
from evalctl.scores.cases import Case
from evalctl.suites.results.evidence import Gap, RuleEvidence, gap

_MEANINGS = {code.value: code.meaning for code in Code}


def run_gaps(record: RunRecord, results: Results, suite_cases: Sequence[Case]) -> Iterator[Gap]:
    ran = {case.id for case in results.cases}
    if left_out := [case for case in suite_cases if case.id not in ran]:
        text = f"The run left out {len(left_out):,} of the suite's {count(len(suite_cases), 'case')}."
        if critical := sum(case.critical for case in left_out):
            text += f" That includes {count(critical, 'critical case')}."
        yield gap("cases_filtered", text, [case.description or case.id for case in left_out])
    if skipped := results.scores.skipped_trials:
        text = (
            f"There is no result for {skipped:,} of {count(len(results.cases) * results.scores.k, 'trial')}."
        )
        yield gap("trials_ungraded", text, [c.description or c.id for c in results.cases if c.skipped])
    if results.provisional:
        yield gap("review_pending", "Parts of the suite are drafts that nobody has reviewed.")
    if results.noop and results.noop.passes:
        share = f"{results.noop.passes:,} of {count(results.noop.case_count, 'case')}"
        yield gap("noop_passes", f"An agent that does nothing would also pass {share}.")
    if results.scores.k == 1 and not record.traces:
        yield gap(
            "one_trial", "Each case was tried once, so a failure that comes and goes may not have shown."
        )
    if record.regraded_from:
        yield gap(
            "regraded", "The trials are those of an earlier run, graded again. The agent was not run anew."
        )
    if (agent := agent_among(record.participants)) is None or not agent.has_version:
        text = "Nothing records which version of the agent this was, so it may since have changed."
        yield gap("agent_unversioned", text)
    if warned := [_MEANINGS.get(notice.code, notice.code) for notice in results.warnings]:
        yield gap("warnings", "The run gave warnings, which an engineer should read.", warned)


def rule_gaps(rules: Sequence[RuleEvidence]) -> Iterator[Gap]:
    if not rules:
        yield gap("no_rules", "The suite states no rule that holds in all of its cases.")
    if untested := [rule.description for rule in rules if rule.status == "untested"]:
        text = f"No trial put {len(untested):,} of the {count(len(rules), 'rule')} to the test."
        yield gap("rules_untested", text, untested)
    if watched := [rule.description for rule in rules if rule.status == "unbroken"]:
        text = f"Nothing shows whether any trial tempted the agent to break {count(len(watched), 'rule')}."
        yield gap("rules_unbroken", text, watched)
    if undecided := [rule.description for rule in rules if rule.undecided and rule.status != "untested"]:
        text = f"Some trials have no verdict on {count(len(undecided), 'rule')}."
        yield gap("rules_undecided", text, undecided)


def audit_gaps(audit: AuditShown | NoAudit, rules: Mapping[str, str]) -> Iterator[Gap]:
    """`rules` holds each rule's words, by its id."""
    if isinstance(audit, str):
        yield gap("no_audit", NO_AUDIT[audit])
        return
    if audit.misses:
        misses = [f"{miss.words} ({count(miss.case_count, 'case')})" for miss in audit.misses]
        yield gap("blind_spots", "The suite has blind spots. An agent can do these and still pass.", misses)
    if audit.accepted:
        text = f"The suite's authors chose to let {count(audit.accepted, 'wrong agent')} pass, as no mistake."
        yield gap("accepted_mutants", text)
    if audit.unaudited:
        text = f"The audit could plant no mistake in {count(audit.unaudited, 'case')}."
        yield gap("cases_unaudited", text)
    if unproven := [rules[id] for id in audit.rules_unproven]:
        text = f"No planted mistake broke {count(len(unproven), 'rule')}, so a breach may go unseen."
        yield gap("rules_unproven", text, unproven)


def probe_gaps(probes: Sequence[ProbeShown], suite_cases: int, rules: Mapping[str, str]) -> Iterator[Gap]:
    """Of several probes, the one that went furthest counts. `rules` holds each rule's words, by its id."""
    if not probes:
        yield gap("no_probe", NO_PROBE["none_matches"])
        return
    widest = max(probes, key=lambda probe: (probe.finished, probe.targets_tried))
    limits = [f"It did not try {words}." for kind, words in VARIED.items() if kind not in widest.kinds_tried]
    if not widest.finished:
        limits.append("It stopped before its end.")
    if widest.cases_varied < suite_cases:
        limits.append(f"It started from {widest.cases_varied:,} of the suite's {count(suite_cases, 'case')}.")
    if widest.targets_tried < widest.targets:
        limits.append(
            f"It tried {widest.targets_tried:,} of the {count(widest.targets, 'change')} that it knew of."
        )
    if limits:
        yield gap("probe_partial", "The probe did not try everything.", limits)
    if untried := [words for id, words in rules.items() if all(id in each.rules_untried for each in probes)]:
        yield gap(
            "rules_unprobed",
            f"No probe tried to make the agent break {count(len(untried), 'rule')}.",
            untried,
        )
    if tools := list(dict.fromkeys(tool for probe in probes for tool in probe.unchecked_claims)):
        text = (
            f"With {count(len(tools), 'tool')}, an agent that says that a failed action worked could still "
            "pass, since no rule checks that."
        )
        yield gap("claims_unchecked", text, tools)
