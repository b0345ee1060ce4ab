"""The corrected pass rate, in seeded simulations whose truth is known."""

import random
from collections import Counter
from statistics import mean

import pytest

from evalctl.scores.calibration import corrected_rate
from evalctl.scores.rates import wilson_interval

RUNS = 2000


def simulate(truth, true_positive, true_negative, trials, labels, *, applies=1.0, by_verdict=False):
    """For each simulated run, the corrected estimate and the judge's own interval."""
    chance = random.Random(7)

    def trial():
        label = (
            "not_applicable" if chance.random() > applies else "pass" if chance.random() < truth else "fail"
        )
        right = {"pass": true_positive, "fail": true_negative, "not_applicable": 0.9}[label]
        return label if chance.random() < right else "fail" if label == "pass" else "pass", label

    for _ in range(RUNS):
        run = [trial() for _ in range(trials)]
        picked = run[:labels]
        if by_verdict:
            picked = [
                pair for each in ("pass", "fail") for pair in [p for p in run if p[0] == each][: labels // 2]
            ]
        verdicts = Counter(verdict for verdict, _ in run)
        judges_own = wilson_interval(verdicts["pass"], verdicts["pass"] + verdicts["fail"])
        yield corrected_rate(verdicts, Counter(picked), trials), judges_own


def coverage(intervals, truth):
    return mean(interval.low <= truth <= interval.high for interval in intervals)


@pytest.mark.parametrize(
    ("truth", "judge", "trials", "labels", "more"),
    [
        pytest.param(0.7, (0.95, 0.6), 500, 100, {}, id="lenient"),
        pytest.param(0.8, (0.75, 0.95), 500, 100, {}, id="harsh"),
        pytest.param(0.6, (0.95, 0.5), 200, 30, {}, id="few labels"),
        pytest.param(0.95, (0.85, 0.7), 500, 100, {}, id="rare failures"),
        pytest.param(0.7, (0.5, 0.5), 500, 100, {}, id="a coin"),
        pytest.param(0.7, (0.95, 0.6), 500, 100, {"by_verdict": True}, id="labels picked by verdict"),
        pytest.param(0.7, (0.95, 0.6), 500, 100, {"applies": 0.5}, id="applies to half"),
    ],
)
def test_the_interval_covers_the_truth_about_95_times_in_100(truth, judge, trials, labels, more):
    corrected, judges_own = zip(*simulate(truth, *judge, trials, labels, **more), strict=True)

    assert 0.935 <= coverage((each.interval for each in corrected), truth) <= 0.985
    assert mean(each.rate for each in corrected) == pytest.approx(truth, abs=0.01)
    assert coverage(judges_own, truth) < 0.05


def test_with_every_trial_labelled_it_is_the_labels_own_rate_over_the_cases():
    confusion = Counter(
        {("pass", "pass"): 50, ("pass", "fail"): 20, ("fail", "pass"): 10, ("fail", "fail"): 20}
    )

    found = corrected_rate({"pass": 70, "fail": 30}, confusion, cases=25)

    assert (found.rate, found.interval.low, found.interval.high) == pytest.approx(
        (0.6, 0.4074, 0.7660), abs=1e-4
    )


def test_a_verdict_that_no_label_checks_could_be_wholly_wrong():
    found = corrected_rate({"pass": 900, "fail": 100}, Counter({("fail", "fail"): 100}), cases=1000)

    assert (found.rate, found.interval.low) == (0.9, 0)


def test_labels_that_never_apply_give_no_rate():
    assert corrected_rate({"pass": 5}, Counter({("pass", "not_applicable"): 2}), cases=5) is None
