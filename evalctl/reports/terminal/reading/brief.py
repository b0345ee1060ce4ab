"""The short forms of `report` in a terminal: --brief, and the cases that --tasks and --tag pick."""

from collections.abc import Sequence

from msgspec import structs

from evalctl.contract.words import count
from evalctl.payloads.reading.brief import BriefFailure, BriefReport
from evalctl.reports.terminal.screen import QUIET, STRONG, Screen, mark
from evalctl.scores.cases import CaseResult
from evalctl.scores.rates import percent
from evalctl.scores.usage import dollars


def show_brief(screen: Screen, data: BriefReport) -> None:
    screen.line((data.suite_name, STRONG), (f" · {data.run_id} · ", QUIET), data.outcome.replace("_", " "))
    rate = "unknown" if data.pass_hat_k is None else percent(data.pass_hat_k)
    caveats = [*["partial"] * data.partial, *["provisional"] * data.provisional]
    passed = f"{data.verdicts.passed:,} of {count(data.case_count, 'case')} passed"
    screen.line(" · ".join([passed, f"pass^{data.k} {rate}", f"cost {dollars(data.cost_usd)}", *caveats]))
    if data.baseline:
        changes = (f"{cases:,} {how}" for how, cases in structs.asdict(data.baseline.counts).items() if cases)
        screen.line(f"Since {data.baseline.run_id}: {', '.join(changes)}")
    for gate in data.gates:
        screen.line(mark(gate.verdict), f" {gate.name}: {gate.detail}")
    for title, modes in (("Skipped trials", data.trial_errors), ("Failure modes", data.failure_modes)):
        if modes:
            screen.heading(title)
        for mode in modes:
            screen.line(
                f"{mode.words or mode.id}, {count(mode.trials, 'trial')}: ", (mode.why, QUIET), indent=2
            )
    if data.failures:
        screen.heading("Failures", f"{len(data.failures):,} of {data.failure_count:,}")
    for case in data.failures:
        screen.line(f"{case.id} ({_standing(case)}): ", (case.why, QUIET), indent=2)
    cut = [f"{number:,} of the {what}" for what, number in structs.asdict(data.cut).items() if number]
    if cut:
        screen.line()
        screen.line((f"Left out or cut short: {', '.join(cut).replace('_', ' ')}.", QUIET))


def _standing(case: BriefFailure) -> str:
    return ", ".join(
        [f"{case.passes}/{case.graded}", *["critical"] * case.critical, *["regressed"] * case.regressed]
    )


def show_listed(screen: Screen, cases: Sequence[CaseResult]) -> None:
    screen.table(
        (
            mark(None if c.status == "error" else c.status == "pass"),
            c.id,
            f"{c.passes}/{c.graded}",
            (c.why, QUIET),
        )
        for c in cases
    )
