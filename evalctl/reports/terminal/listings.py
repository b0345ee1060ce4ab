"""The answers of the verbs that read, in a terminal."""

from collections.abc import Sequence

from msgspec import UNSET

from evalctl.contract.errors import Problem
from evalctl.contract.words import clip, count
from evalctl.payloads.authoring import InitData
from evalctl.payloads.doctor import DoctorData
from evalctl.payloads.proving import ValidateData
from evalctl.payloads.running.outcome import WrittenFile, WrittenReport
from evalctl.payloads.running.plan import PlanData
from evalctl.payloads.running.state import JobData, PruneData
from evalctl.reports.terminal.screen import BAD, DOUBT, GOOD, QUIET, STRONG, Screen, mark
from evalctl.reports.wording.plan_words import estimate_line, plan_line
from evalctl.suites.results.lint import CaseLint, LintResult

_AGENT_LENGTH = 32


def show_init(screen: Screen, data: InitData) -> None:
    replaced = f", in place of {count(data.removed_count, 'file')}" if data.removed_count else ""
    screen.line(mark(True), f" Wrote {count(len(data.files), 'file')} to {data.suite_dir}{replaced}.")


def show_validate(screen: Screen, data: ValidateData) -> None:
    name, cases = (data.suite, STRONG), count(data.case_count, "case")
    if failed := next((gate for gate in data.gates if not gate.ok), None):
        screen.line(mark(False), " ", name, f" fails --{failed.name}: {failed.detail}.")
        screen.line(f"Its files are valid: {cases}.", indent=2)
    else:
        screen.line(mark(True), " ", name, f" is valid: {cases}.")
        screen.table((mark(gate.ok), gate.name, gate.detail) for gate in data.gates)
    if data.pending:
        screen.heading("Pending review")
        screen.table((item.kind, item.id, (f"{item.file}:{item.line}", QUIET)) for item in data.pending)


def show_lint(screen: Screen, linted: tuple[LintResult, Sequence[CaseLint]]) -> None:
    """One page of the cases, and the problems of them all."""
    result, page = linted
    screen.table((mark(_lint_passed(case)), case.id, (_facts(case), QUIET)) for case in page)
    problems = [problem for case in result.cases for problem in case.problems] + list(result.problems)
    if problems:
        screen.line()
    for found in problems:
        place = Problem(found.file, found.line, found.path, found.message)
        screen.line((f"{found.severity}: ", BAD if found.severity == "error" else DOUBT), str(place))
    totals = result.summary
    screen.line()
    screen.line(
        f"{count(totals.case_count, 'case')}: {totals.write} with a write, {totals.no_write} without. ",
        f"Doing nothing passes {totals.noop_passes}.",
    )
    style = BAD if totals.errors else DOUBT if totals.warnings else GOOD
    screen.line((f"{count(totals.errors, 'error')}, {count(totals.warnings, 'warning')}", style))


def _lint_passed(case: CaseLint) -> bool | None:
    severities = {problem.severity for problem in case.problems}
    return False if "error" in severities else None if severities else True


def _facts(case: CaseLint) -> str:
    solvable = {True: "solvable", False: "not solvable", None: "no reference"}[case.solvable]
    facts = ["write" if case.write else "no write", "ready" if case.ready else "not ready", solvable]
    return " · ".join([*facts, "noop passes" if case.noop_passes else "noop fails"])


def show_plan(screen: Screen, data: PlanData) -> None:
    screen.line(
        (data.suite.name, STRONG),
        f": {count(data.suite.case_count, 'case')}, {count(data.trials.k, 'trial')} each",
    )
    execution = data.execution
    where = f" at {execution.scheduler}" if execution.scheduler else " on this machine"
    screen.table(
        [
            *((role, who.spec) for role, who in data.participants.items()),
            ("run", f"{data.run.run_id or 'named when it starts'} ({data.run.mode})"),
            ("to attempt", f"{data.trials.will_run:,} of {count(data.trials.total, 'trial')}"),
            ("execution", f"{execution.jobs} at a time, with a timeout of {execution.timeout_seconds} s"),
            *([] if execution.queue == "local" else [("queue", f"{execution.queue}{where}")]),
        ]
    )
    if data.cost.models:
        screen.line(plan_line(data.cost, data.trials.will_run))
    if data.cost.estimate:
        screen.line(estimate_line(data.cost.estimate))


def show_written(screen: Screen, data: WrittenReport) -> None:
    alone = data.format == "html" and not data.with_trials
    caveat = " It holds no trials, as it was made from a results file alone." if alone else ""
    show_file(screen, data, caveat)


def show_file(screen: Screen, data: WrittenFile, caveat: str = "") -> None:
    screen.line(f"Wrote {data.path} ({count(data.bytes, 'byte')}).{caveat}")


def show_jobs(screen: Screen, jobs: Sequence[JobData]) -> None:
    if not jobs:
        screen.line("There are no runs.")
    screen.table(
        (job.run_id, job.state, clip(job.agent or "", _AGENT_LENGTH), (_job_summary(job), QUIET))
        for job in jobs
    )


def _job_summary(job: JobData) -> str:
    if job.problem is not UNSET:
        return job.problem
    if job.run is UNSET:
        return f"{job.cases.terminal:,} of {count(job.cases.case_count, 'case')} done"
    outcome = "" if job.outcome in (UNSET, "complete") else f", {job.outcome}"
    if job.stopped_early:
        return f"stopped early{outcome}"
    return f"{job.run.status_counts.passed:,} of {count(job.run.case_count, 'case')} passed{outcome}"


def show_prune(screen: Screen, data: PruneData) -> None:
    found = data.candidates
    runs = data.removed.runs if data.confirmed else found.orphaned_runs + found.named_runs
    reservations = data.removed.reservations if data.confirmed else found.stale_reservations
    screen.line(
        "Removed " if data.confirmed else "Would remove ",
        f"{count(len(runs), 'run')} and {count(len(reservations), 'dead reservation')}; ",
        f"{count(len(data.refused), 'run')} left alone.",
    )
    screen.table([*(("run", id) for id in runs), *(("reservation of", id) for id in reservations)])


def show_doctor(screen: Screen, data: DoctorData) -> None:
    marks = {"healthy": mark(True), "unhealthy": mark(False), "degraded": ("!", DOUBT)}
    screen.line((data.operation_outcome.kind.capitalize(), STRONG))
    screen.table(
        (marks.get(part.state, ("-", QUIET)), name, part.details) for name, part in data.components.items()
    )
