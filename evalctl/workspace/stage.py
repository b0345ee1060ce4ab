"""The scratch space that a run's trials share."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from evalctl.workspace.copying import lay
from evalctl.workspace.load import LoadedSuite
from evalctl.workspace.redaction import Redactor
from evalctl.workspace.scratch import Scratch
from evalctl.workspace.sources import Source


class Stage:
    """No program is given the snapshot itself: each kind gets a copy, made when it is first needed.

    Scorers have a scratch directory apart from the runners', since test runners read their
    configuration from the directories above them.
    """

    def __init__(self, suite: LoadedSuite, snapshot: Path) -> None:
        self.suite, self.snapshot = suite, snapshot
        self.redactor = Redactor(suite.config.spec.runner)
        self.runners, self.scorers = Scratch(), Scratch()
        self._copies: dict[str, Path] = {}
        self._copying = asyncio.Lock()

    async def runner_view(self) -> Path:
        return await self._copy("view", self.runners, self._layer(self.suite.view))

    async def scripts(self) -> Path:
        return await self._copy("scripts", self.scorers, self._layer(self.suite.scripts))

    async def whole_suite(self) -> Path:
        return await self._copy("whole", self.scorers, lambda into: self.suite.copy(into, self.snapshot))

    def close(self) -> None:
        self.runners.close()
        self.scorers.close()

    def _layer(self, source: Source) -> Callable[[Path], None]:
        return lambda into: lay(source.entries, source.within(self.snapshot), into)

    async def _copy(self, name: str, scratch: Scratch, fill: Callable[[Path], None]) -> Path:
        async with self._copying:
            if name not in self._copies:
                folder = scratch.folder()
                await asyncio.to_thread(fill, folder)
                self._copies[name] = folder
        return self._copies[name]
