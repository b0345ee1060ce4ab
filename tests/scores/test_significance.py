"""The figures in docs/reference/baselines.md come from `simulate`."""

import random
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalctl.scores import permutation
from evalctl.scores.comparison import Baseline, BaselineCase, PassCount, compare
from evalctl.scores.gates import GateRules, evaluate_gates
from evalctl.scores.permutation import drop_p_value

GATES = GateRules(fail_on_regression=True, fail_on_significant_drop=True)
PAIRS = 1000

differences = st.lists(st.builds(Fraction, st.integers(-3, 3), st.sampled_from([3, 4])), max_size=9)


@pytest.mark.slow
@settings(derandomize=True, deadline=None)
@given(differences)
def test_the_p_value_equals_an_enumeration_of_every_signing(moves):
    signings = list(product(*((move, -move) for move in moves)))
    assert drop_p_value(moves) == sum(sum(signing) <= sum(moves) for signing in signings) / len(signings)


def test_resampling_is_repeatable_and_agrees_with_the_exact_value(monkeypatch):
    moves = [Fraction(-1, 4)] * 30 + [Fraction(1, 4)] * 22 + [Fraction(-1, 2)] * 5 + [Fraction(1, 2)] * 3
    exact = drop_p_value(moves)
    monkeypatch.setattr(permutation, "_EXACT_STEPS", 0)
    assert drop_p_value(moves) == drop_p_value(reversed(moves)) == pytest.approx(exact, abs=0.01)


def run_of(passes, k):
    rows = (
        BaselineCase(id=str(n), inputs="i", grading="g", standing=PassCount(c, k))
        for n, c in enumerate(passes)
    )
    return Baseline(run_id="r", suite="s", kind="toy", k=k, setting={}, cases=tuple(rows))


def simulate(cases, k, drop):
    """How many of the pairs trip each gate. Each case has its own chance to pass, from 60% to 100%.

    A whole comparison is slow, so the gates themselves judge only the first pairs, and must agree.
    """
    chance, alarms = random.Random(1), Counter()
    steps = {step: Fraction(step, k) for step in range(-k, k + 1)}
    for pair in range(PAIRS):
        rates = [chance.uniform(0.6, 1) for _ in range(cases)]
        old, new = (
            [sum([chance.random() < r - less for _ in range(k)]) for r in rates] for less in (0, drop)
        )
        moved = [(was, now) for was, now in zip(old, new, strict=True) if was != now]
        tripped = {
            "regression": any(was == k for was, _ in moved),
            "significant_drop": drop_p_value(steps[now - was] for was, now in moved) <= 0.05,
        }
        if pair < 30:
            gates = evaluate_gates(GATES, [], k, compare(run_of(old, k), run_of(new, k)))
            assert {gate.name: not gate.ok for gate in gates} == tripped
        alarms.update(tripped)
    return alarms


@pytest.mark.slow
@pytest.mark.parametrize(("cases", "k"), [(50, 1), (50, 4), (100, 4)])
def test_identical_flaky_agents_seldom_trip_the_gate_and_the_manual_has_the_figures(cases, k, request):
    same, worse = simulate(cases, k, 0), simulate(cases, k, 0.1)
    assert same["significant_drop"] <= 0.05 * PAIRS < worse["significant_drop"]
    counts = (same["significant_drop"], worse["significant_drop"], same["regression"])
    row = f"| {cases} | {k} | " + " | ".join(f"{count / PAIRS:.1%}" for count in counts) + " |"
    assert row in (request.config.rootpath / "docs/reference/baselines.md").read_text(encoding="utf-8")
