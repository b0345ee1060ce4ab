import pytest

from evalctl.workflows.leaderboard.ranking import can_tell_apart
from tests.support.shop import SHOP, good_agent
from tests.workflows.leaderboard.boards import GOOD, RASH, board, order, rows, set_up


def gives_up_on(*sessions):
    return good_agent(f"if self.session.id.endswith({sessions!r}): return 'No.'")


def entry(cli, label, code):
    cli.write(f"{label}.py", code)
    return {"label": label, "agent": f"{label}.py"}


@pytest.mark.slow
def test_agents_are_ranked_beside_a_row_that_does_nothing(cli):
    set_up(cli, RASH, GOOD, k=2)
    reply = board(cli)
    assert (reply.exit, order(reply)) == (0, [(1, "good"), (2, "rash"), (None, "do nothing")])
    scores = {label: row["scores"] for label, row in rows(reply).items()}
    assert [each["pass_hat_k"] for each in scores.values()] == pytest.approx([1, 2 / 3, 1 / 3])
    assert [each["violations"] for each in scores.values()] == [0, 2, 0]
    assert scores["rash"]["pass_hat_k_interval"] == pytest.approx({"low": 0.2077, "high": 0.9385}, abs=1e-4)
    assert scores["good"]["latency"]["turns"] == 6
    assert [each["cost_per_trial_usd"] for each in scores.values()] == [None, None, 0]
    assert reply.commands == ["evalctl triage board-shop-rash --json"]
    assert cli.paste(reply.commands[0]).data["failed_trials"] == 2


@pytest.mark.slow
def test_a_critical_failure_outweighs_any_pass_rate(cli):
    idle = entry(cli, "idle", gives_up_on("#0"))
    set_up(cli, RASH, idle, domain=SHOP.replace("tags: [refusal]", "critical: true"))
    reply = board(cli, "--text")
    assert "No agent does better than doing nothing." in reply.stdout
    assert order(board(cli)) == [(None, "do nothing"), (1, "idle"), (2, "rash")]


@pytest.mark.slow
def test_pass_hat_k_comes_before_pass_hat_1_and_equal_rows_share_a_rank(cli):
    # Of nine trials, `flaky` passes seven and `steady` six; of three cases, one and two every time.
    set_up(
        cli,
        entry(cli, "worse", gives_up_on("cancel-a#0", "cancel-a#1", "cancel-b#0")),
        entry(cli, "flaky", gives_up_on("cancel-a#0", "cancel-b#0")),
        entry(cli, "steady", gives_up_on("cancel-a#0", "cancel-a#1", "cancel-a#2")),
        RASH,
        k=3,
    )
    assert order(board(cli)) == [(1, "steady"), (1, "rash"), (3, "flaky"), (4, "worse"), (None, "do nothing")]


@pytest.mark.slow
def test_a_row_with_perfect_but_partial_scores_is_not_ranked(cli):
    set_up(cli, entry(cli, "crashy", good_agent("if 'C3' in message: raise OSError")), RASH)
    reply = board(cli)
    assert (reply.exit, reply.warnings) == (4, ["W_RUN_INCOMPLETE"])
    assert order(reply) == [(1, "rash"), (None, "do nothing"), (None, "crashy")]
    crashy = rows(reply)["crashy"]
    assert (crashy["state"], crashy["scores"]["pass_hat_1"], crashy["level_with"]) == ("incomplete", 1, [])


@pytest.mark.parametrize(
    ("one", "other", "k", "apart"),
    [
        # With n cases all one way, the two-sided p is 2 / 2**n.
        ([(1, 1)] * 5, [(1, 0)] * 5, 1, False),
        ([(1, 1)] * 6, [(1, 0)] * 6, 1, True),
        ([(2, 2)] * 6, [(2, 0)] * 6, 2, False),
        ([(2, 2)] * 7, [(2, 0)] * 7, 2, True),
        ([(1, 1)] * 50, [(1, 1)] * 50, 1, False),
        ([(1, 1), (1, 0)] * 20, [(1, 0), (1, 1)] * 20, 1, False),
        pytest.param([(2, 1)] * 7, [(2, 0)] * 7, 2, True, id="only pass^1 differs"),
        pytest.param([(2, 2), (2, 0)] * 7, [(2, 1)] * 14, 2, True, id="only pass^k differs"),
    ],
)
def test_rows_are_told_apart_by_a_two_sided_paired_test(one, other, k, apart):
    assert (can_tell_apart(one, other, k), can_tell_apart(other, one, k)) == (apart, apart)


@pytest.mark.slow
def test_three_cases_cannot_tell_any_two_rows_apart(cli):
    set_up(cli, GOOD, RASH)
    assert "good leads, but cannot be told apart from rash, do nothing." in board(cli, "--text").stdout
    assert rows(board(cli))["rash"]["level_with"] == ["good", "do nothing"]


@pytest.mark.slow
def test_the_freight_agents_can_be_told_apart(cli):
    listed = "[{label: naive, agent: 'scripted:naive'}, {label: careful, agent: 'scripted:careful'}]"
    cli.write("models.yaml", f"models: {listed}")
    reply = cli("leaderboard", "examples/freight", "-m", "models.yaml", "-k", 1)
    assert [(row["label"], row["level_with"]) for row in reply.data["rows"]] == [
        ("careful", []),
        ("naive", []),
        ("do nothing", []),
    ]
    assert reply.data["caller"]["spec"] == "scripted"


def test_agents_that_each_have_a_module_of_the_same_name_get_their_own(cli):
    for version, should_cancel in (("v1", "False"), ("v2", "True")):
        cli.write(f"{version}/settings/mode.py", f"CANCEL = {should_cancel}")
        agent = good_agent("if not CANCEL: return 'No.'")
        cli.write(f"{version}/agent.py", f"from settings.mode import CANCEL\n{agent}")
    set_up(cli, *({"label": version, "agent": f"{version}/agent.py"} for version in ("v1", "v2")))
    assert order(board(cli)) == [(1, "v2"), (None, "do nothing"), (2, "v1")]
