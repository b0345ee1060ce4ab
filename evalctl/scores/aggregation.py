"""What trials have in common: failure modes, errors, how often rules were broken, and latency.

Trials are added one by one, and none is kept, so a run of any size is summed in little memory.
"""

from collections import Counter
from math import ceil
from typing import Generic, TypeVar

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.contract.words import count
from evalctl.scores.trial import Grade, with_shortfall, with_stderr_tail

T = TypeVar("T")

_CASES_SHOWN = 5
# More than the last line, which after a wrong flag often only points to --help.
_STDERR_QUOTED = 300


class Example(Struct, frozen=True):
    """The first trial of a group, and why it did not pass."""

    case: str
    trial: int
    why: str


class _GroupSummary(Struct, frozen=True, kw_only=True):
    """How many trials and cases went wrong in one way, with the first few cases and an example."""

    trials: int
    case_count: int
    cases: tuple[str, ...]
    example: Example


class FailureMode(_GroupSummary, frozen=True, kw_only=True):
    """The trials that failed one check. `cases` holds the first few of `case_count`.

    `words` say what the check asks for.
    """

    id: str
    scorer: str
    check: str
    words: str = ""

    @property
    def title(self) -> str:
        """What a person reads in place of the id. A results file of an earlier release has no words."""
        return self.words or self.id


class ErrorGroup(_GroupSummary, frozen=True, kw_only=True):
    """The trials that were skipped with one error code."""

    code: str


class SoftRule(Struct, frozen=True):
    """A rule that fails no trial: how many trials broke it, of those in which it applied."""

    id: str
    broken: int
    applied: int
    rate: float


class InvariantCount(Struct, frozen=True, kw_only=True):
    """How many graded trials broke an invariant, of those in which it was in play."""

    id: str
    soft: bool
    applied: int
    broken: int


class Latency(Struct, frozen=True):
    """How long the agent's turns took. Percentiles are to three significant digits."""

    turns: int
    p50_ms: int
    p95_ms: int
    max_ms: int


class LatencyTally:
    """The running count of how long turns took, each to three significant digits."""

    def __init__(self) -> None:
        self._turns: Counter[int] = Counter()
        self._slowest = 0

    def add(self, milliseconds: int) -> None:
        self._turns[round(milliseconds, 3 - len(str(milliseconds)))] += 1
        self._slowest = max(self._slowest, milliseconds)

    def latency(self) -> Latency | None:
        if not self._turns:
            return None
        return Latency(self._turns.total(), self._percentile(50), self._percentile(95), self._slowest)

    def _percentile(self, percent: int) -> int:
        turns = sorted(self._turns.elements())
        return min(turns[ceil(len(turns) * percent / 100) - 1], self._slowest)


class TrialGroup(Generic[T]):
    """A count of the trials that went wrong in one way, with the `example` of the first.

    Add all the trials of one case before those of the next. `cases` keeps the first `most_cases`.
    """

    def __init__(self, example: T, most_cases: int = _CASES_SHOWN) -> None:
        self.example, self._most_cases = example, most_cases
        self.trials = self.case_count = 0
        self.cases: tuple[str, ...] = ()
        self._last: str | None = None

    def add(self, case: str) -> None:
        self.trials += 1
        if case != self._last:
            self._last, self.case_count = case, self.case_count + 1
            self.cases = (*self.cases, case)[: self._most_cases]


def _last_words(grade: Grade) -> str:
    """What a runner that failed left to go by, in sentences."""
    stderr = next((note.text for note in grade.notes if note.kind == "stderr"), "")
    said = " ".join(stderr.split())[-_STDERR_QUOTED:]
    printed = f'Its stderr ends with "{said}".' if said else "It wrote nothing to stderr."
    return f"{grade.error.message} {printed}" if grade.error else printed


class TrialAggregator:
    """The running totals of a run's trials. Add all the trials of one case before those of the next."""

    def __init__(self) -> None:
        self._modes: dict[tuple[str, str], TrialGroup[Example]] = {}
        self._errors: dict[str, TrialGroup[Example]] = {}
        self._applied: Counter[str] = Counter()
        self._broken: Counter[str] = Counter()
        self._in_play: Counter[tuple[str, bool]] = Counter()
        self._violated: Counter[str] = Counter()
        self._turns = LatencyTally()
        self._warnings: dict[str, TrialGroup[Example]] = {}
        self._made_calls: set[bool | None] = set()
        self._did_no_work: set[bool] = set()
        self._first_idle: Example | None = None
        self.unreported_trials = 0

    def add(self, case: str, trial: int, grade: Grade) -> None:
        if grade.made_calls or not grade.needs_new_attempt:
            self._made_calls.add(grade.made_calls)
        self.unreported_trials += grade.usage_unknown
        if grade.outcome != "skipped":
            self._did_no_work.add(grade.did_no_work)
        if grade.did_no_work and self._first_idle is None:
            self._first_idle = Example(case, trial, _last_words(grade))
        for milliseconds in grade.turn_ms:
            self._turns.add(milliseconds)
        for code, notice in {notice.code: notice for notice in reversed(grade.warnings)}.items():
            self._warnings.setdefault(code, TrialGroup(Example(case, trial, notice.message))).add(case)
        if grade.outcome == "skipped":
            if grade.error:
                example = Example(case, trial, grade.error.message)
                self._errors.setdefault(grade.error.code, TrialGroup(example)).add(case)
            return
        for key, check in {(c.scorer, c.name): c for c in reversed(grade.checks) if c.fails}.items():
            example = Example(case, trial, with_stderr_tail(with_shortfall(check, grade.notes), grade.notes))
            self._modes.setdefault(key, TrialGroup(example)).add(case)
        if grade.error and grade.outcome == "failed" and not any(check.fails for check in grade.checks):
            example = Example(case, trial, grade.error.message)
            self._modes.setdefault(("error", grade.error.code), TrialGroup(example)).add(case)
        if soft := [check for check in grade.checks if not check.required]:
            self._applied.update({check.name for check in soft})
            self._broken.update({check.name for check in soft if not check.ok})
        if invariants := [check for check in grade.checks if check.scorer == "invariant"]:
            self._in_play.update((check.name, not check.required) for check in invariants)
            self._violated.update(check.name for check in invariants if not check.ok)

    def failure_modes(self) -> tuple[FailureMode, ...]:
        return tuple(
            FailureMode(
                id=check if check.partition(":")[0] == scorer else f"{scorer}:{check}",
                scorer=scorer,
                check=check,
                words=f"The trial must not end in an error ({check})" if scorer == "error" else "",
                trials=group.trials,
                case_count=group.case_count,
                cases=group.cases,
                example=group.example,
            )
            for (scorer, check), group in sorted(self._modes.items(), key=lambda m: (-m[1].trials, m[0]))
        )

    def errors(self) -> tuple[ErrorGroup, ...]:
        return tuple(
            ErrorGroup(code=code, trials=g.trials, case_count=g.case_count, cases=g.cases, example=g.example)
            for code, g in sorted(self._errors.items(), key=lambda error: (-error[1].trials, error[0]))
        )

    def warnings(self) -> tuple[Notice, ...]:
        """One for each code, however many trials raised it."""
        return tuple(
            Notice(
                code,
                f"{group.example.case}: {group.example.why}"
                + (f" (And {count(group.trials - 1, 'more trial')}.)" if group.trials > 1 else ""),
                {"trials": group.trials, "case_count": group.case_count, "cases": list(group.cases)},
            )
            for code, group in sorted(self._warnings.items())
        )

    def no_calls_warning(self) -> tuple[Notice, ...]:
        """A warning if some trials were played to their end, and no trial made a call."""
        message = (
            "The agent called no tool in any trial, so these scores may be those of doing nothing. "
            "Check that its tools lead to the suite's mock, and not to their real back end."
        )
        return (Notice(Code.NO_TOOL_CALLS, message),) if self._made_calls == {False} else ()

    def no_work_warning(self) -> tuple[Notice, ...]:
        """A warning if the runner failed and changed nothing in every graded trial."""
        if self._did_no_work != {True} or (first := self._first_idle) is None:
            return ()
        message = (
            "The runner failed and changed nothing in every trial, so these scores may be those of a missing "
            f'key or a wrong command. See case "{first.case}". {first.why} `evalctl show` has more. '
            "Correct the runner, and start a new run. A runner skips a trial by exiting 75."
        )
        return (Notice(Code.RUNNER_ALWAYS_FAILS, message),)

    def soft_rules(self) -> tuple[SoftRule, ...]:
        rules = (SoftRule(id, self._broken[id], n, self._broken[id] / n) for id, n in self._applied.items())
        return tuple(sorted(rules, key=lambda rule: (-rule.rate, rule.id)))

    def invariants(self) -> tuple[InvariantCount, ...]:
        return tuple(
            InvariantCount(id=id, soft=soft, applied=trials, broken=self._violated[id])
            for (id, soft), trials in sorted(self._in_play.items())
        )

    def latency(self) -> Latency | None:
        return self._turns.latency()
