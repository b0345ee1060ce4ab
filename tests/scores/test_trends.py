from evalctl.scores.aggregation import Latency, SoftRule, TrialAggregator
from evalctl.scores.trial import Check, Grade, TrialError


def failed(*names):
    checks = [
        Check(scorer="state", id=name, ok=False, findings=({"why": f"{name} is off"},)) for name in names
    ]
    return Grade(outcome="failed", checks=tuple(checks))


def test_failures_are_grouped_by_check_with_the_commonest_first():
    patterns = TrialAggregator()
    for case, trial, grade in [("a", 0, failed("y")), ("a", 1, failed("x", "y", "y")), ("b", 0, failed("y"))]:
        patterns.add(case, trial, grade)
    modes = [(m.check, m.trials, m.cases, m.example.trial, m.example.why) for m in patterns.failure_modes()]
    assert modes == [("y", 3, ("a", "b"), 0, "y is off"), ("x", 1, ("a",), 1, "x is off")]


def test_a_skipped_trial_is_an_error_and_not_a_failure_mode():
    patterns = TrialAggregator()
    patterns.add("a", 0, Grade(outcome="skipped", error=TrialError("E_AGENT_FAILED", "down")))
    assert patterns.failure_modes() == ()
    assert [(group.code, group.example.why) for group in patterns.errors()] == [("E_AGENT_FAILED", "down")]


def test_a_soft_rule_is_rated_over_the_trials_where_it_applied():
    patterns = TrialAggregator()
    for trial, kept in enumerate([True, False, False, None, True]):
        checks = () if kept is None else (Check(scorer="invariant", id="polite", ok=kept, required=False),)
        patterns.add("a", trial, Grade(outcome="passed", checks=checks))
    assert patterns.soft_rules() == (SoftRule("polite", 2, 4, 0.5),)
    assert patterns.failure_modes() == ()


def test_latency_is_by_nearest_rank():
    patterns = TrialAggregator()
    patterns.add("a", 0, Grade(outcome="passed", turn_ms=(*range(1, 100), 12345)))
    assert patterns.latency() == Latency(turns=100, p50_ms=50, p95_ms=95, max_ms=12345)
