"""One trial of a coding agent that did not pass."""

from collections.abc import Iterator, Sequence

from evalctl.scores.trial import Check
from evalctl.workspace.evidence import STDERR, WorkspaceEvidence
from evalctl.workspace.grading import apply_scorer, grade_evidence, scorer_output
from evalctl.workspace.scorers.per_test.required import Shortfall
from evalctl.workspace.scorers.tests import stored_shortfall
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.spec.load import LoadedCase
from evalctl.workspace.trees.listing import TreeEntries

_LINES_QUOTED = 3


class FailedWorkspaceTrial:
    """The facts of one trial that the rules of triage read.

    A rule decides by typed fields, and by what the runner or the tests printed. It may quote a sentence of
    ours, and never looks inside one. `passed_once` says that another trial of the same case passed.
    """

    def __init__(
        self, case: LoadedCase, scorers: Sequence[ScorerEntry], evidence: WorkspaceEvidence, passed_once: bool
    ) -> None:
        self.case, self._scorers, self.evidence, self.passed_once = case, scorers, evidence, passed_once
        self.runner, self.expect = evidence.runner, evidence.expect
        self.grade = grade_evidence(scorers, evidence)
        self.failed = [check for check in self.grade.checks if check.fails or check.error]
        self.stderr = _last_lines(evidence.text(STDERR))
        self.changed = [change.path for change in evidence.changes if change.kind != "directory"]
        self.exited_badly = self.runner.exited_badly(self.expect)

    @property
    def tests_output(self) -> str:
        """The end of what the tests printed, for the first tests scorer that has anything to say."""
        verdicts = (apply_scorer(entry, self.evidence) for entry in self._scorers if entry.name == "tests")
        return _last_lines(next((verdict.printed for verdict in verdicts if verdict and verdict.note), ""))

    def shortfalls(self) -> Iterator[tuple[Check, Shortfall]]:
        """Each `tests` check that failed, with what its report showed."""
        for check in self.failed:
            if check.scorer == "tests" and not check.error:
                yield check, stored_shortfall(ScorerEntry(name=check.scorer, id=check.id), self.evidence)

    def output_of(self, check: Check) -> str:
        """The end of what a scorer had to say."""
        return _last_lines(scorer_output(self.grade, check))

    def is_the_solution(self) -> bool:
        """Whether the agent left the very files that the case's solution does."""
        if self.case.solution is None:
            return False
        solved = self.case.fixture.entries + self.case.solution.entries
        return _file_hashes(solved) == _file_hashes(self.evidence.after.entries)


def _file_hashes(entries: TreeEntries) -> dict[str, str]:
    return {entry.path: entry.sha256 for entry in entries if entry.sha256 and "__pycache__" not in entry.path}


def _last_lines(text: str) -> str:
    lines = [line.strip() for line in text[-2000:].splitlines() if any(map(str.isalnum, line))]
    return " / ".join(lines[-_LINES_QUOTED:])[-400:]
