"""Trials with no agent, outside any run, from which `lint` and `audit` learn what the scorers accept."""

import asyncio
import stat
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from evalctl.files.removal import remove_if_possible
from evalctl.files.scratch import ScratchDirectory, remove_abandoned_scratch
from evalctl.sandbox.launch import ProcessResult
from evalctl.scores.trial import Check, Grade
from evalctl.suites.options import default_jobs
from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.spec.load import LoadedCase, LoadedWorkspaceSuite
from evalctl.workspace.trees.suite_trees import SuiteTree
from evalctl.workspace.trials.resources import RunResources, refusing_changed_files, run_and_close
from evalctl.workspace.trials.trial import Actor, WorkspaceTrial

T = TypeVar("T")


class TrialSimulator(RunResources):
    """The resources of a run in which files are copied in place of an agent, a few trials at a time."""

    def __init__(self, suite: LoadedWorkspaceSuite, snapshot: Path, jobs: int) -> None:
        super().__init__(suite, snapshot)
        self.slots = asyncio.Semaphore(jobs)

    async def grade(
        self, case: LoadedCase, work: SuiteTree | None, rewritten: Mapping[str, bytes] | None = None
    ) -> Grade:
        """The grade of an agent that copies `work` over the workspace, prints nothing and exits 0.

        `rewritten` gives other content to some of the plain files of `work`.
        """

        async def act(paths: ProgramPaths) -> ProcessResult:
            if work is not None:
                await asyncio.to_thread(work.copy, self.snapshot, paths.workspace)
            for path, content in (rewritten or {}).items():
                file = Path(paths.workspace, path)
                file.chmod(file.stat().st_mode | stat.S_IWUSR)
                file.write_bytes(content)
            return ProcessResult(exit_code=0)

        return await self.play(case, act)

    async def play(self, case: LoadedCase, act: Actor) -> Grade:
        async with self.slots:
            folder, runner = Path(self.scorer_scratch.folder()), self.suite.config.spec.runner
            graded = await WorkspaceTrial(self, case, folder, runner.timeout_seconds).play(act)
            await asyncio.to_thread(remove_if_possible, folder)
        return graded.grade


def examine_cases(
    suite: LoadedWorkspaceSuite,
    ids: Iterable[str],
    examine: Callable[[TrialSimulator, LoadedCase], Awaitable[T]],
    jobs: int | None,
) -> list[T]:
    """What `examine` says of each of these cases, given a simulator on a scratch copy of the suite."""

    async def examine_all(simulator: TrialSimulator) -> list[T]:
        return await asyncio.gather(*(examine(simulator, suite.cases[id]) for id in ids))

    remove_abandoned_scratch()
    hint = "Try again once it is no longer being written."
    with closing(ScratchDirectory()) as scratch, refusing_changed_files(hint):
        suite.copy(scratch.path)
        simulator = TrialSimulator(suite, scratch.path, jobs or default_jobs())
        return run_and_close(simulator, examine_all(simulator))


def failed_work_checks(grade: Grade) -> list[Check]:
    """A solution is files, so the checks of what a runner says are left aside."""
    return [c for c in grade.checks if (c.fails or c.error) and not SCORERS[c.scorer].reads_runner]
