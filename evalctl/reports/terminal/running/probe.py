"""A probe, in a terminal."""

from collections.abc import Sequence

from evalctl.contract.words import clip, count
from evalctl.payloads.running.probing import ProbeData, ProbePlan
from evalctl.reports.terminal.screen import BAD, DOUBT, GOOD, QUIET, STRONG, Screen, mark
from evalctl.reports.wording import probe_words
from evalctl.reports.wording.plan_words import plan_line
from evalctl.scores.usage import dollars
from evalctl.suites.results.probe import ProbeCoverage, ProbeFinding

_TEXT_LENGTH = 300
_NAMED = 5


def show_probe(screen: Screen, data: ProbeData, *, with_coverage: bool = True) -> None:
    participants = [f"{role} {who.spec}" for role, who in data.participants.items()]
    screen.line((data.suite, STRONG), (" · ".join(["", *participants, f"seed {data.summary.seed}"]), QUIET))
    _show_findings(screen, data)
    if with_coverage:
        _show_coverage(screen, data.coverage)
    if data.added:
        screen.heading("Added, and pending review")
        screen.table((each.id, (each.file, QUIET)) for each in data.added)
    screen.line()
    notes = [
        "" if data.findings else probe_words.NO_PROOF,
        probe_words.excused_line(data.summary),
        "" if data.cost_usd == 0 else f"Cost: {dollars(data.cost_usd)}",
        f"Run id: {data.run_id}",
        f"Report: {data.report_html}" if data.report_html else "",
    ]
    for note in filter(None, notes):
        screen.line((note, QUIET))


def _show_findings(screen: Screen, data: ProbeData) -> None:
    ok = {"found": False, "nothing_found": True}.get(data.outcome)
    style = DOUBT if ok is None else GOOD if ok else BAD
    screen.line()
    screen.line((f"{mark(ok)[0]} {probe_words.headline(data)}", f"{STRONG} {style}"))
    screen.line(
        probe_words.starting_line(data.summary), " ", probe_words.spending_line(data.summary), indent=2
    )
    for finding in data.findings:
        _show_finding(screen, finding)


def _show_finding(screen: Screen, finding: ProbeFinding) -> None:
    screen.line()
    screen.line((finding.title, f"{STRONG} {BAD}"), (f"  {probe_words.recurrence(finding)}", QUIET))
    first, *others = (clip(line, _TEXT_LENGTH) for line in probe_words.situation(finding))
    screen.table(
        [
            (("when", QUIET), first),
            *(("", line) for line in others),
            (("then", QUIET), clip(finding.why, _TEXT_LENGTH)),
            (("id", QUIET), finding.id),
        ]
    )


def _show_coverage(screen: Screen, coverage: ProbeCoverage) -> None:
    screen.heading("Tried")
    rows = [
        (each.kind, count(each.trials, "trial"), (probe_words.reach(each), QUIET)) for each in coverage.kinds
    ]
    screen.table(rows, right=[1])
    untested = [rule.id for rule in coverage.rules if not rule.trials]
    lines = [
        *([f"Rules that no variation aimed at: {_some(untested)}."] if untested else []),
        *([f"Beyond the budget: {_some(coverage.untried)}."] if coverage.untried else []),
        *coverage.out_of_reach,
    ]
    if lines:
        screen.heading("Not tried")
    for line in lines:
        screen.line(line, indent=2)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (", and more" if len(names) > _NAMED else "")


def show_probe_plan(screen: Screen, data: ProbePlan) -> None:
    screen.line((data.suite, STRONG), f": up to {count(data.trials, 'trial')}, with seed {data.seed}")
    screen.table(
        [
            *((role, who.spec) for role, who in data.participants.items()),
            ("starts from", f"{data.cases_played:,} of {count(data.cases_selected, 'case')}"),
            ("varies", ", ".join(data.vary)),
        ]
    )
    if data.cost.models:
        screen.line(plan_line(data.cost, data.trials))
