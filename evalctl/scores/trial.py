"""What grading says of one trial, in terms that every kind of suite shares."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

Outcome = Literal["passed", "failed", "skipped"]
Status = Literal["error", "fail", "pass"]

_STATUSES: dict[Outcome, Status] = {"passed": "pass", "failed": "fail", "skipped": "error"}


class Check(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing that was checked.

    `scorer` is the kind of check and `id` tells it from others of that kind; neither may hold a time or
    a path, because they feed `report_hash`. A check that is not `required` never fails a trial. Each
    finding has a `why`.
    """

    scorer: str
    id: str | None = None
    ok: bool
    required: bool = True
    findings: tuple[dict[str, Any], ...] = ()

    @property
    def name(self) -> str:
        return self.id or self.scorer

    @property
    def fails(self) -> bool:
        return self.required and not self.ok

    @property
    def why(self) -> str:
        return str(self.findings[0].get("why", "")) if self.findings else ""


class TrialError(Struct, frozen=True):
    """Why a trial stopped before its natural end."""

    code: str
    message: str


class Grade(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A skipped trial has an `error`. A failed one has too, if the agent broke a rule before the error."""

    outcome: Outcome
    checks: tuple[Check, ...] = ()
    error: TrialError | None = None
    turn_ms: tuple[int, ...] = ()

    @property
    def status(self) -> Status:
        return _STATUSES[self.outcome]


def outcome_of(checks: Iterable[Check]) -> Outcome:
    return "failed" if any(check.fails for check in checks) else "passed"
