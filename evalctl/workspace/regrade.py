"""Grades stored workspace trials by a suite as it is now. Scorers run again, and the runner does not."""

import asyncio
import shutil
from pathlib import Path

from evalctl.runs.execution.regrade import CannotRegrade
from evalctl.runs.markers import MARKER
from evalctl.runs.suite import Graded
from evalctl.scores.cases import Case
from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import IncompleteTrial, read_evidence
from evalctl.workspace.grading import grade_and_store_score
from evalctl.workspace.spec.load import LoadedWorkspaceSuite
from evalctl.workspace.suite import WorkspaceSuiteBase
from evalctl.workspace.trees.copying import FileChanged, copy_entries
from evalctl.workspace.trees.listing import TreeEntries
from evalctl.workspace.trees.replicas import relinked, replicate, restamp, stamps_of, stored_stamps
from evalctl.workspace.trials.resources import store_inputs
from evalctl.workspace.trials.scoring import TrialScoring


class WorkspaceRegrader(WorkspaceSuiteBase):
    """Copies each stored trial into a new run, and scores it there."""

    def __init__(self, suite: LoadedWorkspaceSuite) -> None:
        super().__init__(suite)
        self.runs_code = suite.runs_scorers

    def changed_input(self, case: Case, stored: Case) -> str | None:
        if case.inputs == stored.inputs:
            return None
        return "Its task, diff or fixture, or a file that the runner sees, has changed since the run."

    async def regrade(self, case: Case, source: Path, folder: Path, snapshot: Path) -> Graded:
        folder, loaded = folder.absolute(), self._suite.cases[case.id]
        try:
            after = read_evidence(source).after.entries
        except IncompleteTrial:
            raise CannotRegrade("a stored file is missing or damaged.") from None
        await asyncio.to_thread(_copy_trial, source, folder, after)
        store_inputs(folder, loaded, loaded.record)
        if self.runs_code:
            resources = self._open_resources(snapshot)
            home = resources.runner_scratch.folder()
            workspace = f"{home}/{files.WORKSPACE}"
            await asyncio.to_thread(_restore, after, source, workspace)
            await TrialScoring(resources, loaded, folder, workspace, after).run_scorers()
            await resources.runner_scratch.discard(home)
        graded = await asyncio.to_thread(grade_and_store_score, self._suite.config.scorers, case.id, folder)
        if graded is None:
            raise CannotRegrade("a stored file is missing or damaged.")
        return graded


def _copy_trial(source: Path, folder: Path, after: TreeEntries) -> None:
    """All but the grade and the scorers' verdicts."""
    for file in source.iterdir():
        if file.is_file() and not file.is_symlink() and file.name not in (MARKER, files.SCORE):
            shutil.copyfile(file, folder / file.name)
    if (source / files.WORKSPACE).is_dir():
        replicate(after, source / files.WORKSPACE, folder / files.WORKSPACE, verify=False)


def _restore(after: TreeEntries, source: Path, workspace: str) -> None:
    if after and not (source / files.WORKSPACE).is_dir():
        raise CannotRegrade(
            f"the scorers need {files.WORKSPACE}/, which was deleted, or could not leave its Dask worker."
        )
    try:
        copy_entries(relinked(after, workspace), source / files.WORKSPACE, workspace)
    except FileChanged as changed:
        path = Path(changed.file).relative_to(source)
        raise CannotRegrade(
            f"{path} is no longer as the runner left it: a scorer or a later edit changed or removed it."
        ) from None
    restamp(after, stored_stamps(after, source) or stamps_of(after, source / files.WORKSPACE), workspace)
