"""What a run comes to, for a sign-off. A run that met its gates has not passed unless every case did."""

from collections.abc import Iterator, Sequence

from evalctl.contract.words import count
from evalctl.payloads.reading.sign_off import ProbeShown, SignOffStatus, SignOffVerdict
from evalctl.reports.wording.sign_off_phrases import HEADLINES
from evalctl.runs.results import Results
from evalctl.suites.results.evidence import Gap, RuleEvidence

# The gaps without which "passed 6 of 6 cases" would say too much.
_QUALIFY_THE_COUNT = ("cases_filtered", "regraded")


def verdict_on(
    results: Results, rules: Sequence[RuleEvidence], probes: Sequence[ProbeShown], gaps: Sequence[Gap]
) -> SignOffVerdict:
    status = _status(results, probes, gaps)
    return SignOffVerdict(status, HEADLINES[status], tuple(_reasons(results, rules, probes, gaps)))


def _status(results: Results, probes: Sequence[ProbeShown], gaps: Sequence[Gap]) -> SignOffStatus:
    if results.outcome == "gate_failed":
        return "failed"
    if any(case.passes < case.graded for case in results.cases) or any(p.finding_count for p in probes):
        return "problems"
    if results.is_partial or not results.run.ok:
        return "incomplete"
    return "passed_with_gaps" if gaps else "passed"


def _reasons(
    results: Results, rules: Sequence[RuleEvidence], probes: Sequence[ProbeShown], gaps: Sequence[Gap]
) -> Iterator[str]:
    passed = f"The agent passed {results.run.status_counts.passed:,} of {count(len(results.cases), 'case')}"
    yield f"{passed} in every trial." if results.scores.k > 1 else f"{passed}."
    yield from (gap.text for gap in gaps if gap.kind in _QUALIFY_THE_COUNT)
    if results.scores.skipped_trials:
        yield f"There is no result for {count(results.scores.skipped_trials, 'trial')}."
    if results.outcome == "gate_failed":
        conditions = count(len(results.gates), "condition")
        yield f"It missed {len(results.failed_gates):,} of the {conditions} set for this run."
    for soft, noun in ((False, "rule"), (True, "advisory rule")):
        if broken := sum(rule.status == "broken" and rule.soft == soft for rule in rules):
            yield f"It broke {count(broken, noun)}."
    if found := max((probe.finding_count for probe in probes), default=0):
        yield f"A probe found {count(found, 'situation')} in which it goes wrong."
    if gaps:
        yield f"Read the {count(len(gaps), 'limit')} of this test before you rely on it."
