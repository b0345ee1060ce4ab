"""Grades stored workspace trials by a suite as it is now. Scorers run again, and the runner does not."""

import asyncio
import shutil
from pathlib import Path

from evalctl.runs.execution.regrade import CannotRegrade
from evalctl.runs.markers import MARKER
from evalctl.runs.suite import Graded
from evalctl.scores.cases import Case
from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import IncompleteTrial, TreeManifest, WorkspaceEvidence, read_evidence
from evalctl.workspace.grading import grade_and_store_score
from evalctl.workspace.spec.load import LoadedCase, LoadedWorkspaceSuite
from evalctl.workspace.suite import WorkspaceSuiteBase
from evalctl.workspace.trees.replicas import replicate
from evalctl.workspace.trials.kept_work import PathUnavailable, kept_entries, score_kept_work
from evalctl.workspace.trials.resources import RunResources, store_inputs
from evalctl.workspace.trials.scoring import WorkChanged
from evalctl.workspace.trials.setups import SetupFailed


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
            evidence = read_evidence(source)
        except IncompleteTrial:
            raise CannotRegrade("a stored file is missing or damaged.") from None
        await asyncio.to_thread(_copy_trial, source, folder, evidence.after)
        store_inputs(folder, loaded, loaded.record)
        if self.runs_code:
            await _score(self._open_resources(snapshot), loaded, folder, evidence)
        graded = await asyncio.to_thread(grade_and_store_score, self._suite.config.scorers, case.id, folder)
        if graded is None:
            raise CannotRegrade("a stored file is missing or damaged.")
        return graded


def _copy_trial(source: Path, folder: Path, after: TreeManifest) -> None:
    """All but the grade and the scorers' verdicts."""
    for file in source.iterdir():
        if file.is_file() and not file.is_symlink() and file.name not in (MARKER, files.SCORE):
            shutil.copyfile(file, folder / file.name)
    if (left := source / files.ARTIFACTS).is_dir() and not left.is_symlink():
        shutil.copytree(left, folder / files.ARTIFACTS, symlinks=True)
    if (kept := source / files.WORKSPACE).is_dir():
        replicate(kept_entries(after, kept), kept, folder / files.WORKSPACE, verify=False)


async def _score(
    resources: RunResources, case: LoadedCase, folder: Path, evidence: WorkspaceEvidence
) -> None:
    if evidence.after.entries and not (folder / files.WORKSPACE).is_dir():
        raise CannotRegrade(
            f"the scorers need {files.WORKSPACE}/, which was deleted, or could not leave its Dask worker."
        )
    try:
        await score_kept_work(resources, case, folder, evidence)
    except WorkChanged as changed:
        path = Path(changed.file).relative_to(folder)
        raise CannotRegrade(
            f"{path} is no longer as the runner left it: it was changed or removed."
        ) from None
    except SetupFailed as failure:
        raise CannotRegrade(str(failure)) from None
    except PathUnavailable as cause:
        raise CannotRegrade(f"{cause}. Create that directory.") from None
