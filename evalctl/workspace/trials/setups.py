"""Runs a case's `setup` once, and gives its trials what that left as their fixture."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from pathlib import Path

from msgspec import structs

from evalctl.files.hashing import hash_value
from evalctl.files.scratch import ScratchDirectory
from evalctl.sandbox.launch import ProcessResult
from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.runners.redaction import FinishedProgram
from evalctl.workspace.spec.case_settings import with_command
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.spec.load import LoadedCase
from evalctl.workspace.trees.listing import link_entry, scan
from evalctl.workspace.trees.suite_trees import SuiteTree, unusual_modes

_DEFAULT = ScorerEntry(name="setup", timeout_seconds=600)
_QUOTED_LENGTH = 600

# Runs a program in a new copy of a case's fixture, and says where that is.
RunInFixture = Callable[[LoadedCase, ScorerEntry], Awaitable[tuple[ProgramPaths, FinishedProgram]]]


class SetupFailed(Exception):
    """A case's `setup` did not succeed, which says nothing about the agent."""

    async def in_place_of_runner(self, paths: ProgramPaths) -> ProcessResult:
        """The trial is that of a runner which could not start: it is skipped."""
        return ProcessResult(exit_code=None, spawn_error=str(self))


class SetUpFixture(SuiteTree):
    """A fixture as its `setup` left it. It is in a scratch folder, and in no snapshot."""

    def within(self, snapshot: str | Path) -> str:
        return str(self.origin)


class CaseSetups:
    """The set-ups of one run. Cases with the same fixture, `setup` and `env` share one."""

    def __init__(self, run: RunInFixture, scratch: ScratchDirectory) -> None:
        self._run, self._scratch = run, scratch
        self._locks: dict[str, asyncio.Lock] = {}
        self._done: dict[str, SuiteTree | str] = {}

    async def after_setup(self, case: LoadedCase) -> LoadedCase:
        """The case, with its fixture set up. Raises `SetupFailed`."""
        if case.spec.setup is None or isinstance(case.fixture, SetUpFixture):
            return case
        key = hash_value([case.fixture.digest, case.spec.setup, case.spec.env])
        async with self._locks.setdefault(key, asyncio.Lock()):
            if key not in self._done:
                paths, program = await self._run(case, with_command(_DEFAULT, case.spec.setup))
                self._done[key] = _fault(program) or await asyncio.to_thread(self._keep, case, paths)
        if isinstance(done := self._done[key], str):
            raise SetupFailed(f"The case's setup {done}")
        return structs.replace(case, fixture=done)

    def _keep(self, case: LoadedCase, paths: ProgramPaths) -> SuiteTree | str:
        """It is moved, so that a path which the set-up wrote into a file leads to no stale code."""
        if Path(paths.workspace).is_symlink() or not os.path.isdir(paths.workspace):
            return "removed its workspace."
        kept = Path(paths.workspace).rename(Path(self._scratch.folder(), "fixture"))
        entries = []
        for entry in scan(kept, lambda item: item.name == "__pycache__", unlock=True)[0]:
            if entry.target and Path(entry.target).is_relative_to(paths.workspace):
                inside = os.path.relpath(entry.target, Path(paths.workspace, entry.path).parent)
                entries.append(
                    link_entry(entry.path, inside, not (kept / entry.path).parent.joinpath(inside).exists())
                )
            elif entry.kind != "other":
                entries.append(entry)
        # With the fixture's own modes, one would be set through a link that the set-up put in a file's place.
        modes = unusual_modes(tuple(entries), kept)
        return SetUpFixture(case.fixture.reference, kept, tuple(entries), modes)


def _fault(program: FinishedProgram) -> str | None:
    ended = program.result
    if ended.timed_out:
        return "timed out. Raise its timeout_seconds."
    if ended.exit_code is None:
        return f"could not start: {ended.spawn_error}."
    said = " ".join((program.stderr.text.strip() or program.stdout.text).split())[-_QUOTED_LENGTH:]
    return f"exited {ended.exit_code}. {said}".strip() if ended.exit_code else None
