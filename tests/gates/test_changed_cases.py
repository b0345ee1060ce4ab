"""The gates on a baseline, when cases were edited since or the baseline holds little to lose."""

import pytest

import evalctl
from evalctl.scores.comparison import Baseline, BaselineCase, PassCount, compare, compare_again
from evalctl.scores.gates import GateRules, evaluate_gates, why_powerless
from tests.support import workspace
from tests.support.shop import SHOP, good_agent, rash_agent, sessions, set_up_shop

REGRESSION, DROP = "--fail-on-regression", "--fail-on-significant-drop"
REWORDED = SHOP.replace("Never cancel", "Do not cancel")
ONE_MORE_ROW = SHOP.replace("      rows:\n", "      rows:\n        - {id: D4, status: open}\n")


def snapshot(*passes, k=4, edited=()):
    cases = (
        BaselineCase(id=str(id), inputs=str(id in edited), grading="g", standing=PassCount(passed, k))
        for id, passed in enumerate(passes)
    )
    return Baseline(run_id="r", suite="s", kind="toy", k=k, setting={}, cases=tuple(cases))


def run_with_instructions(cli, second, *flags, per_fixture=6, id="pr"):
    """Half of the cases use the second fixture. The runner does what its AGENTS.md says."""
    cases = [
        workspace.case(". ./AGENTS.md", f"{fixture}-{number}", exit_code=0) | {"workspace": fixture}
        for fixture in ("first", "second")
        for number in range(per_fixture)
    ]
    files = {"first/AGENTS.md": "true\n", "second/AGENTS.md": second}
    workspace.write_suite(cli, *cases, files=files, scorers=[{"name": "exit-code"}])
    return workspace.run(cli, *flags, id=id)


@pytest.mark.parametrize(("per_fixture", "k"), [(6, 1), (1, 6)])
def test_bad_instructions_in_one_of_two_fixtures_fail_the_significance_gate(cli, per_fixture, k):
    run_with_instructions(cli, "true\n", "-k", k, per_fixture=per_fixture, id="main")

    reply = run_with_instructions(
        cli, "false\n", "-k", k, "--baseline", "main", DROP, per_fixture=per_fixture
    )

    assert (reply.exit, reply.data["scores"]["pass_hat"]["1"]) == (6, 0.5)
    assert "did worse than before: second-0" in reply.data["gates"][0]["detail"]
    assert cli("compare", "main", "pr", DROP).exit == 6
    assert cli("compare", "main", "pr", DROP, "--allow-changed").exit == 0


@pytest.mark.parametrize(
    ("was", "now", "ok"), [(4, 3, False), (3, 0, False), (2, 2, True), (0, 0, True), (1, 4, True)]
)
def test_any_drop_in_a_changed_case_fails_the_significance_gate(was, now, ok):
    since = compare(snapshot(was, *[4] * 9), snapshot(now, *[4] * 9, edited=[0]))
    (gate,) = evaluate_gates(GateRules(fail_on_significant_drop=True), [], 4, since)
    assert gate.ok == ok


@pytest.mark.parametrize(
    ("instructions", "exit", "p_value"), [("true # Be brief.\n", 0, 1), ("false\n", 6, 1 / 64)]
)
def test_compare_changed_puts_an_edited_fixture_to_the_test(cli, instructions, exit, p_value):
    run_with_instructions(cli, "true\n", id="main")

    reply = run_with_instructions(cli, instructions, "--baseline", "main", DROP, "--compare-changed")

    assert (reply.exit, reply.data["baseline"]["p_value"]) == (exit, p_value)
    assert reply.data["gates"][0]["detail"].endswith("12 cases compared (6 with new inputs)")


@pytest.mark.parametrize("early", [(), ("--fail-fast",)])
@pytest.mark.parametrize(("instructions", "exit"), [("true # Be brief.\n", 0), ("false\n", 6)])
def test_compare_changed_lets_no_drop_through_in_too_few_edited_cases(cli, instructions, exit, early):
    run_with_instructions(cli, "true\n", "-k", 3, per_fixture=4, id="main")
    gates = ("--baseline", "main", DROP, "--compare-changed", *early)

    reply = run_with_instructions(cli, instructions, "-k", 3, "--jobs", 1, *gates, per_fixture=4)

    assert (reply.exit, reply.data.get("stopped_early", False)) == (exit, bool(exit and early))


@pytest.mark.parametrize(("edited", "allowed", "ok"), [(4, False, False), (4, True, True), (5, False, True)])
def test_a_small_drop_is_put_down_to_chance_once_five_edited_cases_are_paired(edited, allowed, ok):
    since = compare(snapshot(*[4] * 9), snapshot(3, *[4] * 8, edited=range(edited)), compare_changed=True)
    (gate,) = evaluate_gates(GateRules(fail_on_significant_drop=True, allow_changed=allowed), [], 4, since)
    assert gate.ok == ok


@pytest.mark.parametrize("domain", [REWORDED, ONE_MORE_ROW], ids=["policy", "row"])
@pytest.mark.parametrize(("agent", "exit", "broken"), [(good_agent, 0, 0), (rash_agent, 6, 1)])
def test_compare_changed_gates_an_edited_domain_by_what_the_agent_does(cli, domain, agent, exit, broken):
    cli(*set_up_shop(cli), "--run-id", "main")
    run = (*set_up_shop(cli, agent(), domain), "--baseline", "main", REGRESSION)

    reply = cli(*run, "--compare-changed", "--allow-changed", "--run-id", "pr")

    since = reply.data["baseline"]
    assert (reply.exit, since["compared"], since["counts"]["broken"]) == (exit, 3, broken)
    assert {case["edited"] for case in since["cases"]} == {"inputs"}
    assert evalctl.compare_runs("main", "pr", compare_changed=True).counts.broken == broken
    assert cli("run", "--resume", "pr", "--agent", "agent.py").exit == exit


def test_compare_changed_never_pairs_a_case_that_is_graded_otherwise(cli):
    cli(*set_up_shop(cli), "--run-id", "main")
    stricter = REWORDED.replace("called: [cancel_order]", "reply_includes: [refund]", 1)

    reply = cli(*set_up_shop(cli, domain=stricter), "--baseline", "main", REGRESSION, "--compare-changed")

    first = reply.data["baseline"]["cases"][0]
    assert (reply.exit, first["id"], first["change"], first["edited"]) == (
        6,
        "cancel-a",
        "changed",
        "grading",
    )


def test_the_flag_can_be_added_to_a_finished_run_or_its_copy_for_free(cli):
    cli(*set_up_shop(cli), "--run-id", "main")
    run = (*set_up_shop(cli, domain=REWORDED), "--baseline", "main", REGRESSION, "--run-id", "pr")
    refused = cli(*run, "-o", "out")
    assert (refused.exit, "--compare-changed" in refused.data["gates"][0]["detail"]) == (6, True)

    assert cli("compare", "out/results.json", REGRESSION, "--compare-changed").exit == 0
    assert (cli(*run, "--compare-changed").exit, len(sessions(cli))) == (0, 6)


def test_a_kept_comparison_can_be_turned_either_way():
    old, new = snapshot(4, 4, 1, 0), snapshot(2, 4, 3, 0, edited=[0, 2])
    apart, paired = compare(old, new), compare(old, new, compare_changed=True)
    assert (apart.compared, paired.compared) == (2, 4)
    assert compare_again(apart, compare_changed=True) == paired
    assert compare_again(paired, compare_changed=False) == apart


def test_compare_changed_needs_a_baseline(cli):
    assert cli(*set_up_shop(cli), "--compare-changed").error["flag"] == "--compare-changed"


@pytest.mark.parametrize("gate", [REGRESSION, DROP])
def test_a_baseline_in_which_nothing_passed_is_a_warning_in_every_report(cli, gate):
    cases = [workspace.case("true", str(number), exit_code=1) for number in range(6)]
    workspace.write_suite(cli, *cases, scorers=[{"name": "exit-code"}])
    workspace.run(cli, id="main")

    reply = workspace.run(cli, "--baseline", "main", gate)

    assert (reply.exit, "W_GATE_POWERLESS" in reply.warnings) == (0, True)
    assert cli("compare", "r", gate).warnings == cli("report", "r").warnings == ["W_GATE_POWERLESS"]
    assert "none of which passed" in cli("report", "r", "--format", "markdown").stdout


@pytest.mark.parametrize(
    ("before", "cases_now", "powerless"),
    [
        ((3, 3, 3, 3, 3, 3), 6, {"regression"}),
        ((4, 1, 1, 1, 0, 0), 6, {"significant_drop"}),
        ((4, 1, 1, 1, 1, 0), 6, set()),
        ((0, 0, 0, 0, 0, 4), 5, {"regression", "significant_drop"}),
    ],
    ids=["all flaky", "four can drop", "five can drop", "the one that passed is not selected"],
)
def test_a_gate_is_powerless_exactly_when_failing_every_trial_passes_it(before, cases_now, powerless):
    since = compare(snapshot(*before), snapshot(*[0] * cases_now))
    gates = evaluate_gates(GateRules(fail_on_regression=True, fail_on_significant_drop=True), [], 4, since)
    assert {gate.name for gate in gates if gate.ok} == powerless
    assert {gate.name for gate in gates if why_powerless(gate.name, since)} == powerless
