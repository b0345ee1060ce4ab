"""A workspace suite with its runner, as the engine sees any suite."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.runs.directory import RunDir
from evalctl.runs.loop_thread import LoopThread
from evalctl.runs.suite import Attempt, Graded
from evalctl.scores.cases import Case
from evalctl.workspace.evidence import RunnerReport, TreeManifest, WorkspaceEvidence
from evalctl.workspace.grading import grade_folder, satisfies, store_score
from evalctl.workspace.integrations.inferctl import Inferctl
from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.runners.launch import Launch, Launcher, ProcessResult
from evalctl.workspace.spec.formats import Runner
from evalctl.workspace.spec.load import LoadedWorkspaceSuite
from evalctl.workspace.trees.copying import FileChanged
from evalctl.workspace.trees.scratch import remove_abandoned_scratch
from evalctl.workspace.trials import unscored
from evalctl.workspace.trials.resources import RunResources
from evalctl.workspace.trials.trial import WorkspaceTrial

_RESTORE = "Restore it, or start a new run."


class RunnerSetup(Struct, frozen=True, kw_only=True):
    """How runners are launched."""

    runner: Runner
    timeout: float
    launcher: Launcher
    inferctl: Inferctl


class WorkspaceSuite:
    def __init__(self, suite: LoadedWorkspaceSuite, cases: Sequence[Case], setup: RunnerSetup) -> None:
        self.cases = cases
        self._suite, self._setup = suite, setup
        self._resources: RunResources | None = None

    def snapshot(self, into: Path) -> None:
        take_snapshot(self._suite, into)

    def load(self) -> None:
        remove_abandoned_scratch()

    def load_grader(self) -> None:
        """Grading reads files, and imports nothing."""

    async def check(self, first: Attempt) -> None:
        """A runner that cannot start is an error of its case, as in upstream evalctl."""

    async def attempt(self, attempt: Attempt) -> Graded:
        try:
            with refusing_changed_files(_RESTORE):
                resources = self._resources = self._resources or RunResources(
                    self._suite, attempt.snapshot.absolute()
                )
                trial = WorkspaceTrial(
                    resources, self._suite.cases[attempt.case.id], attempt.folder, self._setup.timeout
                )
                return await trial.play(partial(self._launch, resources, attempt))
        except OSError as error:
            place = f" at {error.filename}" if error.filename else ""
            raise EvalctlError(
                Code.SCORER_FAILED,
                f'The files of case "{attempt.case.id}" cannot be written{place}: {error.strerror or error}.',
                "Free some space, here and in TMPDIR, or correct the permissions. Finished trials are kept.",
            ) from error

    async def _launch(self, resources: RunResources, attempt: Attempt, paths: ProgramPaths) -> ProcessResult:
        runner = self._setup.runner
        await self._setup.inferctl.capture(attempt.folder)
        launch = Launch(
            argv=paths.argv(runner),
            cwd=str(Path(paths.expand(runner.cwd)).absolute()) if runner.cwd else paths.workspace,
            env=paths.environment(runner),
            stdin=paths.task_file if runner.stdin == "task" else None,
            timeout_seconds=self._setup.timeout,
            keep_bytes=resources.redactor.bytes_to_read(runner.max_output_bytes),
        )
        return await self._setup.launcher.launch(launch, attempt)

    def grade(self, case: Case, folder: Path) -> Graded | None:
        if unscored.is_saved(folder) and (saved := self._score_saved_work(case, folder)):
            return saved
        if graded := grade_folder(self._suite.config.scorers, folder):
            store_score(folder, case.id, graded.grade)
        return graded

    def _score_saved_work(self, case: Case, folder: Path) -> Graded | None:
        snapshot = RunDir(folder.absolute().parents[1]).snapshot
        resources, loop = RunResources(self._suite, snapshot), LoopThread("evalctl-scorers")
        try:
            with refusing_changed_files(_RESTORE):
                return loop.run(
                    WorkspaceTrial(
                        resources, self._suite.cases[case.id], folder, self._setup.timeout
                    ).score_saved_work()
                )
        finally:
            loop.stop()
            resources.close()

    def noop_passes(self, case: Case) -> bool | None:
        return noop_passes(self._suite, case)

    async def close(self) -> None:
        try:
            await self._setup.launcher.close()
        finally:
            if resources := self._resources:
                self._resources = None
                await asyncio.to_thread(resources.close)


def take_snapshot(suite: LoadedWorkspaceSuite, into: Path) -> None:
    with refusing_changed_files("Start again once the suite is no longer being written."):
        suite.copy(into)


def noop_passes(suite: LoadedWorkspaceSuite, case: Case) -> bool | None:
    if suite.runs_scorers:
        return None
    loaded = suite.cases[case.id]
    untouched = TreeManifest(".", loaded.fixture.entries)
    evidence = WorkspaceEvidence(loaded.record, "", RunnerReport(exit_code=0), (untouched, untouched))
    return satisfies(suite.config.scorers, evidence)


@contextmanager
def refusing_changed_files(hint: str) -> Iterator[None]:
    try:
        yield
    except FileChanged as changed:
        message = f"{changed.file} has changed since the suite was read."
        raise EvalctlError(Code.RUN_CONFLICT, message, hint) from None
