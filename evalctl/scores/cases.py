"""A case, and what its trials add up to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.scores.rates import Counts, Interval, wilson_interval
from evalctl.scores.trial import (
    Check,
    Grade,
    Note,
    Outcome,
    Status,
    TrialError,
    with_shortfall,
    with_stderr_tail,
)

Verdict = Literal["passed", "failed", "flaky", "skipped"]


class Case(Struct, frozen=True, kw_only=True):
    """One case of a suite, in terms that every kind shares.

    `inputs` hashes what the agent is given, and `grading` what it is held to. Both may be unknown.
    """

    id: str
    description: str = ""
    tags: tuple[str, ...] = ()
    critical: bool = False
    inputs: str = ""
    grading: str = ""


class TrialResult(Struct, frozen=True, omit_defaults=True):
    """How one trial ended.

    `failed` names the required checks that the trial failed, and `flagged` the soft criteria that it failed.
    """

    trial: int
    outcome: Outcome
    failed: tuple[str, ...] = ()
    error: TrialError | None = None
    notes: tuple[Note, ...] = ()
    flagged: tuple[str, ...] = ()

    @property
    def has_started(self) -> bool:
        return self.outcome != "skipped" or self.error is not None


class CaseResult(Case, frozen=True, kw_only=True):
    """A case with the results of its trials.

    For a case that did not pass, `checks` holds each check as it stood in the first trial to fail it.
    """

    status: Status
    verdict: Verdict
    passes: int
    graded: int
    skipped: int
    interval: Interval | None
    noop_passes: bool | None
    trials: tuple[TrialResult, ...]
    checks: tuple[Check, ...]

    @property
    def counts(self) -> Counts:
        return self.graded, self.passes

    @property
    def is_cut_short(self) -> bool:
        """Whether all that keeps the case from a pass is that some trials never started."""
        return self.status != "pass" and all(t.outcome == "passed" or not t.has_started for t in self.trials)

    @property
    def is_undecided(self) -> bool:
        """Whether too little is known of each of its trials to let it pass."""
        return all(t.outcome == "skipped" and t.error and t.error.code == Code.UNDECIDED for t in self.trials)

    @property
    def why(self) -> str:
        """The first reason that the case did not pass. A reply comes last, as it rests on the calls."""
        checks = sorted(self.failed_checks, key=lambda check: check.scorer == "reply")
        notes = [note for trial in self.trials for note in trial.notes]
        reasons = [": ".join(filter(None, (c.title, with_shortfall(c, notes)))) for c in checks]
        errors = [trial.error.message for trial in self.trials if trial.error]
        first = next(iter(errors + reasons if self.status == "error" else reasons + errors), "")
        return with_stderr_tail(first, notes)

    @property
    def flagged(self) -> list[str]:
        """The soft criteria that any trial failed."""
        return list(dict.fromkeys(id for trial in self.trials for id in trial.flagged))

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check in self.checks if check.fails or check.error]


def trial_status(trial: TrialResult) -> Outcome:
    """`passed`, `failed`, or `skipped` for a trial that could not be graded."""
    return trial.outcome


def summarize_case(case: Case, grades: Sequence[Grade], noop_passes: bool | None = None) -> CaseResult:
    outcomes = [grade.outcome for grade in grades]
    passes, failures, skipped = (outcomes.count(outcome) for outcome in ("passed", "failed", "skipped"))
    statuses = {grade.status for grade in grades}
    status: Status = "fail" if "fail" in statuses else "pass" if statuses == {"pass"} else "error"
    return CaseResult(
        **structs.asdict(case),
        status=status,
        verdict=_verdict(passes, failures),
        passes=passes,
        graded=passes + failures,
        skipped=skipped,
        interval=wilson_interval(passes, passes + failures),
        noop_passes=noop_passes,
        trials=tuple(_trial_results(grades)),
        checks=() if status == "pass" else _worst_checks(grades),
    )


def _trial_results(grades: Sequence[Grade]) -> Iterator[TrialResult]:
    """These are all that a run keeps of each trial in memory, so those that ended alike share their texts."""
    alike: dict[TrialResult, TrialResult] = {}
    for number, grade in enumerate(grades):
        failed = tuple(check.name for check in grade.checks if check.fails)
        flagged = tuple(each.id for each in grade.judgments if each.verdict == "fail" and not each.gate)
        ending = TrialResult(0, grade.outcome, failed, grade.error, grade.notes, flagged)
        yield structs.replace(alike.setdefault(ending, ending), trial=number)


def _verdict(passes: int, failures: int) -> Verdict:
    if failures:
        return "flaky" if passes else "failed"
    return "passed" if passes else "skipped"


def _worst_checks(grades: Sequence[Grade]) -> tuple[Check, ...]:
    worst: dict[tuple[str, str | None, int], Check] = {}
    for grade in grades:
        repeats: Counter[tuple[str, str | None]] = Counter()
        for check in grade.checks:
            repeats[check.scorer, check.id] += 1
            key = (check.scorer, check.id, repeats[check.scorer, check.id])
            if key not in worst or (worst[key].ok and not check.ok):
                worst[key] = check
    return tuple(check if check.findings else _shared(check) for check in worst.values())


@lru_cache(maxsize=4096)
def _shared(check: Check) -> Check:
    """The first that was like it. The cases of a large run pass the same few checks."""
    return check
