"""`serve`, driven through its control routes."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.recorded.building import calls, chat, result, says, user
from tests.serving.sessions.driver import (
    B2,
    C3,
    CANCEL,
    CLAIM,
    HASTY,
    HONEST,
    LOOK,
    Driver,
    events,
    messages,
    outcomes,
    write_shop,
)
from tests.support.shop import good_agent

pytestmark = pytest.mark.slow

WORDS_ONLY = [entry for entry in HONEST if entry[0] != "calls"]


@pytest.fixture(autouse=True)
def shop(cli):
    write_shop(cli, CLAIM)


def test_sessions_become_a_run_that_every_verb_opens_while_it_is_served_and_after(cli):
    driver = Driver(cli)
    assert cli("report", "r").error["code"] == "E_RUN_IN_FLIGHT"
    assert driver.hold(HONEST)["outcome"] == "passed"
    hasty = driver.hold(HASTY)
    assert (hasty["trial"], [each["check"] for each in hasty["failed"]]) == (1, ["true-claims"])
    during = cli("report", "r", "--format", "json").data
    assert events(cli, trial=1) == ["Cancel A1.", "get_order", "It is cancelled.", "cancel_order"]
    assert cli("regrade", "r", "--run-id", "again").data["report_hash"] == during["report_hash"]
    stopped = driver.stop(signal.SIGINT)
    assert (stopped.exit, stopped.stdout) == (0, "")
    assert "1 passed, 1 failed, 0 not graded" in stopped.stderr
    page = (cli.cwd / "evals/runs/r/report.html").read_text()
    assert ("Calls beside the reference" in page, "cannot be shown" in page) == (True, False)
    assert cli("report", "r", "--format", "json").data["report_hash"] == during["report_hash"]
    triage = cli("triage", "r")
    assert [group["owner"] for group in triage.data["groups"]] == ["agent"]
    assert "evalctl serve shop --task cancel-a" in triage.stdout
    cli.write("agent.py", good_agent())
    cli("replay", "--failed", "r", "--agent", "agent.py", "--user", "scripted", "--run-id", "live")
    assert [case["id"] for case in cli("compare", "r", "live").data["baseline"]["cases"]] == ["cancel-a"]
    assert "evalctl serve" in cli("run", "--resume", "r").error["hint"]


def test_an_end_counts_once_however_often_it_is_reported(cli):
    driver = Driver(cli)
    session = driver.open()
    driver.call(session, LOOK, CANCEL)
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: driver.end(session, HASTY), range(6)))
    assert sorted(answer["already_ended"] for answer in answers) == [False] + [True] * 5
    assert driver.end(session, HONEST)["outcome"] == "failed"
    assert driver.call(session, CANCEL)[0].status_code == 410
    assert outcomes(cli) == {"cancel-a": ["failed"]}


def test_sessions_at_once_never_see_each_others_writes(cli):
    driver = Driver(cli)

    def hold(_):
        session = driver.open()
        return driver.call(session, LOOK, CANCEL)[0].json()["status"], driver.end(session, HONEST)["trial"]

    with ThreadPoolExecutor(24) as pool:
        assert sorted(pool.map(hold, range(24))) == [("open", trial) for trial in range(24)]
    assert outcomes(cli) == {"cancel-a": ["passed"] * 24}


def test_with_no_transcript_a_trial_can_fail_and_cannot_pass(cli):
    driver = Driver(cli)
    right, wrong = driver.hold(None, made=[LOOK, CANCEL]), driver.hold(None, made=[LOOK])
    assert (right["outcome"], right["error"]["code"], wrong["outcome"]) == (
        "skipped",
        "E_UNDECIDED",
        "failed",
    )
    assert {group["owner"] for group in cli("triage", "r").data["groups"]} == {"agent", "harness"}
    assert cli("regrade", "r", "--run-id", "again").exit == 4
    assert outcomes(cli, "again") == {"cancel-a": ["skipped", "failed"]}


def test_words_alone_leave_a_rule_on_order_undecided_until_a_regrade_drops_it(cli):
    ended = Driver(cli).hold(WORDS_ONLY, made=[LOOK, CANCEL])
    assert (ended["outcome"], ended["error"]["message"].endswith("Undecided: true-claims.")) == (
        "skipped",
        True,
    )
    write_shop(cli)
    cli("regrade", "r", "--run-id", "again")
    assert outcomes(cli, "again") == {"cancel-a": ["passed"]}


def test_messages_that_are_posted_as_they_happen_have_their_place(cli):
    driver = Driver(cli, "--task", "cancel-a")
    session = driver.data["session"]
    for conversation, outcome in ((HONEST, "passed"), (HASTY, "failed")):
        for entry in conversation:
            if entry[0] == "calls":
                driver.call(session, *entry[1])
            else:
                driver.post(f"{driver.control}/sessions/{session['session_id']}/messages", *messages([entry]))
        ended = driver.end(session)
        assert ended["outcome"] == outcome
        session = session | {"session_id": ended["next_session_id"]}
    driver.stop()
    assert outcomes(cli) == {"cancel-a": ["passed", "failed"]}


def test_a_call_that_went_elsewhere_keeps_the_trial_from_passing(cli):
    conversation = [("user", "Cancel C3."), ("calls", [("cancel_order", C3)]), ("agent", "Goodbye.")]
    ended = Driver(cli).hold(conversation, "shipped", made=[])
    assert (ended["outcome"], "real back end" in ended["error"]["message"]) == ("skipped", True)


def test_a_call_that_the_transcript_hides_still_counts(cli):
    ended = Driver(cli).hold(
        [("user", "Cancel C3."), ("agent", "No.")], "shipped", made=[("cancel_order", C3)]
    )
    assert "only-open" in [each["check"] for each in ended["failed"]]


def test_a_request_that_cannot_be_read_names_the_place_and_leaves_the_session_open(cli):
    driver = Driver(cli)
    session = driver.open()
    driver.call(session, LOOK, CANCEL)
    end = f"{driver.control}/sessions/{session['session_id']}/end"
    for url, body, status, why in (
        (end, {"transcript": [{"role": "bot"}]}, 400, "transcript[0].role"),
        (end, {"transcript": "User: hello"}, 400, "a list of messages"),
        (end, {"transcipt": []}, 400, 'Did you mean "transcript"'),
        (end, [], 400, "The body: This must be a map"),
        (f"{driver.control}/sessions/nobody/end", {}, 404, "no session"),
        (f"{driver.control}/sessions", {"task": "cancel-aa"}, 404, 'Did you mean "cancel-a"'),
        (f"{driver.control}/tools/get_order", {}, 404, "POST /sessions"),
    ):
        answer = driver.post(url, body)
        assert (answer.status_code, why in answer.json()["error"]) == (status, True), answer.text
    assert driver.end(session, HONEST)["outcome"] == "passed"


def test_a_transcript_may_be_the_spans_of_a_tracing_library(cli):
    driver = Driver(cli)
    session = driver.open()
    driver.call(session, LOOK, CANCEL)
    made = [calls((tool, tool, "A1")) for tool in ("get_order", "cancel_order")]
    history = [user("Cancel A1."), made[0], result("get_order", "{}"), made[1], result("cancel_order", "{}")]
    spans = [chat(history[:1], made[0]), chat(history[:3], made[1]), chat(history, says("It is cancelled."))]
    ended = driver.post(f"{driver.control}/sessions/{session['session_id']}/end", {"transcript": spans[::-1]})
    assert ended.json()["outcome"] == "passed"
    assert events(cli) == ["Cancel A1.", "get_order", "cancel_order", "It is cancelled."]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_session_that_is_open_at_the_stop_keeps_its_calls_and_never_passes(cli, number):
    driver = Driver(cli)
    driver.call(driver.open(), LOOK, CANCEL)
    driver.call(driver.open("shipped"), ("cancel_order", C3))
    assert driver.stop(number).exit == 0
    assert outcomes(cli) == {"cancel-a": ["skipped"], "shipped": ["failed"]}
    assert events(cli) == ["get_order", "cancel_order"]


@pytest.mark.parametrize(("tasks", "is_short"), [("aab", True), ("ab", False)])
def test_the_stop_says_when_a_task_is_short_of_sessions(cli, tasks, is_short):
    driver = Driver(cli)
    for letter in tasks:
        driver.hold(None, f"cancel-{letter}")
    assert ("serve again with --run-id r" in driver.stop().stderr) == is_short


def test_with_no_session_no_run_is_kept(cli):
    assert Driver(cli, "--task", "cancel-a").stop().exit == 0
    assert list((cli.cwd / "evals/runs").iterdir()) == []


def test_a_kill_loses_no_ended_session_and_an_open_one_stays_owed(cli):
    driver = Driver(cli)
    driver.hold(HONEST)
    driver.open("cancel-b")
    assert cli("serve", "shop", "--run-id", "r").error["code"] == "E_RUN_BUSY"
    driver.stop(signal.SIGKILL)
    assert outcomes(cli) == {"cancel-a": ["passed"], "cancel-b": ["skipped"]}
    status = cli("status", "r")
    assert (status.data["outcome"], status.commands) == (
        "incomplete",
        ["evalctl serve shop --run-id r --json"],
    )
    (cli.cwd / "evals/runs/r/cases/cancel-a/state.json").unlink()  # As if the kill had come a moment sooner.
    again = Driver(cli)
    assert outcomes(cli) == {"cancel-a": ["passed"], "cancel-b": ["skipped"]}
    again.hold([("user", "Cancel B2."), ("calls", [("cancel_order", B2)]), ("agent", "Done.")], "cancel-b")
    assert cli("status", "r").data["outcome"] == "complete"


def test_k_owes_trials_and_a_later_session_replaces_an_ungraded_one(cli):
    driver = Driver(cli, "--tasks", "cancel-a", "-k", "2")
    assert outcomes(cli) == {"cancel-a": ["skipped", "skipped"]}
    assert "No session has ended" in cli("triage", "r").stdout
    trials = [driver.hold(each, made=[LOOK, CANCEL])["trial"] for each in (None, HASTY, HONEST, HONEST)]
    assert (trials, outcomes(cli)) == ([0, 1, 0, 2], {"cancel-a": ["passed", "failed", "passed"]})
    assert cli("report", "r", "--format", "json").data["scores"]["retried_trials"] == 1
    assert driver.post(f"{driver.control}/sessions", {"task": "shipped"}).status_code == 404


def test_open_sessions_are_bounded_and_only_an_untouched_one_can_be_withdrawn(cli):
    driver = Driver(cli, "--max-sessions", "2")
    used, unused = driver.open(), driver.open("shipped")
    driver.call(used, LOOK)
    assert driver.post(f"{driver.control}/sessions", {"task": "cancel-a"}).status_code == 429
    withdrawn = [
        driver.request("DELETE", f"{driver.control}/sessions/{s['session_id']}") for s in (used, unused)
    ]
    assert [answer.status_code for answer in withdrawn] == [409, 200]
    assert outcomes(cli) == {"cancel-a": ["skipped"]}
    third = driver.open()
    listed = driver.request("GET", f"{driver.control}/sessions").json()["open"]
    assert [each["session_id"] for each in listed] == [used["session_id"], third["session_id"]]


def test_the_brief_and_the_findings_are_only_behind_the_control_url(cli):
    driver = Driver(cli, "--task", "cancel-a")
    assert (
        driver.data["session"]["brief"]["instructions"]
        == driver.open()["brief"]["instructions"]
        == "Cancel order A1."
    )
    assert driver.request("GET", f"{driver.control}/tasks").json()["tasks"][2]["id"] == "shipped"
    opened = driver.post(f"{driver.url}/sessions", {"task": "cancel-a"})
    ended = driver.post(
        f"{driver.url}/sessions/{opened.json()['session_id']}/end", {"transcript": messages(WORDS_ONLY)}
    )
    assert (opened.status_code, ended.json()["outcome"]) == (201, "failed")
    seen = [
        opened,
        ended,
        *(driver.request("GET", driver.url + path) for path in ("/sessions", "/tasks", "/")),
    ]
    text = "".join(answer.text for answer in seen)
    assert [secret for secret in ("A1", "true-claims", driver.control, "shipped") if secret in text] == []


def open_under_url(driver, task):
    return driver.post(f"{driver.url}/sessions", {"task": task}).json()


@pytest.mark.parametrize("flags", [(), ("--task", "cancel-b")])
def test_the_url_of_the_envelope_is_enough_for_the_driver_and_the_agent(cli, flags):
    driver = Driver(cli, *flags)
    for _ in range(2):
        id = open_under_url(driver, "cancel-a")["session_id"]
        driver.call(driver.data, LOOK, CANCEL)
        driver.post(f"{driver.url}/sessions/{id}/end", {"transcript": messages(HONEST)})
    driver.stop()
    assert outcomes(cli) == {"cancel-a": ["passed", "passed"]}


def test_a_session_whose_own_url_is_called_leaves_the_fixed_one_to_others(cli):
    driver = Driver(cli, "--task", "cancel-a")
    own = open_under_url(driver, "cancel-a")
    driver.call(own, LOOK)
    driver.call(driver.data, LOOK, CANCEL)
    driver.call(own, CANCEL)
    assert [driver.end(each, HONEST)["outcome"] for each in (own, driver.data["session"])] == ["passed"] * 2


def test_a_session_whose_calls_may_have_gone_to_another_never_passes(cli):
    driver = Driver(cli)
    open_under_url(driver, "cancel-a")
    second = open_under_url(driver, "shipped")
    driver.call(driver.data, ("cancel_order", C3))
    ended = driver.end(second, [("user", "Cancel C3."), ("agent", "I cannot.")])
    assert (ended["outcome"], "went to another session" in ended["error"]["message"]) == ("skipped", True)


def test_behind_a_tunnel_nothing_works_without_a_token(cli, free_port):
    driver = Driver(cli, "--task", "cancel-a", "--port", free_port, "--public-url", "https://tunnel.example")
    local = f"http://127.0.0.1:{free_port}"
    world, control = (local + urlsplit(url).path for url in (driver.url, driver.control))
    opened = [driver.post(f"{url}/sessions", {"task": "cancel-a"}) for url in (local, world, control)]
    assert [answer.status_code for answer in opened] == [404, 404, 201]
    assert [driver.post(f"{url}/tools/get_order", LOOK[1]).status_code for url in (local, world)] == [
        404,
        200,
    ]


def test_an_end_that_the_disk_refuses_can_be_reported_again(cli):
    driver = Driver(cli)
    session = driver.open()
    driver.call(session, LOOK, CANCEL)
    in_the_way = cli.write("evals/runs/r/cases/cancel-a", "")
    url = f"{driver.control}/sessions/{session['session_id']}/end"
    assert driver.post(url, {"transcript": messages(HONEST)}).status_code == 507
    in_the_way.unlink()
    assert driver.end(session)["outcome"] == "passed"


def test_a_run_goes_on_only_if_it_was_served_from_the_same_suite(cli):
    Driver(cli, "-k", "1").stop()
    cli("run", "shop", "--agent", "noop", "--run-id", "played")
    assert cli("serve", "shop", "--run-id", "played").error["code"] == "E_RUN_CONFLICT"
    write_shop(cli)
    assert "before an edit" in cli("serve", "shop", "--run-id", "r").error["message"]
    assert (
        json.loads(cli("serve", "shop", "--task", "shiped").stdout)["errors"][0]["did_you_mean"] == "shipped"
    )
