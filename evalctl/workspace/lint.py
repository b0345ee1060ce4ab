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
from evalctl.workspace.resources import RunResources
from evalctl.workspace.runners.launch import Ended
from evalctl.workspace.runners.program import Places
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.spec.cases import CHECKS_NOTHING, checks_something
from evalctl.workspace.spec.load import LoadedCase, LoadedSuite
from evalctl.workspace.suite import unchanged
from evalctl.workspace.trees.copying import lay
from evalctl.workspace.trees.scratch import Scratch, remove, sweep
from evalctl.workspace.trees.sources import Source
from evalctl.workspace.trial import Trial

T = TypeVar("T")

_NOTE_LENGTH = 400


def lint(suite: LoadedSuite, jobs: int) -> LintResult:
    """This runs the suite's scorers, and never its runner."""
    cases = on_stage(suite, partial(_lint_all, jobs=jobs))
    file = suite.config.files.name(suite.config.spec.cases)
    problems = () if cases else (LintProblem("error", file, None, "", "The suite has no cases. Add one."),)
    return lint_result(cases, problems)


def on_stage(suite: LoadedSuite, work: Callable[[RunResources], Coroutine[Any, Any, T]]) -> T:
    """Do some work on a scratch copy of the suite, outside any run."""
    sweep()
    loop = LoopThread("evalctl-lint")
    try:
        with closing(Scratch()) as scratch, unchanged("Try again once it is no longer being written."):
            suite.copy(scratch.path)
            with closing(RunResources(suite, scratch.path)) as stage:
                return loop.run(work(stage))
    finally:
        loop.stop()


async def rehearse(
    stage: RunResources, case: LoadedCase, work: Source | None, rewritten: Mapping[str, bytes] | None = None
) -> Grade:
    """The grade of an agent that lays `work` over the workspace, prints nothing and exits 0.

    `rewritten` gives other content to some of the plain files of `work`.
    """

    async def act(places: Places) -> Ended:
        if work is not None:
            await asyncio.to_thread(lay, work.entries, work.within(stage.snapshot), places.workspace)
        for path, content in (rewritten or {}).items():
            Path(places.workspace, path).write_bytes(content)
        return Ended(exit_code=0)

    folder = Path(stage.scorers.folder())
    graded = await Trial(stage, case, folder, stage.suite.config.spec.runner.timeout_seconds).play(act)
    await asyncio.to_thread(remove, folder)
    return graded.grade


async def _lint_all(stage: RunResources, jobs: int) -> list[CaseLint]:
    slots = asyncio.Semaphore(jobs)
    return await asyncio.gather(*map(partial(_lint_case, stage, slots), stage.suite.cases.values()))


async def _lint_case(stage: RunResources, slots: asyncio.Semaphore, case: LoadedCase) -> CaseLint:
    async with slots:
        idle = await rehearse(stage, case, None)
        solved = await rehearse(stage, case, case.solution) if case.solution else None
    expect, suite = case.spec.expect, stage.suite
    write = bool(case.solution or case.hidden or expect.get("files_changed") or expect.get("files_exist"))
    unready = list(_unready(suite, case, idle))
    unsolved = [] if solved is None else list(_unsolved(solved))
    found: list[tuple[Severity, Flaw]] = [("error", flaw) for flaw in unready + unsolved]
    if not unready and idle.status == "pass":
        message = "An agent that does nothing passes this case. Check something that the work changes."
        found.append(("error" if write else "warning", (("expect",), message)))
    elif not unready and solved is not None and not faults(idle):
        message = "Only the runner's output fails the untouched workspace, so the solution proves nothing."
        found.append(("warning", (("solution",), message)))
    if write and solved is None:
        found.append(("warning", ((), "This case has no solution to prove that it can be passed.")))
    placed = [(severity, suite.problem(case, flaw)) for severity, flaw in found]
    problems = tuple(LintProblem(severity, p.file, p.line, p.path, p.message) for severity, p in placed)
    solvable = None if solved is None else not unsolved
    return CaseLint(case.id, write, not unready, solvable, idle.status == "pass", problems)


def _unready(suite: LoadedSuite, case: LoadedCase, idle: Grade) -> Iterator[Flaw]:
    if not checks_something(case.spec, suite.config):
        yield ("expect",), CHECKS_NOTHING
    if idle.error is not None:
        yield (), idle.error.message


def faults(grade: Grade) -> list[Check]:
    """A solution is files, so the checks of what a runner says are left aside."""
    return [c for c in grade.checks if (c.fails or c.error) and not SCORERS[c.scorer].reads_runner]


def _unsolved(solved: Grade) -> Iterator[Flaw]:
    for check in faults(solved):
        said = next((note.text for note in solved.notes if note.about == check.scorer), "")
        first, _, rest = said.partition("\n")
        shown = f"{clip(first, _NOTE_LENGTH)} … {rest[-_NOTE_LENGTH:]}" if len(rest) > _NOTE_LENGTH else said
        yield (
            ("solution",),
            f'The solution fails "{check.name}": {check.why}. {" ".join(shown.split())}'.strip(),
        )
