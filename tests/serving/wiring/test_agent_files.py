"""An agent from a file whose tools lead to another back end, which here is a fake on loopback."""

import json

import pytest

from tests.conversation.runs import ALL_PASS, verdicts
from tests.serving.deployed.services import FILE, described, free_port, service, started
from tests.workflows.leaderboard import boards

# It names the wrong variable, so the agent keeps its default.
MISWIRED = FILE.replace("SHOP_URL", "STORE_URL")


@pytest.fixture
def production():
    with service(lambda request: {"status": "open"}) as back_end:
        yield back_end


@pytest.mark.parametrize("place", ["local", pytest.param("dask", marks=pytest.mark.cluster)])
def test_it_is_stopped_after_three_trials_and_resumed_once_its_file_is_mended(cli, production, place):
    default = f"os.environ.setdefault('SHOP_URL', {production.url!r})"
    words = started(cli, "-k", "3", "--jobs", "2", "--queue", place, top=default, file=MISWIRED)
    error = cli.process(*words).error
    assert (error["exit_code"], error["code"]) == (3, "E_WORLD_UNUSED")
    assert [request.path for request in production.requests] == [
        "/tools/get_order",
        "/tools/cancel_order",
    ] * 3
    assert set(verdicts(cli).values()) == {"skipped"}

    cli.write("bot/agent.yaml", FILE)
    assert cli.process(*error["resume_command"].split()[1:]).exit == 0
    assert (verdicts(cli), len(production.requests)) == (ALL_PASS, 6)


def test_what_a_workers_server_saw_reaches_the_hint(cli, cluster):
    drops_the_path = """
        os.environ["SHOP_URL"] = os.environ["SHOP_URL"].partition("/w/")[0]
        try:
            call("get_order", order)
        except OSError:
            return "I cannot find it."
    """
    error = cli.process(*started(cli, before=drops_the_path), *cluster.flags).error
    assert (error["code"], "without the path" in error["hint"]) == ("E_WORLD_UNUSED", True)


def test_at_a_fixed_address_the_hint_names_it(cli):
    port = free_port()
    with service(lambda request: {"text": "Done."}) as agent:
        file = f"url: {agent.url}\nrequest: {{text: $message}}\nreply: text"
        error = cli(*described(cli, file, "--serve", port)).error
    assert error["hint"].startswith(f"Point its tools at http://127.0.0.1:{port}, or")


def test_a_service_that_is_down_says_nothing_of_the_wiring(cli):
    with service(lambda request: (502, "text/plain", "Bad gateway")) as agent:
        file = f"url: {agent.url}\nrequest: {{text: $message, tools: $world_url}}\nreply: text"
        reply = cli(*described(cli, file, "-k", "2"))
    assert (reply.exit, reply.data["trial_errors"][0]["trials"]) == (4, 6)


def test_on_a_leaderboard_it_sets_back_its_own_row_alone(cli):
    started(cli, before="return 'Done.'")
    boards.set_up(cli, {"label": "miswired", "agent": "bot/agent.yaml"}, boards.GOOD)
    rows = boards.rows(boards.board(cli))
    assert (rows["miswired"]["rank"], rows["good"]["rank"]) == (None, 1)
    assert "E_WORLD_UNUSED" in json.dumps(rows["miswired"])
