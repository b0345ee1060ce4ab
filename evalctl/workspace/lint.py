"""Proving, with no agent, that each case can be passed and is not passed for nothing."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from evalctl.contract.words import clip
from evalctl.files.shape import Flaw
from evalctl.runs.loop_thread import LoopThread
from evalctl.scores.trial import Check, Grade
from evalctl.suites.lint_result import CaseLint, LintProblem, LintResult, Severity, lint_result
from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.runners.launch import ProcessResult
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.spec.cases import CHECKS_NOTHING, checks_something
from evalctl.workspace.spec.load import LoadedCase, LoadedWorkspaceSuite
from evalctl.workspace.suite import refusing_changed_files
from evalctl.workspace.trees.copying import copy_entries
from evalctl.workspace.trees.scratch import ScratchDirectory, remove_abandoned_scratch, remove_if_possible
from evalctl.workspace.trees.suite_trees import SuiteTree
from evalctl.workspace.trials.resources import RunResources
from evalctl.workspace.trials.trial import WorkspaceTrial

T = TypeVar("T")

_NOTE_LENGTH = 400


def lint(suite: LoadedWorkspaceSuite, jobs: int) -> LintResult:
    """This runs the suite's scorers, and never its runner."""
    cases = outside_a_run(suite, partial(_lint_all, jobs=jobs))
    file = suite.config.files.name(suite.config.spec.cases)
    problems = () if cases else (LintProblem("error", file, None, "", "The suite has no cases. Add one."),)
    return lint_result(cases, problems)


def outside_a_run(suite: LoadedWorkspaceSuite, work: Callable[[RunResources], Coroutine[Any, Any, T]]) -> T:
    """Do some work on a scratch copy of the suite, outside any run."""
    remove_abandoned_scratch()
    loop = LoopThread("evalctl-lint")
    try:
        with (
            closing(ScratchDirectory()) as scratch,
            refusing_changed_files("Try again once it is no longer being written."),
        ):
            suite.copy(scratch.path)
            with closing(RunResources(suite, scratch.path)) as resources:
                return loop.run(work(resources))
    finally:
        loop.stop()


async def simulate_trial(
    resources: RunResources,
    case: LoadedCase,
    work: SuiteTree | None,
    rewritten: Mapping[str, bytes] | None = None,
) -> Grade:
    """The grade of an agent that lays `work` over the workspace, prints nothing and exits 0.

    `rewritten` gives other content to some of the plain files of `work`.
    """

    async def act(paths: ProgramPaths) -> ProcessResult:
        if work is not None:
            await asyncio.to_thread(
                copy_entries, work.entries, work.within(resources.snapshot), paths.workspace
            )
        for path, content in (rewritten or {}).items():
            Path(paths.workspace, path).write_bytes(content)
        return ProcessResult(exit_code=0)

    folder = Path(resources.scorer_scratch.folder())
    graded = await WorkspaceTrial(
        resources, case, folder, resources.suite.config.spec.runner.timeout_seconds
    ).play(act)
    await asyncio.to_thread(remove_if_possible, folder)
    return graded.grade


async def _lint_all(resources: RunResources, jobs: int) -> list[CaseLint]:
    slots = asyncio.Semaphore(jobs)
    return await asyncio.gather(*map(partial(_lint_case, resources, slots), resources.suite.cases.values()))


async def _lint_case(resources: RunResources, slots: asyncio.Semaphore, case: LoadedCase) -> CaseLint:
    async with slots:
        idle = await simulate_trial(resources, case, None)
        solved = await simulate_trial(resources, case, case.solution) if case.solution else None
    expect, suite = case.spec.expect, resources.suite
    write = bool(case.solution or case.hidden or expect.get("files_changed") or expect.get("files_exist"))
    setup_flaws = list(_setup_flaws(suite, case, idle))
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
    placed = [(severity, suite.problem(case, flaw)) for severity, flaw in found]
    problems = tuple(LintProblem(severity, p.file, p.line, p.path, p.message) for severity, p in placed)
    solvable = None if solved is None else not solution_flaws
    return CaseLint(case.id, write, not setup_flaws, solvable, idle.status == "pass", problems)


def _setup_flaws(suite: LoadedWorkspaceSuite, case: LoadedCase, idle: Grade) -> Iterator[Flaw]:
    if not checks_something(case.spec, suite.config):
        yield ("expect",), CHECKS_NOTHING
    if idle.error is not None:
        yield (), idle.error.message


def failed_work_checks(grade: Grade) -> list[Check]:
    """A solution is files, so the checks of what a runner says are left aside."""
    return [c for c in grade.checks if (c.fails or c.error) and not SCORERS[c.scorer].reads_runner]


def _solution_flaws(solved: Grade) -> Iterator[Flaw]:
    for check in failed_work_checks(solved):
        note = next((note.text for note in solved.notes if note.about == check.scorer), "")
        first, _, rest = note.partition("\n")
        shown = f"{clip(first, _NOTE_LENGTH)} … {rest[-_NOTE_LENGTH:]}" if len(rest) > _NOTE_LENGTH else note
        yield (
            ("solution",),
            f'The solution fails "{check.name}": {check.why}. {" ".join(shown.split())}'.strip(),
        )
