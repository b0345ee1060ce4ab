"""The view of a run's cases that `report` shows and `report_hash` is taken of."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from msgspec import Struct, field

from evalctl.files.hashing import hash_value
from evalctl.scores.cases import CaseResult


class StatusCounts(Struct, frozen=True):
    """How many cases have each status."""

    passed: int = field(name="pass")
    fail: int
    error: int


class RunTally(Struct, frozen=True, kw_only=True):
    """A run's cases, counted by status. `ok` is true when every case has the status `pass`."""

    ok: bool
    suite: str
    case_count: int
    status_counts: StatusCounts


class ScoreRow(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One check of a case that did not pass. `report_hash` is taken without its `words`."""

    scorer: str
    id: str | None = None
    ok: bool
    label: str
    findings: tuple[dict[str, Any], ...]
    words: str = ""


def tally(suite: str, cases: Sequence[CaseResult]) -> RunTally:
    statuses = [case.status for case in cases]
    counts = StatusCounts(statuses.count("pass"), statuses.count("fail"), statuses.count("error"))
    return RunTally(
        ok=0 < counts.passed == len(cases), suite=suite, case_count=len(cases), status_counts=counts
    )


def ranked_failures(cases: Sequence[CaseResult]) -> list[CaseResult]:
    """The cases that did not pass: errors first, then the lowest mean score, then by id."""

    def rank(case: CaseResult) -> tuple[bool, float, str]:
        mean = sum(check.points for check in case.checks) / len(case.checks) if case.checks else 0
        return case.status != "error", mean, case.id

    return sorted((case for case in cases if case.status != "pass"), key=rank)


def score_rows(case: CaseResult, *, with_words: bool = True) -> tuple[ScoreRow, ...]:
    return tuple(
        ScoreRow(
            scorer=c.scorer,
            id=c.id,
            ok=c.ok,
            label=c.verdict,
            findings=c.findings,
            words=c.words if with_words else "",
        )
        for c in case.checks
    )


def report_hash(run: RunTally, cases: Sequence[CaseResult], *, with_findings: bool) -> str:
    """The same wherever and whenever the trials ran, and whatever they cost.

    With findings and one trial per case, this is upstream evalctl's hash. Any other run's covers each
    trial's outcome and failed checks.
    """
    rows: list[dict[str, Any]] = [{"id": c.id, "status": c.status, "ok": c.status == "pass"} for c in cases]
    projection: dict[str, Any] = {"run": run, "cases": rows}
    if with_findings:
        projection["failures"] = [
            {"id": c.id, "status": c.status, "scores": score_rows(c, with_words=False)}
            for c in ranked_failures(cases)
        ]
    # Trials end in few ways, so they share their rows.
    trial_row = cache(lambda outcome, failed: {"outcome": outcome, "failed": failed})
    for row, case in zip(rows, cases, strict=True):
        if not with_findings or len(case.trials) > 1:
            row["trials"] = [trial_row(trial.outcome, trial.failed) for trial in case.trials]
    return hash_value(projection)
