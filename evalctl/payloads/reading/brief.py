"""The data of `report --brief`."""

from msgspec import Struct

from evalctl.runs.results import IncompleteReason, RunOutcome
from evalctl.scores.comparison import ChangeCounts
from evalctl.scores.gates import Gate
from evalctl.scores.totals import Verdicts
from evalctl.scores.trial import Status


class BriefBaseline(Struct, frozen=True, kw_only=True):
    """The run that this one was compared with, and how many cases changed in each way."""

    run_id: str
    counts: ChangeCounts
    p_value: float | None


class BriefMode(Struct, frozen=True, kw_only=True):
    """The trials that failed one check, or were skipped with one error code. `why` is of the first.

    `words` say what the check asks for, and are empty for an error.
    """

    id: str
    words: str
    trials: int
    case_count: int
    why: str


class BriefFailure(Struct, frozen=True, kw_only=True):
    """A case that did not pass, and its first `trial` that did not.

    `regressed` says that it passed every trial of the baseline.
    """

    id: str
    status: Status
    critical: bool
    regressed: bool
    passes: int
    graded: int
    trial: int
    why: str


class Cut(Struct, frozen=True, kw_only=True):
    """What a brief report leaves out: so many items of each list, and the ends of so many `texts`.

    A text that was cut ends in `…`, and an id in `…` and a hash.
    """

    gates: int
    failure_modes: int
    trial_errors: int
    warnings: int
    texts: int


class BriefReport(Struct, frozen=True, kw_only=True):
    """The answer of `report --brief`, whose whole envelope is under 10 KB.

    `gates` has those that did not pass first. `failures` is paged, with critical and regressed cases first,
    and `failure_count` is its whole length. A page may be shorter than --limit.
    """

    run_id: str
    suite_name: str
    outcome: RunOutcome
    incomplete_reason: IncompleteReason | None
    partial: bool
    provisional: bool
    case_count: int
    k: int
    pass_hat_1: float | None
    pass_hat_k: float | None
    verdicts: Verdicts
    skipped_trials: int
    cost_usd: float | None
    gates: tuple[Gate, ...]
    baseline: BriefBaseline | None
    failure_modes: tuple[BriefMode, ...]
    trial_errors: tuple[BriefMode, ...]
    failure_count: int
    failures: tuple[BriefFailure, ...]
    cut: Cut
