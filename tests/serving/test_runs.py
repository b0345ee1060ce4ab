"""A Python agent that calls its world over REST, through the command line."""

from tests.conversation.runs import ONLY_A, agent_that, calls, play, said, verdicts

CLIENT = """
import httpx
client, urls = httpx.Client(trust_env=False, verify=False), []
"""
CANCELS = "client.post(f'{session.world_url}/tools/cancel_order', json={'id': message.split()[-1]})\n"


def test_its_calls_are_graded_and_regraded_like_any_others(cli):
    reply = play(cli, agent_that(f"{CANCELS}return 'Done.'", top=CLIENT))
    assert verdicts(cli) == {"cancel-a": "passed", "cancel-b": "passed", "shipped": "failed"}
    assert cli("regrade", "r").data["report_hash"] == reply.data["report_hash"]


def test_a_route_that_the_domain_lacks_is_recorded_and_warned_of(cli):
    body = f"client.post(f'{{session.world_url}}/v2/refunds?key=dummy')\n{CANCELS}return 'Done.'"
    reply = play(cli, agent_that(body, top=CLIENT), *ONLY_A)
    assert (calls(cli)[0]["tool"], calls(cli)[0]["args"]) == ("POST /v2/refunds", {})
    assert "W_UNKNOWN_ROUTE" in reply.warnings
    assert "POST /v2/refunds" in cli("show", "r", "cancel-a", "--text").stdout


def test_a_call_to_an_earlier_trials_url_is_warned_of(cli):
    body = """
        urls.append(session.world_url)
        return str(client.post(f"{urls[0]}/tools/get_order?id=A1").status_code)
    """
    reply = play(cli, agent_that(body, top=CLIENT), "--jobs", "1")
    assert (said(cli), said(cli, "cancel-b"), "W_LATE_CALLS" in reply.warnings) == (["200"], ["410"], True)


def test_nothing_is_served_until_a_url_is_asked_for(cli, monkeypatch):
    monkeypatch.setattr("socket.create_server", None)
    body = "return str([session.call('get_order', args).status for args in ({'id': 'A1'}, {'id': 'Z9'}, {})])"
    play(cli, agent_that(body), *ONLY_A)
    assert said(cli) == ["[200, 404, 400]"]
