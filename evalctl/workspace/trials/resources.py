"""What a run's trials share."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TypeVar

from evalctl.workspace.runners.redaction import Redactor
from evalctl.workspace.runners.watchdog import Watchdog
from evalctl.workspace.spec.load import LoadedWorkspaceSuite
from evalctl.workspace.trees.copying import CachingCopier
from evalctl.workspace.trees.scratch import ScratchDirectory
from evalctl.workspace.trees.suite_trees import SuiteTree

T = TypeVar("T")


class RunResources:
    """No program is given the snapshot, or anything that another trial will use: each gets its own copies.

    Scorers have a scratch directory apart from the runners', since test runners read their
    configuration from the directories above them. `watchdog` is for scorers.
    """

    def __init__(self, suite: LoadedWorkspaceSuite, snapshot: Path) -> None:
        self.suite, self.snapshot = suite, snapshot
        self.redactor = Redactor(suite.config.spec.runner)
        self.runner_scratch, self.scorer_scratch = ScratchDirectory(), ScratchDirectory()
        self.watchdog = Watchdog()
        self.copier = CachingCopier()
        self._turn = asyncio.Lock()

    async def in_thread(self, fixture: SuiteTree, work: Callable[[], T]) -> T:
        """Does work on a copy of the fixture in a thread, so that it holds up no other trial's program.

        Threads that go through small files pass the interpreter's lock back and forth at every system call,
        so such work takes turns.
        """
        async with self._turn if fixture.has_many_small_files else nullcontext():
            return await asyncio.to_thread(work)

    def close(self) -> None:
        self.watchdog.close()
        self.runner_scratch.close()
        self.scorer_scratch.close()
