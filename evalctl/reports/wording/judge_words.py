"""A judge's verdicts and scores, worded the same for every kind of report."""

from collections.abc import Sequence

from evalctl.contract.words import count
from evalctl.reports.wording.tone import Tone
from evalctl.runs.record import JUDGE
from evalctl.runs.results import Results
from evalctl.scores.judgments import CriterionScore
from evalctl.scores.rates import Interval, percent
from evalctl.scores.trial import JudgeVerdict, Judgment

TITLE = "Judged criteria"

VERDICTS: dict[JudgeVerdict, str] = {
    "pass": "pass",
    "fail": "fail",
    "not_applicable": "not applicable",
    "error": "no usable answer",
    "missing": "not judged",
}


def scores_to_show(results: Results) -> list[CriterionScore]:
    """A run with no judge has nothing to say of its soft criteria."""
    return [score for score in results.judged if score.gate or JUDGE in results.participants]


def judgments_to_show(judgments: Sequence[Judgment]) -> Sequence[Judgment]:
    """Nor has a trial that no judge has read."""
    return judgments if any(each.gate or each.verdict != "missing" for each in judgments) else ()


def kind(gate: bool) -> str:
    return "gate" if gate else "soft"


def tally(score: CriterionScore) -> str:
    """`8 passed, 2 failed, 1 not judged`."""
    counts = {
        "passed": score.passed,
        "failed": score.failed,
        VERDICTS["not_applicable"]: score.not_applicable,
        f"with {VERDICTS['error']}": score.errors,
        VERDICTS["missing"]: score.missing,
    }
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def tone(score: CriterionScore) -> Tone:
    if score.failed and score.gate:
        return "bad"
    return "doubt" if score.failed or score.undecided else "good" if score.passed else "plain"


def span(interval: Interval | None) -> str:
    return f"{percent(interval.low)} to {percent(interval.high)}" if interval else ""


def verdict(judgment: Judgment) -> str:
    """`fail`, or `pass, after 1 unusable answer`."""
    errors = judgment.earlier_errors
    return VERDICTS[judgment.verdict] + (f", after {count(errors, 'unusable answer')}" if errors else "")


def is_met(judgment: Judgment) -> bool | None:
    """None where there is no verdict."""
    return judgment.verdict != "fail" if judgment.is_decided else None
