"""Proving, with no agent, that each case can be passed and is not passed for nothing."""

import asyncio
from collections.abc import Iterator, Sequence

from evalctl.contract.words import clip
from evalctl.files.shape import Flaw
from evalctl.scores.trial import Grade, with_shortfall
from evalctl.suites.results.lint import CaseLint, LintProblem, LintResult, Severity, lint_result
from evalctl.workspace.grading import scorer_output
from evalctl.workspace.spec.cases import nothing_checked
from evalctl.workspace.spec.history import history_flaws
from evalctl.workspace.spec.load import LoadedCase, LoadedWorkspaceSuite
from evalctl.workspace.trials.simulation import TrialSimulator, examine_cases, failed_work_checks

_NOTE_LENGTH = 400


def lint(suite: LoadedWorkspaceSuite, ids: Sequence[str], jobs: int | None) -> LintResult:
    """This runs the suite's scorers, and never its runner."""
    cases = examine_cases(suite, ids, _lint_case, jobs)
    file = suite.config.files.name(suite.config.spec.cases)
    problems = () if cases else (LintProblem("error", file, None, "", "The suite has no cases. Add one."),)
    return lint_result(cases, problems)


async def _lint_case(simulator: TrialSimulator, case: LoadedCase) -> CaseLint:
    idle = await simulator.grade(case, None)
    solved = await simulator.grade(case, case.solution) if case.solution else None
    expect, suite = case.spec.expect, simulator.suite
    write = bool(case.solution or case.hidden or expect.get("files_changed") or expect.get("files_exist"))
    setup_flaws = list(nothing_checked(case.spec, suite.config))
    if idle.error is not None:
        setup_flaws.append(((), idle.error.message))
    solution_flaws = [] if solved is None else list(_solution_flaws(solved))
    found: list[tuple[Severity, Flaw]] = [("error", flaw) for flaw in setup_flaws + solution_flaws]
    if not setup_flaws and idle.status == "pass":
        message = "An agent that does nothing passes this case. Check something that the work changes."
        found.append(("error" if write else "warning", (("expect",), message)))
    elif not setup_flaws and solved is not None and not failed_work_checks(idle):
        message = "Only the runner's output fails the untouched workspace, so the solution proves nothing."
        found.append(("warning", (("solution",), message)))
    if write and solved is None:
        found.append(("warning", ((), "This case has no solution to prove that it can be passed.")))
    found += await asyncio.to_thread(list, history_flaws(case))
    placed = [(severity, suite.problem(case, flaw)) for severity, flaw in found]
    problems = tuple(LintProblem(severity, p.file, p.line, p.path, p.message) for severity, p in placed)
    solvable = None if solved is None else not solution_flaws
    return CaseLint(case.id, write, not setup_flaws, solvable, idle.status == "pass", problems)


def _solution_flaws(solved: Grade) -> Iterator[Flaw]:
    for check in failed_work_checks(solved):
        note = scorer_output(solved, check)
        first, _, rest = note.partition("\n")
        shown = f"{clip(first, _NOTE_LENGTH)} … {rest[-_NOTE_LENGTH:]}" if len(rest) > _NOTE_LENGTH else note
        detail = " ".join(shown.split())
        yield (
            ("solution",),
            f'The solution fails "{check.name}": {with_shortfall(check, solved.notes)}. {detail}'.strip(),
        )
