"""What a judge's verdicts do to a trial's grade, and what they add up to over a run."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.scores.aggregation import Example
from evalctl.scores.rates import Interval, wilson_interval
from evalctl.scores.trial import JUDGED, Grade, JudgeVerdict, Judgment, TrialError, outcome_of
from evalctl.scores.undecided import unless_undecided


class CriterionScore(Struct, frozen=True, kw_only=True):
    """How many trials got each verdict on one criterion.

    `rate` is the share that passed, of those that passed or failed. `errors` got an answer that could not be
    used, and `missing` were never put to a judge. `example` is the first failure, or else the first error.
    """

    id: str
    criterion: str
    gate: bool
    passed: int
    failed: int
    not_applicable: int
    errors: int
    missing: int
    rate: float | None
    interval: Interval | None
    example: Example | None

    @property
    def undecided(self) -> int:
        return self.errors + self.missing


def with_judgments(grade: Grade, judgments: Sequence[Judgment]) -> Grade:
    """The grade with these judgments, in place of any that it had.

    A trial that would pass is skipped for as long as a gating criterion has no verdict.
    """
    if not grade.can_be_judged or not (judgments or grade.judgments):
        return grade
    gating = [judgment for judgment in judgments if judgment.gate]
    checks = (
        *(check for check in grade.checks if check.scorer != JUDGED),
        *(judgment.as_check() for judgment in gating if judgment.verdict in ("pass", "fail")),
    )
    grade = structs.replace(
        grade, outcome=outcome_of(checks), checks=checks, error=None, judgments=tuple(judgments)
    )
    undecided = next((judgment for judgment in gating if not judgment.is_decided), None)
    if undecided is None or grade.outcome == "failed":
        return unless_undecided(grade)
    message = (
        f'The gating criterion "{undecided.id}" has no verdict. {undecided.reason or "No judge was asked."}'
    )
    return structs.replace(grade, outcome="skipped", error=TrialError(Code.NO_VERDICT.value, message))


class CriterionTally:
    """The running totals of one criterion's verdicts. Its first judgment gives it its wording."""

    def __init__(self, first: Judgment) -> None:
        self._first, self._gate = first, False
        self._verdicts: Counter[JudgeVerdict] = Counter()
        self._examples: dict[JudgeVerdict, Example] = {}
        self._cases: set[str] = set()

    def add(self, case: str, trial: int, judgment: Judgment) -> None:
        self._gate |= judgment.gate
        self._verdicts[judgment.verdict] += 1
        self._examples.setdefault(judgment.verdict, Example(case, trial, judgment.reason))
        if judgment.verdict in ("pass", "fail"):
            self._cases.add(case)

    def score(self) -> CriterionScore:
        verdicts, cases = self._verdicts, len(self._cases)
        rate = verdicts["pass"] / (verdicts["pass"] + verdicts["fail"]) if cases else None
        return CriterionScore(
            id=self._first.id,
            criterion=self._first.criterion,
            gate=self._gate,
            passed=verdicts["pass"],
            failed=verdicts["fail"],
            not_applicable=verdicts["not_applicable"],
            errors=verdicts["error"],
            missing=verdicts["missing"],
            rate=rate,
            # n is cases, not trials, because the trials of one case are not independent.
            interval=None if rate is None else wilson_interval(rate * cases, cases),
            example=self._examples.get("fail") or self._examples.get("error"),
        )


class JudgmentAggregator:
    """The running totals of every criterion of a run."""

    def __init__(self) -> None:
        self._tallies: dict[str, CriterionTally] = {}

    def add(self, case: str, trial: int, grade: Grade) -> None:
        for judgment in grade.judgments:
            if judgment.id not in self._tallies:
                self._tallies[judgment.id] = CriterionTally(judgment)
            self._tallies[judgment.id].add(case, trial, judgment)

    def scores(self) -> tuple[CriterionScore, ...]:
        """Gating criteria first, and then the weakest."""
        scores = (tally.score() for tally in self._tallies.values())
        return tuple(sorted(scores, key=lambda s: (not s.gate, s.rate is None, s.rate or 0, s.id)))
