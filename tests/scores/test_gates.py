import pytest

from evalctl.scores.gates import GateRules, evaluate_gates
from tests.support.grades import case_result


def verdicts(cases, k=1, **rules):
    return {gate.name: gate.ok for gate in evaluate_gates(GateRules(**rules), cases, k)}


@pytest.mark.parametrize("passing", [7, 29, 57, 58])
def test_a_score_exactly_at_the_threshold_passes_where_floats_would_not(passing):
    cases = [case_result("P")] * passing + [case_result("F")] * (100 - passing)
    assert verdicts(cases, fail_under=passing) == {"fail_under": True}
    assert verdicts(cases, fail_under=passing + 0.001) == {"fail_under": False}


def test_a_threshold_tests_pass_hat_k_and_not_the_mean():
    assert verdicts([case_result("PPPF")] * 4, 4, fail_under=50) == {"fail_under": False}


def test_a_floor_tests_only_its_tag():
    cases = [case_result("P", tags=["a"])] * 9 + [case_result("F", tags=["b"])]
    assert verdicts(cases, fail_under=90, floors={"a": 100, "b": 50}) == {
        "fail_under": True,
        "floor:a": True,
        "floor:b": False,
    }


def test_one_failed_trial_of_a_critical_case_fails_its_gate_unasked():
    (gate,) = evaluate_gates(GateRules(), [case_result("PPPF", id="refuse", critical=True)], 4)
    assert (gate.name, gate.ok) == ("critical", False)
    assert "refuse" in gate.detail


def test_no_gate_passes_for_want_of_evidence():
    cases = [case_result("SS", critical=True, tags=["a"])]
    judged = verdicts(cases, 2, fail_on_fail=True, fail_under=0, floors={"a": 0})
    assert judged == {"critical": False, "fail_on_fail": False, "fail_under": False, "floor:a": False}


def test_a_gates_detail_never_contradicts_it_by_rounding():
    cases = [case_result("P")] * 2 + [case_result("F")]
    (gate,) = evaluate_gates(GateRules(fail_under=66.7), cases, 1)
    assert (gate.ok, gate.detail) == (False, "pass^1 is 66.6667%, below 66.7%")
