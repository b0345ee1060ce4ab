"""The sentences about a probe that the terminal and the page share."""

from evalctl.contract.words import count
from evalctl.payloads.running.probing import ProbeData
from evalctl.suites.results.probe import KindTried, ProbeFinding, ProbeResult, ProbeSummary

NO_PROOF = "Finding nothing is no proof that nothing is wrong."


def headline(probe: ProbeResult | ProbeData) -> str:
    summary = probe.summary
    found = count(summary.findings, "finding") if summary.findings else "Nothing found"
    return f"{found} in {count(summary.trials, 'trial')}{', so far' if probe.stopped else ''}"


def starting_line(summary: ProbeSummary) -> str:
    return f"The agent passed {summary.cases_passed:,} of {count(summary.cases_played, 'task')} as written."


def spending_line(summary: ProbeSummary) -> str:
    return (
        f"{count(summary.search_trials, 'trial')} varied them ({summary.combined:,} in several ways), "
        f"and {summary.confirming_trials:,} shrank and confirmed failures."
    )


def excused_line(summary: ProbeSummary) -> str:
    return (
        f"{count(summary.excused, 'failure')} could not fairly be blamed on the agent."
        if summary.excused
        else ""
    )


def recurrence(finding: ProbeFinding) -> str:
    parts = [f"failed {finding.failures} of {count(finding.trials, 'trial')}"]
    parts += [f"{finding.merged:,} more with this cause"] if finding.merged else []
    needless = count(len(finding.dropped_lines), "caller line")
    parts += [f"{needless} not needed"] if finding.dropped_lines else []
    parts += [] if finding.is_shrunk else ["not fully shrunk"]
    return ", ".join(parts)


def situation(finding: ProbeFinding) -> list[str]:
    return [each.description for each in finding.variations] or ["It needs no variation: the pass was luck."]


def reach(kind: KindTried) -> str:
    if not (kind.targets or kind.trials):
        return "no target, so nothing was tried"
    return f"{kind.targets_tried:,} of {count(kind.targets, 'target')}"
