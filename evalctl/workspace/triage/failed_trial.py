"""One trial of a coding agent that did not pass."""

from functools import cached_property

from evalctl.scores.trial import Check, Grade
from evalctl.workspace.evidence import STDERR, WorkspaceEvidence
from evalctl.workspace.spec.load import LoadedCase

_LINES_QUOTED = 3


class FailedWorkspaceTrial:
    """`passed_once` says that another trial of the same case passed."""

    def __init__(
        self, case: LoadedCase, evidence: WorkspaceEvidence, grade: Grade, passed_once: bool
    ) -> None:
        self.case, self.evidence, self.grade, self.passed_once = case, evidence, grade, passed_once
        self.runner, self.expect = evidence.runner, evidence.expect
        self.failed = [check for check in grade.checks if check.fails or check.error]

    @cached_property
    def stderr(self) -> str:
        return _last_lines(self.evidence.text(STDERR))

    @property
    def changed(self) -> list[str]:
        return [change.path for change in self.evidence.changes if change.kind != "directory"]

    @property
    def exited_badly(self) -> bool:
        return self.runner.exit_code not in (None, 0, self.expect.get("exit_code"))

    def output_of(self, check: Check) -> str:
        """The end of what a scorer had to say."""
        return _last_lines(next((note.text for note in self.grade.notes if note.about == check.scorer), ""))

    def is_the_solution(self) -> bool:
        """Whether the agent left the very files that the case's solution does."""
        if self.case.solution is None:
            return False
        solved, left = (
            {
                entry.path: entry.sha256
                for entry in entries
                if entry.sha256 and "__pycache__" not in entry.path
            }
            for entries in (
                self.case.fixture.entries + self.case.solution.entries,
                self.evidence.after.entries,
            )
        )
        return solved == left


def _last_lines(text: str) -> str:
    lines = [line.strip() for line in text[-2000:].splitlines() if any(map(str.isalnum, line))]
    return " / ".join(lines[-_LINES_QUOTED:])[-400:]
