"""The data of `judge` and `calibrate`."""

from typing import Literal

from msgspec import Struct

from evalctl.payloads.running.outcome import RunData
from evalctl.runs.judge import JudgeWork
from evalctl.runs.record import Participant
from evalctl.scores.calibration import Agreement, Estimate
from evalctl.scores.trial import Decision, JudgeVerdict
from evalctl.scores.usage import Usage


class JudgePlan(JudgeWork, frozen=True, kw_only=True):
    """The answer of `judge --dry-run`.

    `run_id` is the run that would hold the verdicts. It is a regrade of `regraded_from` if the criteria or
    the judge are not those of the run that was named.
    """

    dry_run: Literal[True]
    run_id: str
    regraded_from: str | None
    judge: Participant
    provider: str
    region: str | None
    max_cost: float | None
    prices_date: str


class VerdictRow(Struct, frozen=True, kw_only=True):
    """The judge's verdict on one criterion in one trial. `id` is for --cursor."""

    id: str
    case: str
    trial: int
    criterion: str
    gate: bool
    verdict: JudgeVerdict
    reason: str
    quote: str | None


class JudgeData(RunData, frozen=True, kw_only=True):
    """The answer of `judge`: the run that holds the verdicts.

    `spent` is this command's use of the judge, and `undecided` counts the verdicts that are still wanted.
    `flagged` is paged, and holds each failure and then each error.
    """

    regraded_from: str | None
    spent: Usage
    undecided: int
    flagged: tuple[VerdictRow, ...]


class WrittenSample(Struct, frozen=True, kw_only=True):
    """The answer of `calibrate --sample`. The file has `rows`, of the `population` that the run has."""

    run_id: str
    path: str
    rows: int
    population: int


class LabelCounts(Struct, frozen=True, kw_only=True):
    """What became of a file's rows.

    An `unmatched` row is of a conversation or a criterion that the run lacks. An `unjudged` one has no
    verdict.
    """

    used: int
    blank: int
    unmatched: int
    unjudged: int


class CriterionCalibration(Struct, frozen=True, kw_only=True):
    """How the judge did on one criterion. `judged` trials have a verdict, and `labelled` ones a label too.

    A pass is the positive. `judged_rate` is the judge's own pass rate, and `corrected` that without its bias.
    """

    id: str
    gate: bool
    judged: int
    labelled: int
    agreed: int
    true_positive_rate: Agreement | None
    true_negative_rate: Agreement | None
    judged_rate: float | None
    corrected: Estimate | None


class Disagreement(VerdictRow, frozen=True, kw_only=True):
    """A verdict that differs from its label. `line` is the label's, in the file."""

    label: Decision
    line: int


class CalibrateData(Struct, frozen=True, kw_only=True):
    """The answer of `calibrate --labels`. `disagreements` is paged, and starts with the missed failures."""

    run_id: str
    judge: Participant | None
    labels: LabelCounts
    criteria: tuple[CriterionCalibration, ...]
    disagreement_count: int
    disagreements: tuple[Disagreement, ...]
