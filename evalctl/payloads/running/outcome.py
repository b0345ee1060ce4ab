"""The data of the verbs that run a suite, and of `report` and `compare`."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from evalctl.runs.results import IncompleteReason, RunOutcome, Summary
from evalctl.scores.cases import TrialResult, Verdict
from evalctl.scores.comparison import Comparison
from evalctl.scores.gates import Gate
from evalctl.scores.projection import ScoreRow
from evalctl.scores.rates import Interval
from evalctl.scores.totals import Scores
from evalctl.scores.trial import Status
from evalctl.scores.usage import Usage


class Totals(Struct, frozen=True):
    """The whole length of each list that may be cut. `report --list` pages them."""

    tags: int
    soft_rules: int
    failure_modes: int
    judged: int


class RunData(Summary, frozen=True, kw_only=True):
    """The answer of `run`.

    `existing` is present, and true, when a finished run was returned and nothing was run.
    """

    run_dir: str
    report_html: str | None
    totals: Totals
    fail_on_fail_triggered: bool
    existing: bool | UnsetType = UNSET


class ReplayData(RunData, frozen=True, kw_only=True):
    """The answer of `replay`: the new run, and the run whose failed cases it repeats."""

    replayed_from: str
    cases_replayed: int


class RegradeData(RunData, frozen=True, kw_only=True):
    """The answer of `regrade`: the new run, and the run whose trials it grades."""

    regraded_from: str


class NothingToReplay(Struct, frozen=True, kw_only=True):
    """The answer of `replay` when the source run has no failed case."""

    replayed_from: str
    cases_replayed: Literal[0]


class CaseRow(Struct, frozen=True, kw_only=True):
    """One case, and what its trials add up to."""

    id: str
    status: Status
    ok: bool
    verdict: Verdict
    passes: int
    graded: int
    skipped: int
    interval: Interval | None
    critical: bool


class FailureRow(Struct, frozen=True, kw_only=True):
    """A case that did not pass. Each score is as it stood in the first trial that failed it."""

    id: str
    status: Status
    scores: tuple[ScoreRow, ...]
    trials: tuple[TrialResult, ...]


class ReportData(Summary, frozen=True, kw_only=True):
    """The answer of `report`.

    `partial` marks a run that is incomplete or stopped early. `failures` and `report_hash` cover every case,
    on every page.
    """

    partial: bool
    totals: Totals
    failures: tuple[FailureRow, ...]
    cases: tuple[CaseRow, ...]


class WrittenFile(Struct, frozen=True, kw_only=True):
    """A document that `--out` wrote."""

    format: str
    path: str
    bytes: int


class WrittenReport(WrittenFile, frozen=True, kw_only=True):
    """The answer of `report --out`.

    `with_trials` is true for HTML that was made from a run's directory, and so can show its trials.
    """

    run_id: str
    outcome: RunOutcome
    stopped_early: bool
    report_hash: str
    with_trials: bool


class CompareData(Struct, frozen=True, kw_only=True):
    """The answer of `compare`.

    All but `baseline` is the newer run's, under the gates of this call. `baseline.cases` is paged.
    """

    run_id: str
    suite: str
    outcome: RunOutcome
    incomplete_reason: IncompleteReason | None
    stopped_early: bool
    gates: tuple[Gate, ...]
    scores: Scores
    usage: Usage
    provisional: bool
    baseline: Comparison
