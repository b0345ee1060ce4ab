"""A workspace suite with its runner, as the engine sees any suite."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.removal import remove_if_possible
from evalctl.files.scratch import remove_abandoned_scratch
from evalctl.runs.directory import RunDir
from evalctl.runs.markers import MARKER
from evalctl.runs.suite import Attempt, Graded
from evalctl.sandbox.launch import Launcher, ProcessResult
from evalctl.scores.cases import Case
from evalctl.scores.trial import Grade
from evalctl.workspace.evidence import (
    VERDICTS,
    WORKSPACE,
    IncompleteTrial,
    RunnerReport,
    TreeManifest,
    WorkspaceEvidence,
    read_evidence,
)
from evalctl.workspace.grading import grade_and_store_score, satisfies
from evalctl.workspace.integrations.inferctl.capture import Inferctl
from evalctl.workspace.runners.agent import CodingAgent
from evalctl.workspace.runners.command_line import ProgramPaths, is_in_workspace
from evalctl.workspace.scorers.program import could_not_start
from evalctl.workspace.spec.case_settings import scorer_of_case
from evalctl.workspace.spec.load import LoadedWorkspaceSuite
from evalctl.workspace.trials.agent_turn import AgentTurn
from evalctl.workspace.trials.confinement import Confinement, runner_variables
from evalctl.workspace.trials.kept_work import PathUnavailable, score_kept_work
from evalctl.workspace.trials.resources import (
    RunResources,
    refusing_changed_files,
    run_and_close,
)
from evalctl.workspace.trials.scoring import WorkChanged, can_be_rescored
from evalctl.workspace.trials.setups import SetupFailed
from evalctl.workspace.trials.trial import WorkspaceTrial

_RESTORE = "Restore it, or start a new run."


class WorkspaceSuiteBase:
    """What a run and a regrade of a workspace suite both offer the engine."""

    def __init__(self, suite: LoadedWorkspaceSuite, launcher: Launcher | None = None) -> None:
        self._suite, self._launcher = suite, launcher
        self._resources: RunResources | None = None

    def snapshot(self, into: Path) -> None:
        with refusing_changed_files("Start again once the suite is no longer being written."):
            self._suite.copy(into)

    def load(self) -> None:
        remove_abandoned_scratch()

    def noop_passes(self, case: Case) -> bool | None:
        loaded = self._suite.cases[case.id]
        if self._suite.runs_scorers or loaded.spec.setup:
            return None
        untouched = TreeManifest(".", loaded.fixture.entries)
        evidence = WorkspaceEvidence(loaded.spec.expect, "", RunnerReport(exit_code=0), untouched, untouched)
        return satisfies(self._suite.config.scorers, evidence)

    async def close(self) -> None:
        if resources := self._resources:
            self._resources = None
            await resources.close()

    def _open_resources(self, snapshot: Path) -> RunResources:
        self._resources = self._resources or RunResources(self._suite, snapshot, self._launcher)
        return self._resources


class WorkspaceSuite(WorkspaceSuiteBase):
    """The cases of a run, each attempted by starting the runner in a copy of its fixture."""

    def __init__(
        self,
        suite: LoadedWorkspaceSuite,
        cases: Sequence[Case],
        agent: CodingAgent,
        launcher: Launcher | None,
        inferctl: Inferctl,
    ) -> None:
        super().__init__(agent.with_secrets(suite), launcher)
        self.cases, self._agent, self._runner, self._inferctl = cases, agent, agent.runner, inferctl
        self._runs_elsewhere = False

    def snapshot(self, into: Path) -> None:
        super().snapshot(into)
        if (overlay := self._agent.overlay) is not None:
            with refusing_changed_files("Start again once the overlay is no longer being written."):
                overlay.tree.store(into)

    def load_grader(self) -> None:
        """Grading reads files, and imports nothing."""
        self._runs_elsewhere = True

    async def check(self, first: Attempt) -> None:
        """A command line that cannot start is an error of its case, as in upstream evalctl."""
        if missing := self._agent.missing_program():
            raise missing
        await Confinement(self._suite, first.snapshot).check(self._runner)

    async def attempt(self, attempt: Attempt) -> Graded:
        try:
            with refusing_changed_files(_RESTORE):
                resources = self._open_resources(attempt.snapshot)
                trial = self._trial(resources, attempt.case, attempt.folder)
                return await trial.play(partial(self._launch, resources, attempt))
        except OSError as error:
            place = f" at {error.filename}" if error.filename else ""
            raise EvalctlError(
                Code.SCORER_FAILED,
                f'The files of case "{attempt.case.id}" cannot be written{place}: {error.strerror or error}.',
                "Free some space, here and in TMPDIR, or correct the permissions. Finished trials are kept.",
            ) from error

    def grade(self, case: Case, folder: Path) -> Graded | None:
        """Scorers' programs run on the kept work if one was interrupted, or gave no verdict."""
        scorers = self._suite.config.scorers
        graded = grade_and_store_score(scorers, case.id, folder)
        if not self._suite.runs_scorers or not (graded is None or self._wants_rescoring(graded.grade)):
            return graded
        if not self._score_again(case, folder.absolute()):
            return graded
        graded = grade_and_store_score(scorers, case.id, folder)
        return graded and structs.replace(graded, awaits_repair=self._lacks_a_program(case, graded.grade))

    def _lacks_a_program(self, case: Case, grade: Grade) -> bool:
        """One that is to be in the workspace is left out, since another attempt may put it there."""
        unstarted = {(check.scorer, check.id) for check in grade.checks if could_not_start(check)}
        entries = (entry for entry in self._suite.config.scorers if (entry.name, entry.id) in unstarted)
        spec = self._suite.cases[case.id].spec
        return any(not is_in_workspace(scorer_of_case(entry, spec)) for entry in entries)

    def _wants_rescoring(self, grade: Grade) -> bool:
        """Not here, if the programs are installed on other machines."""
        is_scorers = grade.error is not None and grade.error.code == Code.SCORER_CASE_FAILED
        is_open = grade.needs_new_attempt and is_scorers and any(map(can_be_rescored, grade.checks))
        return is_open and not self._runs_elsewhere

    def _score_again(self, case: Case, folder: Path) -> bool:
        """False if the work is incomplete."""
        try:
            evidence = read_evidence(folder)
            if evidence.runner.disk_full or not (folder / WORKSPACE).is_dir():
                return False
            for stale in (MARKER, VERDICTS):
                remove_if_possible(folder / stale)
            resources = RunResources(self._suite, RunDir(folder.parents[1]).snapshot)
            with refusing_changed_files(_RESTORE), suppress(WorkChanged):
                run_and_close(
                    resources, score_kept_work(resources, self._suite.cases[case.id], folder, evidence)
                )
                return True
        except IncompleteTrial:
            pass
        except SetupFailed as failure:
            message = f'The work of case "{case.id}" is kept, and cannot be scored yet. {failure}'
            raise EvalctlError(Code.SCORER_FAILED, message, "Remove the cause, and resume.") from None
        except PathUnavailable as cause:
            message = f'The work of case "{case.id}" cannot be scored: {cause}.'
            raise EvalctlError(Code.SCORER_FAILED, message, "Create that directory.") from None
        return False

    def _trial(self, resources: RunResources, case: Case, folder: Path) -> WorkspaceTrial:
        return WorkspaceTrial(resources, self._suite.cases[case.id], folder, self._timeout(case))

    def _timeout(self, case: Case) -> float:
        return self._suite.cases[case.id].spec.timeout_seconds or self._runner.timeout_seconds

    async def _launch(self, resources: RunResources, attempt: Attempt, paths: ProgramPaths) -> ProcessResult:
        await self._inferctl.capture(attempt.folder)
        env = self._suite.cases[attempt.case.id].spec.env
        own = paths.expand_values(runner_variables(self._suite, env, is_named=self._agent.is_named))
        return await AgentTurn(self._agent, resources, attempt, self._timeout(attempt.case), own).take(paths)
