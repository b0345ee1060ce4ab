"""What the gates will say of a run that has not ended, whatever its remaining trials do.

No gate is ever hurt by a pass. So one has certainly failed if it would fail with every remaining trial
passed, and it certainly holds if it would hold with every one failed.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from math import ceil, lcm
from typing import Protocol

from evalctl.contract.words import count
from evalctl.scores.cases import Case, CaseResult
from evalctl.scores.comparison import Comparison, PassCount
from evalctl.scores.gates import Gate, GateRules, list_ids, nothing_compared, percent_beside, untestable_edits
from evalctl.scores.permutation import SIGNIFICANCE, drop_p_value, is_always_exact

_HOLDS = "it holds whatever the other trials would do"
_UNDECIDED = "it depends on trials that have no grade"


def foresee_gates(
    rules: GateRules, cases: Sequence[CaseResult], k: int, since: Comparison | None, *, skips_fail: bool
) -> tuple[Gate, ...]:
    """The gates of a partial run. With `skips_fail`, a skipped trial is final, and was not a pass."""
    outlook = Outlook(rules, cases, k, since)
    for case in cases:
        for trial in case.trials:
            if trial.outcome != "skipped" or (skips_fail and trial.has_started):
                outlook.add(case.id, passed=trial.outcome == "passed")
    return outlook.gates()


class _Condition(Protocol):
    """One thing that a gate requires."""

    def narrow(self, case: str, least: int, most: int) -> None:
        """The case will end with a number of passes in this range."""

    def failure(self) -> str | None:
        """Why the condition can no longer be met, if so."""

    def holds(self) -> bool:
        """Whether it can no longer fail."""

    def depends_on(self, case: str) -> bool: ...


class Outlook:
    """Where the gates stand, as a run's graded trials are added in any order.

    Of `since`, only the baseline's side is read, and which cases changed.
    """

    def __init__(self, rules: GateRules, cases: Sequence[Case], k: int, since: Comparison | None) -> None:
        self._k, self._gates = k, dict(_conditions(rules, cases, k, since))
        self._conditions = [condition for conditions in self._gates.values() for condition in conditions]
        self._passes: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()

    def add(self, case: str, *, passed: bool) -> None:
        (self._passes if passed else self._failures)[case] += 1
        for condition in self._conditions:
            condition.narrow(case, self._passes[case], self._k - self._failures[case])

    def has_failed(self) -> bool:
        return any(condition.failure() for condition in self._conditions)

    def can_fail(self) -> bool:
        return not all(condition.holds() for condition in self._conditions)

    def depends_on(self, case: str) -> bool:
        """Whether the case's remaining trials could still change a gate."""
        return any(condition.depends_on(case) for condition in self._conditions)

    def gates(self) -> tuple[Gate, ...]:
        return tuple(_gate(name, conditions) for name, conditions in self._gates.items())


def _gate(name: str, conditions: Sequence[_Condition]) -> Gate:
    if failures := [why for condition in conditions if (why := condition.failure())]:
        return Gate(name, False, "; ".join(failures))
    if all(condition.holds() for condition in conditions):
        return Gate(name, True, _HOLDS)
    return Gate(name, False, _UNDECIDED, undecided=True)


class _Quota:
    """Each case needs some number of passes, and at most `spare` cases may fall short.

    `describe` is given the ids of those that did.
    """

    def __init__(self, needed: dict[str, int], describe: Callable[[list[str]], str], spare: int = 0) -> None:
        self._open = {case: passes for case, passes in needed.items() if passes > 0}
        self._short: list[str] = []
        self._describe, self._spare = describe, spare

    def narrow(self, case: str, least: int, most: int) -> None:
        if (needed := self._open.get(case)) is not None and not least < needed <= most:
            del self._open[case]
            if most < needed:
                self._short.append(case)

    def failure(self) -> str | None:
        return self._describe(sorted(self._short)) if len(self._short) > self._spare else None

    def holds(self) -> bool:
        return len(self._short) + len(self._open) <= self._spare

    def depends_on(self, case: str) -> bool:
        return case in self._open and not self.holds()


class _NoSignificantDrop:
    """The permutation test, on the best and on the worst that each compared case can still do."""

    def __init__(self, before: dict[str, PassCount], k: int) -> None:
        self._k, self._before = k, {case: was.rate for case, was in before.items()}
        self._best = {case: 1 - was for case, was in self._before.items()}
        self._worst = {case: -was for case, was in self._before.items()}
        self._best_total = sum(self._best.values(), Fraction())
        # A p-value from random draws can move against the data by a little, so it must be well clear.
        most_gains = self._best_total * lcm(k, *(was.graded for was in before.values()))
        self._margin = 1 if is_always_exact(ceil(most_gains), len(before)) else 2
        self._best_p: float | None = None
        self._is_powerless = self.holds()

    def narrow(self, case: str, least: int, most: int) -> None:
        if (was := self._before.get(case)) is None:
            return
        self._worst[case] = Fraction(least, self._k) - was
        if loss := self._best[case] - (Fraction(most, self._k) - was):
            self._best[case] -= loss
            self._best_total -= loss
            self._best_p = None

    def failure(self) -> str | None:
        if self._best_total >= 0:  # There may be no drop at all.
            return None
        if self._best_p is None:
            self._best_p = drop_p_value(self._best.values())
        if self._best_p > SIGNIFICANCE / self._margin:
            return None
        return f"pass^1 drops significantly even if every other trial passes (p = {self._best_p:.3g})"

    def holds(self) -> bool:
        return drop_p_value(self._worst.values()) > SIGNIFICANCE * self._margin

    def depends_on(self, case: str) -> bool:
        return case in self._before and not self._is_powerless


def _conditions(
    rules: GateRules, cases: Sequence[Case], k: int, since: Comparison | None
) -> Iterator[tuple[str, list[_Condition]]]:
    """Each gate in force, in the order of `evaluate_gates`."""
    ids = [case.id for case in cases]
    if critical := [case.id for case in cases if case.critical]:
        yield "critical", [_all_pass(critical, k, "critical cases failed")]
    if rules.fail_on_fail:
        yield "fail_on_fail", [_all_pass(ids, k, "cases did not pass")]
    if rules.fail_under is not None:
        yield "fail_under", [_threshold(ids, k, rules.fail_under)]
    for tag, floor in sorted(rules.floors.items()):
        yield f"floor:{tag}", [_threshold([case.id for case in cases if tag in case.tags], k, floor)]
    yield from _baseline_conditions(rules, k, since)


def _baseline_conditions(
    rules: GateRules, k: int, since: Comparison | None
) -> Iterator[tuple[str, list[_Condition]]]:
    compared: dict[str, PassCount] = {}
    changed: dict[str, PassCount] = {}
    for case in since.cases if since else ():
        if case.before and case.before.graded and case.after:
            (changed if case.change == "changed" else compared)[case.id] = case.before
    if rules.allow_changed:
        changed = {}
    no_evidence: list[_Condition] = [] if compared else [_impossible(nothing_compared(since))]
    if rules.fail_on_regression:
        unbroken = _Quota(_perfect(compared, k), partial(_counted, "case", "broke"))
        kept = _Quota(_perfect(changed, k), partial(_counted, "changed case", "passed before and not now"))
        yield "regression", [unbroken, kept, *no_evidence]
    if rules.fail_on_significant_drop:
        edits = untestable_edits(since) if since and not rules.allow_changed else []
        as_many = {case.id: ceil(case.before.rate * k) for case in edits if case.before}
        no_worse = _Quota(as_many, partial(_counted, "changed case", "did worse than before"))
        yield "significant_drop", [no_worse, _NoSignificantDrop(compared, k), *no_evidence]


def _all_pass(ids: Sequence[str], k: int, fault: str) -> _Quota:
    return _Quota(
        dict.fromkeys(ids, k), lambda short: f"{len(short)} of {len(ids)} {fault}: {list_ids(short)}"
    )


def _threshold(ids: Sequence[str], k: int, least: float) -> _Quota:
    """Once every case has its k trials, pass^k is the share of cases that passed them all."""
    if not ids:
        return _impossible(f"pass^{k} is unknown, because there is no such case")

    def describe(short: list[str]) -> str:
        best = percent_beside(1 - Fraction(len(short), len(ids)), least)
        return f"pass^{k} can be at most {best}, below {least:g}%, as {len(short)} of {len(ids)} cases failed"

    spare = len(ids) - ceil(Fraction(str(least)) * len(ids) / 100)
    return _Quota(dict.fromkeys(ids, k), describe, spare)


def _impossible(why: str) -> _Quota:
    return _Quota({}, lambda short: why, spare=-1)


def _perfect(before: dict[str, PassCount], k: int) -> dict[str, int]:
    return {case: k for case, was in before.items() if was.perfect}


def _counted(noun: str, fault: str, ids: Sequence[str]) -> str:
    return f"{count(len(ids), noun)} {fault}: {list_ids(ids)}"
