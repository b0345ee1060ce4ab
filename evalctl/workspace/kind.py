"""Workspace suites as a kind of suite."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from evalctl.suites.kind import Kind
from evalctl.workspace.options import SPOOLCTL, WorkspaceOptions

if TYPE_CHECKING:
    from evalctl.runs.directory import RunDir
    from evalctl.runs.record import RunRecord
    from evalctl.runs.suite import Graded
    from evalctl.scores.cases import Case
    from evalctl.suites.definition import Definition
    from evalctl.suites.leaderboard import LeaderboardRules
    from evalctl.suites.results.trial_view import Explainer, TrialView


class WorkspaceKind(Kind):
    """Tasks for a coding agent, which works in a copy of a fixture."""

    name = "workspace"
    marker_files = ("suite.json",)
    options = WorkspaceOptions
    queues: Mapping[str, str] = {SPOOLCTL: "spoolctl launches a workspace suite's runners."}

    def open_suite(self, directory: Path, *, is_snapshot: bool) -> "Definition":
        from evalctl.workspace.definition import WorkspaceDefinition

        return WorkspaceDefinition(directory, is_snapshot=is_snapshot)

    def with_artifacts(self, view: "TrialView", folder: Path) -> "TrialView":
        from evalctl.workspace.trial_view import with_runner_files

        return with_runner_files(view, folder)

    def agent_milliseconds(self, folder: Path) -> int | None:
        from evalctl.workspace.evidence import runner_milliseconds

        return runner_milliseconds(folder)

    def open_explainer(self, run: "RunDir") -> "Explainer":
        from evalctl.workspace.explainer import WorkspaceExplainer

        return WorkspaceExplainer(run)

    def leaderboard_rules(self) -> "LeaderboardRules":
        from evalctl.workspace.leaderboard import WorkspaceLeaderboard

        return WorkspaceLeaderboard()

    def covers_suite(self, record: "RunRecord", snapshot: Path) -> bool:
        from evalctl.workspace.spec.load import count_cases

        return len(record.cases) == count_cases(snapshot)

    def open_grader(self, snapshot: Path) -> "Callable[[Case, Path], Graded | None]":
        from evalctl.workspace.definition import open_grader

        return open_grader(snapshot)


KIND = WorkspaceKind()
