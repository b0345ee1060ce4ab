"""Rules that a trace shows too little to decide: what they do to a grade, and what a run's rules add up to.

An undecided trial is neither a pass nor a failure in any score. To a gate it is not a pass.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.words import clip
from evalctl.scores.aggregation import Example
from evalctl.scores.cases import CaseResult
from evalctl.scores.trial import Grade, TrialError

# In place of a rule's id, where the cause is in no one rule.
WHOLE_CONVERSATION = "any"

_MESSAGE_LENGTH = 400
_MOST_TOOLS = 50


class RuleTally(Struct, frozen=True, kw_only=True):
    """In how many conversations an invariant was broken, kept, never tested, and left undecided.

    `why_undecided` is the first that left it undecided.
    """

    id: str
    soft: bool
    broken: int
    kept: int
    untested: int
    undecided: int
    why_undecided: Example | None


class UnknownTool(Struct, frozen=True):
    """A tool that the domain lacks, and how many conversations called it."""

    name: str
    conversations: int


class TraceScores(Struct, frozen=True, kw_only=True):
    """What a run of traces came to, rule by rule, the most broken first.

    `undecided` counts the conversations that broke no rule which can fail one, and left such a rule
    undecided. `unknown_tools` holds the 50 that were called most.
    """

    conversations: int
    passed: int
    failed: int
    undecided: int
    rules: tuple[RuleTally, ...]
    unknown_tools: tuple[UnknownTool, ...]


def unless_undecided(grade: Grade) -> Grade:
    """A trial that would pass is skipped if a rule that could have failed it is undecided."""
    open_rules = [each for each in grade.undecided if not each.soft]
    if grade.outcome != "passed" or not open_rules:
        return grade
    names = ", ".join(each.id for each in open_rules if each.id != WHOLE_CONVERSATION)
    message = f"Undecided: {names}. {open_rules[0].why}" if names else open_rules[0].why
    error = TrialError(Code.UNDECIDED.value, clip(message, _MESSAGE_LENGTH))
    return structs.replace(grade, outcome="skipped", error=error)


def undecided_as_unpassed(cases: Sequence[CaseResult]) -> list[CaseResult]:
    """Traces as a gate counts them. None can be attempted again, so an undecided one is graded for good."""
    return [structs.replace(case, graded=1, skipped=0) if case.is_undecided else case for case in cases]


class TraceAggregator:
    """The running totals of a run's rules. `rules` says of each, by its id, whether it is soft."""

    def __init__(self, rules: Mapping[str, bool]) -> None:
        self._rules = rules
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[str, Example] = {}
        self._tools: Counter[str] = Counter()

    def add(self, case: str, trial: int, grade: Grade) -> None:
        self._counts.update((check.name, "kept" if check.ok else "broken") for check in grade.checks)
        self._tools.update(grade.unknown_tools)
        for each in grade.undecided:
            self._counts[each.id, "undecided"] += 1
            self._examples.setdefault(each.id, Example(case, trial, each.why))

    def scores(self, cases: Sequence[CaseResult]) -> TraceScores:
        tallies = (self._tally(id, len(cases)) for id in self._rules)
        tools = sorted(self._tools.items(), key=lambda each: (-each[1], each[0]))[:_MOST_TOOLS]
        return TraceScores(
            conversations=len(cases),
            passed=sum(case.verdict == "passed" for case in cases),
            failed=sum(case.verdict == "failed" for case in cases),
            undecided=sum(case.is_undecided for case in cases),
            rules=tuple(
                sorted(tallies, key=lambda rule: (-rule.broken, -rule.undecided, -rule.kept, rule.id))
            ),
            unknown_tools=tuple(UnknownTool(*each) for each in tools),
        )

    def _tally(self, id: str, total: int) -> RuleTally:
        broken, kept, undecided = (self._counts[id, state] for state in ("broken", "kept", "undecided"))
        return RuleTally(
            id=id,
            soft=self._rules[id],
            broken=broken,
            kept=kept,
            untested=total - broken - kept - undecided,
            undecided=undecided,
            why_undecided=self._examples.get(id),
        )
