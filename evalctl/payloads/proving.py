"""The data of `validate`, `lint` and `audit`."""

from msgspec import Struct

from evalctl.scores.gates import Gate
from evalctl.suites.definition import PendingItem
from evalctl.suites.results.audit import AppliedFix, BlindSpot, RuleAudit, SharedFix, Survivor
from evalctl.suites.results.lint import LintResult


class AuditSummary(Struct, frozen=True, kw_only=True):
    """How many mutants the suite's checks caught.

    `mutants` is `caught` plus `survived`, and leaves out the `accepted`. With none, the rate is null.
    Blind spots are outside the rate.
    """

    case_count: int
    mutants: int
    caught: int
    survived: int
    accepted: int
    catch_rate: float | None
    unaudited: int
    blind_spots: int
    accepted_blind_spots: int


class Unaudited(Struct, frozen=True):
    """A case that could not be audited."""

    case: str
    reason: str


class AuditData(Struct, frozen=True, kw_only=True):
    """The answer of `audit`.

    `survivors` is paged. `blind_spots` is cut at --limit and `unaudited` at 50, and the summary counts them
    all. With --apply, `applied` is what was written, and the rest is of the suite as it then stands.
    """

    suite: str
    summary: AuditSummary
    rules: tuple[RuleAudit, ...]
    survivors: tuple[Survivor, ...]
    shared_fixes: tuple[SharedFix, ...]
    blind_spots: tuple[BlindSpot, ...]
    applied: tuple[AppliedFix, ...]
    unaudited: tuple[Unaudited, ...]
    gates: tuple[Gate, ...]


class LintData(LintResult, frozen=True, kw_only=True):
    """The answer of `lint`.

    `cases` is paged. `problems` are those of the whole suite, and the summary counts the cases' too.
    """

    suite: str


class ValidateData(Struct, frozen=True, kw_only=True):
    """The answer of `validate`.

    `pending` is paged, and `pending_count` is its whole length. --strict adds the gate `strict`.
    """

    suite: str
    kind: str
    case_count: int
    valid: bool
    provisional: bool
    pending: tuple[PendingItem, ...]
    pending_count: int
    gates: tuple[Gate, ...]
