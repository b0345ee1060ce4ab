"""How well a judge agrees with labels, and the pass rate once its bias is taken out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from math import hypot, sqrt

from msgspec import Struct

from evalctl.scores.rates import Interval, wilson_interval
from evalctl.scores.trial import Decision

# How many labelled trials have each pair of the judge's verdict and the label.
Confusion = Counter[tuple[Decision, Decision]]

_ANY_RATE = Interval(0.0, 1.0)


class Estimate(Struct, frozen=True):
    """A rate from 0 to 1, with its 95% interval."""

    rate: float
    interval: Interval


class Agreement(Estimate, frozen=True):
    """The share of the trials with one label to which the judge gave that verdict."""

    agreed: int
    labelled: int


def agreement(confusion: Confusion, label: Decision) -> Agreement | None:
    """The true-positive rate for `pass`, and the true-negative rate for `fail`. None with no such label."""
    labelled = sum(trials for (_, given), trials in confusion.items() if given == label)
    agreed = confusion[label, label]
    interval = wilson_interval(agreed, labelled)
    return Agreement(agreed / labelled, interval, agreed, labelled) if interval else None


class _Stratum:
    """The trials that got one verdict from the judge, and what the labelled ones say of them all."""

    def __init__(self, verdict: Decision, trials: int, confusion: Confusion) -> None:
        labels = Counter(
            {label: number for (judged, label), number in confusion.items() if judged == verdict}
        )
        labelled = labels.total()
        self.trials = trials
        # With no label, the judge's word is the best guess, and any share is possible.
        self.passing, self.failing = (
            Estimate(
                labels[label] / labelled if labelled else float(label == verdict),
                wilson_interval(labels[label], labelled) or _ANY_RATE,
            )
            for label in ("pass", "fail")
        )
        # The finite population correction: a trial that has its label is no longer in doubt.
        self.doubt = sqrt(1 - labelled / trials)


def corrected_rate(verdicts: Mapping[Decision, int], confusion: Confusion, cases: int) -> Estimate | None:
    """The pass rate that the labeller would find, where the criterion applies. None if no label applies.

    This is the post-stratified estimate: the trials that got each verdict are taken to divide as the labelled
    ones among them do. It holds if the labelled trials were picked at random, or by their verdict alone.

    The interval joins the Wilson intervals of those shares, and that of a run of only so many `cases`, by the
    method of variance estimates recovery (MOVER).
    """
    if not any(label != "not_applicable" for _, label in +confusion):
        return None
    strata = [_Stratum(verdict, trials, confusion) for verdict, trials in verdicts.items() if trials]
    passing = sum(each.trials * each.passing.rate for each in strata)
    applicable = passing + sum(each.trials * each.failing.rate for each in strata)
    rate, size = passing / applicable, max(min(cases, round(applicable)), 1)
    of_the_run = wilson_interval(rate * size, size) or _ANY_RATE

    def reaches(passing_end: str, failing_end: str) -> Iterator[float]:
        for each in strata:
            passes = abs(getattr(each.passing.interval, passing_end) - each.passing.rate)
            failures = abs(getattr(each.failing.interval, failing_end) - each.failing.rate)
            yield each.doubt * each.trials * ((1 - rate) * passes + rate * failures) / applicable

    low = rate - hypot(rate - of_the_run.low, *reaches("low", "high"))
    high = rate + hypot(of_the_run.high - rate, *reaches("high", "low"))
    return Estimate(rate, Interval(max(low, 0.0), min(high, 1.0)))
