"""What a kind of suite offers before any of its suites is open."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from evalctl.suites.option import OptionGroup

if TYPE_CHECKING:
    from evalctl.runs.directory import RunDir
    from evalctl.runs.record import RunRecord
    from evalctl.runs.suite import Graded
    from evalctl.scores.cases import Case
    from evalctl.suites.definition import Definition
    from evalctl.suites.leaderboard import LeaderboardRules
    from evalctl.suites.results.trial_view import DeclaredRule, Explainer, TrialView


class Kind(ABC):
    """One kind of suite, such as domains. Together with its `Definition`, this is all that workflows know.

    Every kind is imported to read a command line, so its methods import what they need when they are called.
    """

    name: str
    # A directory that holds one of these files is a suite of this kind.
    marker_files: tuple[str, ...]
    # The group of the options that other kinds do not take.
    options: type[OptionGroup]
    # Its own values of `--queue`, each with a sentence for the help.
    queues: Mapping[str, str] = {}
    # Whether a run gets report.html without being asked.
    writes_html = False

    @abstractmethod
    def open_suite(self, directory: Path, *, is_snapshot: bool) -> "Definition":
        """Read and validate a suite, without running any of its code."""

    @abstractmethod
    def with_artifacts(self, view: "TrialView", folder: Path) -> "TrialView":
        """A trial's view, which so far holds its grade, with what its folder holds. No code runs."""

    @abstractmethod
    def leaderboard_rules(self) -> "LeaderboardRules": ...

    def main_list(self, view: "TrialView") -> str:
        """The list of a trial that `show` pages by default."""
        return "patch" if view.patch else "output"

    def agent_milliseconds(self, folder: Path) -> int | None:
        """How long the agent took over the trial in this folder, if that was timed."""
        from evalctl.runs.markers import read_marker

        marker = read_marker(folder)
        return sum(marker.grade.turn_ms) if marker and marker.grade.turn_ms else None

    def open_explainer(self, run: "RunDir") -> "Explainer":
        """Reads what the run's cases asked for from the run itself. No code runs."""
        from evalctl.suites.results.trial_view import Explainer

        return Explainer()

    def declared_rules(self, snapshot: Path) -> "list[DeclaredRule]":
        """The rules that apply to every case, so that a report can name those that were never in play."""
        return []

    def covers_suite(self, record: "RunRecord", snapshot: Path) -> bool:
        """Whether a run has every case of its suite. `history` asks this of many runs, so make it quick."""
        return len(record.cases) == len(self.open_suite(snapshot, is_snapshot=True).cases)

    def open_grader(self, snapshot: Path) -> "Callable[[Case, Path], Graded | None]":
        """Grades a trial's folder by the snapshot, and runs no code. Only for `Conventions.rescored`."""
        raise NotImplementedError
