"""A finished workspace, as the scorers that run a program see it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec import Struct, structs

from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import store
from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.runners.launch import Launch, ProcessResult, RawStream
from evalctl.workspace.runners.process import run_process
from evalctl.workspace.runners.redaction import RedactedStream, Redactor
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.spec.load import LoadedCase, LoadedWorkspaceSuite
from evalctl.workspace.trees.copying import copy_entries
from evalctl.workspace.trees.listing import TreeEntries
from evalctl.workspace.trials.resources import RunResources

SUITE_COPY = "suite"


def paths_in(folder: str | Path, case: LoadedCase, suite_dir: str) -> ProgramPaths:
    return ProgramPaths(
        case_file=f"{folder}/{files.INPUT}",
        workspace=f"{folder}/{files.WORKSPACE}",
        output_file=f"{folder}/{files.OUTPUT}",
        task_file=f"{folder}/{files.TASK}",
        diff_file="" if case.diff is None else f"{folder}/{files.DIFF}",
        suite_dir=suite_dir,
    )


def store_inputs(folder: str | Path, case: LoadedCase, suite: LoadedWorkspaceSuite | None = None) -> bytes:
    """With `suite`, they are for a program that the agent controls, and may lack the answers.

    Returns the case as it was stored.
    """
    record = store(folder, files.INPUT, suite.runner_record(case) if suite else case.record)
    store(folder, files.TASK, case.spec.task)
    if case.diff is not None:
        store(folder, files.DIFF, case.diff)
    return record


class ScorerContext(Struct, frozen=True, kw_only=True):
    """`folder` is the trial's, and `after` lists `workspace` as the runner left it."""

    resources: RunResources
    case: LoadedCase
    folder: Path
    workspace: str
    after: TreeEntries

    @property
    def snapshot(self) -> Path:
        return self.resources.snapshot

    @property
    def redactor(self) -> Redactor:
        return self.resources.redactor

    @asynccontextmanager
    async def trusted_places(self) -> AsyncIterator[ProgramPaths]:
        """For the suite's own code: the workspace itself, the whole case, and its answers.

        It may run the agent's code, which then knows these places too. So the evidence is put back.
        """
        copy = self.resources.scorer_scratch.folder()
        await asyncio.to_thread(self.resources.suite.copy_for_scorer, self.case, self.snapshot, copy)
        with files.preserved(self.folder):
            yield structs.replace(paths_in(self.folder, self.case, copy), workspace=self.workspace)
        await self.resources.scorer_scratch.discard(copy)

    @asynccontextmanager
    async def untrusted_places(self) -> AsyncIterator[ProgramPaths]:
        """For a program that runs the agent's code: no answers, and a workspace that is yet to be made."""
        folder, scripts = self.resources.scorer_scratch.folder(), self.resources.suite.scripts
        paths = paths_in(folder, self.case, f"{folder}/{SUITE_COPY}")
        store_inputs(folder, self.case, self.resources.suite)
        store(folder, files.OUTPUT, (self.folder / files.OUTPUT).read_bytes())
        await asyncio.to_thread(copy_entries, scripts.entries, scripts.within(self.snapshot), paths.suite_dir)
        yield paths
        await self.resources.scorer_scratch.discard(folder)

    async def run(
        self, entry: ScorerEntry, paths: ProgramPaths, default_timeout: float
    ) -> tuple[ProcessResult, RedactedStream, RedactedStream]:
        """How the scorer's program ended, and its stdout and stderr."""
        runner = self.resources.suite.config.spec.runner
        cap = entry.max_output_bytes or runner.max_output_bytes
        ended = await run_process(
            Launch(
                argv=paths.argv(entry),
                cwd=paths.workspace,
                env=paths.environment(runner),
                stdin=None,
                timeout_seconds=entry.timeout_seconds or default_timeout,
                keep_bytes=self.redactor.bytes_to_read(cap),
            ),
            self.resources.watchdog,
        )
        return ended, *await asyncio.to_thread(kept_streams, ended, self.redactor, cap)


def kept_streams(ended: ProcessResult, redactor: Redactor, cap: int) -> tuple[RedactedStream, RedactedStream]:
    stderr = RawStream(ended.spawn_error.encode(errors="replace")) if ended.spawn_error else ended.stderr
    return redactor.stream(ended.stdout, cap), redactor.stream(stderr, cap)
