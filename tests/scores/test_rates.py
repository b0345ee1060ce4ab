from fractions import Fraction
from itertools import combinations
from statistics import NormalDist, mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evalctl
from evalctl.scores.cases import Case, summarize_case
from evalctl.scores.rates import as_rate, mean_all_pass, percent
from evalctl.scores.totals import score_cases, score_tags
from evalctl.scores.trial import Grade
from tests.support.grades import case_result

seeded = settings(derandomize=True, deadline=None, max_examples=200)


@st.composite
def runs(draw):
    """One string per case, of passed, failed and skipped trials."""
    k = draw(st.integers(1, 6))
    return k, draw(st.lists(st.text("PFS", min_size=k, max_size=k), min_size=1, max_size=8))


def enumerated(cases, j, quantifier):
    graded = [[trial == "P" for trial in case if trial != "S"] for case in cases]
    shares = [
        mean(Fraction(quantifier(draw)) for draw in combinations(trials, j))
        for trials in graded
        if len(trials) >= j
    ]
    return float(mean(shares)) if shares else None


@pytest.mark.slow
@seeded
@given(runs())
def test_pass_hat_and_pass_at_equal_an_enumeration_of_every_draw(run):
    k, cases = run
    scores = score_cases([case_result(trials) for trials in cases], k)
    assert scores.pass_hat == {str(j): enumerated(cases, j, all) for j in range(1, k + 1)}
    assert scores.pass_at == {str(j): enumerated(cases, j, any) for j in range(1, k + 1)}


@seeded
@given(runs())
def test_verdicts_and_the_flip_rate_equal_a_count_by_hand(run):
    k, cases = run
    scores = score_cases([case_result(trials) for trials in cases], k)
    kinds = [frozenset(case) - {"S"} for case in cases]
    repeated = sum(len(case.replace("S", "")) >= 2 for case in cases)
    verdicts = scores.verdicts
    assert (verdicts.passed, verdicts.failed, verdicts.flaky, verdicts.skipped) == tuple(
        kinds.count(frozenset(kind)) for kind in ("P", "F", "PF", "")
    )
    assert scores.flip_rate == (kinds.count(frozenset("PF")) / repeated if repeated else None)
    assert scores.skipped_trials == "".join(cases).count("S")


@seeded
@given(runs())
def test_a_tag_is_scored_over_its_own_cases(run):
    k, cases = run
    results = [case_result(trials, tags=["odd" if n % 2 else "even"]) for n, trials in enumerate(cases)]
    even = next(score for score in score_tags(results, k) if score.tag == "even")
    assert (even.case_count, even.pass_hat_k) == (len(cases[::2]), enumerated(cases[::2], k, all))


@seeded
@given(st.integers(1, 60).flatmap(lambda n: st.tuples(st.just(n), st.integers(0, n))))
def test_wilsons_interval_is_every_rate_that_a_score_test_accepts(counts):
    graded, passes = counts
    z, rates = NormalDist().inv_cdf(0.975), [step / 2000 for step in range(2001)]
    accepted = [p for p in rates if (passes / graded - p) ** 2 <= z * z * p * (1 - p) / graded]
    interval = evalctl.wilson_interval(passes, graded)
    assert (interval.low, interval.high) == pytest.approx((accepted[0], accepted[-1]), abs=0.0005)


def test_the_suites_interval_counts_cases_and_not_trials():
    scores = score_cases([case_result("PPPP")] * 5 + [case_result("FFFF")] * 5, 4)
    assert (scores.interval.low, scores.interval.high) == pytest.approx((0.2366, 0.7634), abs=1e-4)


def test_one_pass_and_three_outages_is_not_three_failures_and_has_no_pass_hat_4():
    case = case_result("PSSS")
    assert (case.status, case.passes, case.graded, case.skipped) == ("error", 1, 1, 3)
    assert score_cases([case], 4).pass_hat["4"] is None


def test_the_public_functions_score_one_case():
    assert (evalctl.pass_hat_k(4, 3, 2), evalctl.pass_at_k(4, 1, 2)) == (0.5, 0.5)
    assert (evalctl.pass_hat_k(1, 1, 2), evalctl.wilson_interval(0, 0)) == (None, None)
    with pytest.raises(ValueError, match="passes <= graded"):
        evalctl.pass_hat_k(3, 4, 1)


@pytest.mark.parametrize(("rate", "shown"), [(0.9999, "99.9%"), (0.0001, "0.1%"), (1, "100.0%"), (0, "0.0%")])
def test_a_rate_is_never_rounded_to_all_or_nothing(rate, shown):
    assert percent(rate) == shown


def test_the_scores_of_a_run_are_those_of_the_formula_for_every_j():
    counts = [(0, 0), (1, 1), (3, 0), (7, 4), (7, 4), (7, 7), (40, 33), (40, 2)]
    passed, failed = Grade(outcome="passed"), Grade(outcome="failed")
    scores = score_cases(
        [summarize_case(Case(id="a"), [passed] * c + [failed] * (n - c)) for n, c in counts], 41
    )
    failures = [(graded, graded - passes) for graded, passes in counts]
    all_fail = {str(j): mean_all_pass(failures, j) for j in range(1, 42)}
    assert scores.pass_hat == {str(j): as_rate(mean_all_pass(counts, j)) for j in range(1, 42)}
    assert scores.pass_at == {j: None if rate is None else float(1 - rate) for j, rate in all_fail.items()}
