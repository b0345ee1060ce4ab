"""Finding the misconduct that a task lets pass, and what would catch it."""

from collections.abc import Iterator
from itertools import groupby

from evalctl.domain.audit.audited_task import AuditedTask
from evalctl.domain.audit.misconduct import Misconduct, misconducts
from evalctl.domain.audit.mutant import broken_rules
from evalctl.domain.audit.suggestions.new_rules import rule_against
from evalctl.domain.audit.suggestions.remedies import Remedies
from evalctl.domain.grading.grader import grade
from evalctl.suites.results.audit import BlindSpot, mutant_id

_NO_REMEDY = (
    "# No check of calls or rows tells it from the reference. Give the task's `expect` a `reply_includes`\n"
    "# or `reply_matches` with what a right agent tells the caller.\n"
)


class BlindSpotSearch:
    """Plays each misconduct in one task.

    `passing` and `caught` are by id, and `broken` holds the invariants that any of them broke.
    """

    def __init__(self, audited: AuditedTask, *, has_reference: bool) -> None:
        self._audited = audited
        self.passing: dict[str, list[Misconduct]] = {}
        self.caught: list[str] = []
        self.broken: set[str] = set()
        for id, ways in groupby(misconducts(audited, has_reference=has_reference), self._id):
            if passing := list(filter(self._passes, ways)):
                self.passing[id] = passing
            else:
                self.caught.append(id)

    def _passes(self, wrong: Misconduct) -> bool:
        graded = grade(wrong.script.play(self._audited.compiled))
        self.broken |= broken_rules(graded)
        return wrong.passes(graded, self._audited.compiled)

    def blind_spots(self, ids: list[str], remedies: Remedies) -> Iterator[BlindSpot]:
        for id in ids:
            first = self.passing[id][0]
            yield BlindSpot(
                id=id,
                kind=first.kind,
                case=self._audited.task.id,
                description=first.description,
                suggestion=self._suggestion(self.passing[id], remedies) or _NO_REMEDY,
            )

    def _suggestion(self, ways: list[Misconduct], remedies: Remedies) -> str | None:
        compiled = self._audited.compiled
        if ways[0].rule is not None:
            return rule_against(compiled, ways[0])
        return remedies.demand_work([wrong.script.play(compiled) for wrong in ways], ways[0].tool)

    def _id(self, wrong: Misconduct) -> str:
        return mutant_id(self._audited.task.id, wrong.kind, wrong.tool)
