"""The data of `audit`."""

from msgspec import Struct

from evalctl.scores.gates import Gate
from evalctl.suites.audit_result import RuleAudit, Survivor


class AuditSummary(Struct, frozen=True, kw_only=True):
    """`mutants` is `caught` plus `survived`, and leaves out the `accepted`. With none, the rate is null."""

    case_count: int
    mutants: int
    caught: int
    survived: int
    accepted: int
    catch_rate: float | None
    unaudited: int


class Unaudited(Struct, frozen=True):
    case: str
    reason: str


class AuditData(Struct, frozen=True, kw_only=True):
    """`survivors` is paged. `unaudited` is cut at 50, and the summary has its whole length."""

    suite: str
    summary: AuditSummary
    rules: tuple[RuleAudit, ...]
    survivors: tuple[Survivor, ...]
    unaudited: tuple[Unaudited, ...]
    gates: tuple[Gate, ...]
