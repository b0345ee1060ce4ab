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
from evalctl.workspace import unscored
from evalctl.workspace.evidence import Evidence, Manifest, RunnerReport
from evalctl.workspace.grading import grade_folder, satisfies, store_score
from evalctl.workspace.integrations.inferctl import Inferctl
from evalctl.workspace.resources import RunResources
from evalctl.workspace.runners.launch import Ended, Launch, Launcher
from evalctl.workspace.runners.program import Places
from evalctl.workspace.spec.formats import Runner
from evalctl.workspace.spec.load import LoadedSuite
from evalctl.workspace.trees.copying import Changed
from evalctl.workspace.trees.scratch import sweep
from evalctl.workspace.trial import Trial

_RESTORE = "Restore it, or start a new run."


class Setup(Struct, frozen=True, kw_only=True):
    """How runners are launched."""

    runner: Runner
    timeout: float
    launcher: Launcher
    inferctl: Inferctl


class WorkspaceSuite:
    def __init__(self, suite: LoadedSuite, cases: Sequence[Case], setup: Setup) -> None:
        self.cases = cases
        self._suite, self._setup = suite, setup
        self._stage: RunResources | None = None

    def snapshot(self, into: Path) -> None:
        take_snapshot(self._suite, into)

    def load(self) -> None:
        sweep()

    def load_grader(self) -> None:
        """Grading reads files, and imports nothing."""

    async def check(self, first: Attempt) -> None:
        """A runner that cannot start is an error of its case, as in upstream evalctl."""

    async def attempt(self, attempt: Attempt) -> Graded:
        try:
            with unchanged(_RESTORE):
                stage = self._stage = self._stage or RunResources(self._suite, attempt.snapshot.absolute())
                trial = Trial(stage, self._suite.cases[attempt.case.id], attempt.folder, self._setup.timeout)
                return await trial.play(partial(self._launch, stage, attempt))
        except OSError as error:
            place = f" at {error.filename}" if error.filename else ""
            raise EvalctlError(
                Code.SCORER_FAILED,
                f'The files of case "{attempt.case.id}" cannot be written{place}: {error.strerror or error}.',
                "Free some space, here and in TMPDIR, or correct the permissions. Finished trials are kept.",
            ) from error

    async def _launch(self, stage: RunResources, attempt: Attempt, places: Places) -> Ended:
        runner = self._setup.runner
        await self._setup.inferctl.capture(attempt.folder)
        launch = Launch(
            argv=places.argv(runner),
            cwd=str(Path(places.expand(runner.cwd)).absolute()) if runner.cwd else places.workspace,
            env=places.environment(runner),
            stdin=places.task_file if runner.stdin == "task" else None,
            timeout_seconds=self._setup.timeout,
            keep_bytes=stage.redactor.bytes_to_read(runner.max_output_bytes),
        )
        return await self._setup.launcher.launch(launch, attempt)

    def grade(self, case: Case, folder: Path) -> Graded | None:
        if unscored.is_kept(folder) and (rescued := self._rescue(case, folder)):
            return rescued
        if graded := grade_folder(self._suite.config.scorers, folder):
            store_score(folder, case.id, graded.grade)
        return graded

    def _rescue(self, case: Case, folder: Path) -> Graded | None:
        snapshot = RunDir(folder.absolute().parents[1]).snapshot
        stage, loop = RunResources(self._suite, snapshot), LoopThread("evalctl-scorers")
        try:
            with unchanged(_RESTORE):
                return loop.run(
                    Trial(stage, self._suite.cases[case.id], folder, self._setup.timeout).rescue()
                )
        finally:
            loop.stop()
            stage.close()

    def noop_passes(self, case: Case) -> bool | None:
        return noop_passes(self._suite, case)

    async def close(self) -> None:
        try:
            await self._setup.launcher.close()
        finally:
            if stage := self._stage:
                self._stage = None
                await asyncio.to_thread(stage.close)


def take_snapshot(suite: LoadedSuite, into: Path) -> None:
    with unchanged("Start again once the suite is no longer being written."):
        suite.copy(into)


def noop_passes(suite: LoadedSuite, case: Case) -> bool | None:
    if suite.runs_scorers:
        return None
    loaded = suite.cases[case.id]
    untouched = Manifest(".", loaded.fixture.entries)
    evidence = Evidence(loaded.record, "", RunnerReport(exit_code=0), (untouched, untouched))
    return satisfies(suite.config.scorers, evidence)


@contextmanager
def unchanged(hint: str) -> Iterator[None]:
    try:
        yield
    except Changed as changed:
        message = f"{changed.file} has changed since the suite was read."
        raise EvalctlError(Code.RUN_CONFLICT, message, hint) from None
