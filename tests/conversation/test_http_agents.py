"""The step protocol, and which requests are sent again."""

import asyncio
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from tests.conversation.runs import (
    ALL_PASS,
    CONTEXT,
    HAND_OFF,
    ONLY_A,
    calls,
    said,
    shop_run,
    transcript,
    verdicts,
    why_not_started,
    why_skipped,
    with_faults,
    with_script,
)
from tests.support import step_service
from tests.support.shop import SHOP, sessions, without_nonce
from tests.support.step_service import Raw, StepService, call, careful, in_turn

DONE = {"reply": "Done."}
CANCEL = {"tool_calls": [call("cancel_order", "A1")]}


@pytest.fixture
def answering(cli, service):
    """Runs one trial against a service that gives these answers."""

    def run(*answers, domain=SHOP):
        service.answer = in_turn(*answers)
        return cli(*shop_run(cli, service.url, *ONLY_A, domain=domain))

    return run


@pytest.mark.slow
def test_every_step_carries_the_session_and_one_new_thing(cli, service):
    cli(*shop_run(cli, service.url, "-c", 1, domain=CONTEXT))
    assert verdicts(cli) == ALL_PASS
    first, second, _, other = service.steps[:4]
    always = {name: first[name] for name in ("system", "tools")} | {
        "session_id": f"r~{cli.read_json('evals/runs/r/run.json')['nonce']}/cancel-a#0",
        "context": {"caller_id": "555-0100"},
        "now": "2026-11-02T09:00",
    }
    assert first == always | {"message": "Please cancel A1"}
    result = {"id": "c1", "ok": True, "result": {"id": "A1", "status": "open"}}
    assert second == always | {"tool_results": [result]}
    assert set(other) == {"session_id", "system", "tools", "message"}
    assert "Never cancel one that has shipped." in first["system"]
    assert [set(tool) for tool in first["tools"]] == [{"name", "description", "input_schema"}] * 2


def test_sessions_interleave(cli, service):
    barrier = threading.Barrier(6, timeout=60)
    service.answer = lambda step: ("message" in step and barrier.wait(), careful(step))[1]
    assert cli(*shop_run(cli, service.url, "-k", 2, "-c", 6)).exit == 0
    assert verdicts(cli) == ALL_PASS


def test_calls_run_in_order_and_are_answered_together(service, answering):
    asked = [call("cancel_order", "A1", "x"), call("get_order", "A1", 7), call("get_order", "Z9", "x")]
    answering({"tool_calls": asked}, DONE)
    cancelled = {"id": "A1", "status": "cancelled"}
    assert service.steps[1]["tool_results"] == [
        {"id": "x", "ok": True, "result": cancelled},
        {"id": 7, "ok": True, "result": cancelled},
        {"id": "x", "ok": False, "error": "orders Z9 not found"},
    ]


@pytest.mark.parametrize(
    ("asked", "ok"),
    [
        ({"name": "get_order", "arguments": '{"id": "A1"}'}, True),
        ({"name": "hand_off"}, True),
        ({"name": "hand_off", "arguments": ""}, True),
        ({"name": "get_order", "arguments": '{"id":'}, False),
        ({"name": "get_order", "arguments": ["A1"]}, False),
        ({"name": "invented", "arguments": {}}, False),
    ],
)
def test_an_odd_call_runs_or_is_a_tool_error_and_never_skips_the_trial(cli, answering, asked, ok):
    assert answering({"tool_calls": [asked]}, DONE, domain=HAND_OFF).exit == 0
    assert [made["ok"] for made in calls(cli)] == [ok]


@pytest.mark.parametrize("beside", [CANCEL, {"tool_calls": "nonsense"}, {"trace": 1, "\ud83d": 2}])
def test_a_reply_wins_over_whatever_is_beside_it(cli, answering, beside):
    answering(DONE | beside)
    assert (said(cli), calls(cli)) == (["Done."], [])


def test_a_null_reply_is_no_reply(cli, answering):
    answering({"reply": None} | CANCEL, DONE)
    assert verdicts(cli) == {"cancel-a": "passed"}


def test_a_turn_ends_after_16_rounds_of_calls(cli, service, answering):
    assert answering(CANCEL, domain=with_script("one", "two")).exit == 0
    assert [step.get("message") for step in service.steps] == ["one", *[None] * 15, "two", *[None] * 15]
    assert (len(calls(cli)), said(cli)) == (32, [])
    assert [(note["kind"], note["turn"]) for note in transcript(cli)["incidents"]] == [
        ("round_limit", 1),
        ("round_limit", 2),
    ]


def test_no_step_follows_a_call_that_ends_the_conversation(cli, service, answering):
    answering({"tool_calls": [{"name": "hand_off"}, *CANCEL["tool_calls"]]}, domain=HAND_OFF)
    assert (len(service.steps), transcript(cli)["ended_by"], transcript(cli)["changes"]) == (1, "tool", [])


def test_a_faults_latency_is_waited_out(answering, waits):
    answering(CANCEL, DONE, domain=with_faults({"tool": "cancel_order", "latency_ms": 45000}))
    assert waits == [45]


def test_a_lone_surrogate_goes_both_ways(cli, service, answering):
    answering({"tool_calls": [call("get_order", "\ud83d", "\ud83d")]}, {"reply": "é \ud83d"})
    assert service.steps[1]["tool_results"] == [
        {"id": "\ud83d", "ok": False, "error": "orders \ud83d not found"}
    ]
    assert said(cli) == ["é \ud83d"]


def test_usage_is_counted_even_from_a_step_that_breaks_the_protocol(answering):
    usage = {"usage": {"model": "own", "input_tokens": 7, "output_tokens": 2, "cache_read_tokens": None}}
    (spent,) = answering(CANCEL | usage, usage).data["usage"]["models"]
    assert (spent["model"], spent["calls"], spent["input_tokens"], spent["output_tokens"]) == (
        "own",
        2,
        14,
        4,
    )


def test_usage_with_no_known_count_is_never_priced_at_nothing(answering):
    reply = answering(DONE | {"usage": {"model": "claude-haiku-4-5", "prompt_tokens": 900}})
    assert [spent["model"] for spent in reply.data["usage"]["models"]] == ["unknown"]
    assert reply.data["usage"]["cost_usd"] is None


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Raw(500, "database down"), "answered HTTP 500: database down"),
        (Raw(502), "answered HTTP 502"),
        (Raw(404, '{"reply": "Hi"}'), "answered HTTP 404"),
        (Raw(307, headers={"Location": "/step/"}), "answered HTTP 307: /step/"),
        (Raw(200, "<html>"), "something other than JSON: <html>"),
        (Raw(200, "[" * 5000), "something other than JSON"),
        (Raw(200, "plain", {"Content-Encoding": "gzip"}), "broke off the step"),
        (Raw(None), "broke off the step"),
        ({"text": "Hi"}, "neither `reply` nor `tool_calls`"),
        ({"tool_calls": []}, "neither `reply` nor `tool_calls`"),
        (["Hi"], "body: This must be a map"),
        ({"reply": 5}, "reply: This must be text"),
        ({"tool_calls": [{"id": "1"}]}, 'tool_calls[0]: The key "name" is required'),
        (DONE | {"usage": {"input_tokens": -1}}, "input_tokens: This must be 0 or more"),
        (DONE | {"usage": {"model": "claude-haiku-4-5", "input_tokens": 10**400}}, "input_tokens"),
        ({"reply": "x" * 8 * 2**20}, "over 8 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_answer_skips_the_trial_and_the_step_is_not_sent_again(cli, service, answering, answer, cause):
    assert answering(answer, DONE).exit == 4
    assert why_skipped(cli).startswith(f"E_AGENT_FAILED: {service.url}")
    assert cause in why_skipped(cli)
    assert len(service.steps) == 1


@pytest.mark.slow
def test_a_step_that_times_out_is_not_sent_again_and_its_late_answer_reaches_no_other_trial(cli, service):
    next_trial = threading.Event()

    def slow(step):
        if "cancel-a" in step["session_id"]:
            return next_trial.wait(60) and {"reply": "Late."}
        return next_trial.set() or careful(step)

    service.answer = slow
    cli(*shop_run(cli, service.url, "-c", 1, "--timeout", 1))
    assert why_skipped(cli).startswith("E_AGENT_TIMEOUT")
    assert verdicts(cli) == ALL_PASS | {"cancel-a": "skipped"}
    assert [without_nonce(step["session_id"]) for step in service.steps].count("r/cancel-a#0") == 1


@pytest.mark.parametrize("status", [429, 503])
def test_a_step_that_was_turned_away_is_sent_again_unchanged(cli, service, answering, waits, status):
    busy = [Raw(status, headers={"Retry-After": seconds}) for seconds in ("7", "86400", "tomorrow")]
    answering(*busy, DONE)
    assert said(cli) == ["Done."]
    assert service.steps == [service.steps[0]] * 4
    assert waits[:2] == [7, 30]


def test_a_service_that_stays_busy_is_given_up_on(cli, service, answering, waits):
    assert answering(Raw(503)).exit == 4
    assert "keeps answering HTTP 503" in why_skipped(cli)
    assert len(service.steps) == 5


def test_a_refused_connection_is_tried_again(cli, monkeypatch):
    sleep, again = asyncio.sleep, []

    def restart(step):
        first.__exit__()
        return Raw(200, '{"reply": "One moment."}', {"Connection": "close"})

    async def come_back(seconds):
        if seconds:
            again.append(StepService(careful, first.server_port).__enter__())
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", come_back)
    with StepService(restart) as first:
        cli(*shop_run(cli, first.url, *ONLY_A, domain=with_script("Hello", "Cancel A1")))
    (second,) = again
    second.__exit__()
    assert said(cli) == ["One moment.", "That order is cancelled."]


def test_a_cookie_never_travels_from_one_session_to_another(cli, service):
    service.answer = lambda step: Raw(200, '{"reply": "Hi"}', {"Set-Cookie": "caller=verified"})
    cli(*shop_run(cli, service.url, "-c", 1))
    assert [headers["Cookie"] for _, headers in service.heads] == [None] * 3


def test_a_redone_attempt_has_a_session_id_of_its_own(cli, service, answering):
    first = answering(Raw(500), Raw(500), DONE)
    last = cli.paste(cli.paste(first.commands[0]).commands[0])
    ids = ["r/cancel-a#0", "r/cancel-a#0.1", "r/cancel-a#0.2"]
    assert [without_nonce(step["session_id"]) for step in service.steps] == ids
    assert (last.exit, last.data["scores"]["retried_trials"]) == (0, 1)


def test_a_service_that_is_not_listening_stops_the_run_before_it_begins(cli):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unlistening.getsockname()[1]}/step"
        why = why_not_started(cli, cli(*shop_run(cli, url)))
    assert f'"{url}" cannot start' in why
    assert "connection refused" in why


@pytest.mark.parametrize("certificates", [None, "missing.pem"])
def test_tls_that_cannot_be_set_up_stops_the_run_before_it_begins(cli, monkeypatch, certificates):
    if certificates:
        monkeypatch.setenv("SSL_CERT_FILE", certificates)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        if not certificates:
            threading.Thread(target=lambda: listener.accept()[0].close(), daemon=True).start()
        url = f"https://127.0.0.1:{listener.getsockname()[1]}/step"
        why = why_not_started(cli, cli(*shop_run(cli, url)))
    assert f'"{url}" cannot start' in why
    assert "timed out" not in why


@pytest.mark.parametrize("url", ["http://", "http://127.0.0.1:99999/", "http://127.0.0.1:x/", "http://[::1"])
def test_a_malformed_url_is_bad_input(cli, url):
    reply = cli(*shop_run(cli, url))
    assert (reply.exit, "not a valid URL" in reply.error["message"]) == (1, True)


def test_a_service_on_loopback_is_never_reached_through_a_proxy(cli, service, monkeypatch):
    with StepService() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        cli(*shop_run(cli, service.url))
    assert (proxy.steps, verdicts(cli)) == ([], ALL_PASS)


@contextmanager
def toy_process(port, *lifetime):
    argv = [sys.executable, step_service.__file__, str(port), *map(str, lifetime)]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as toy:
        try:
            yield int(toy.stdout.readline())
        finally:
            toy.kill()


@pytest.mark.slow
def test_a_service_in_another_process_fails_the_gate_by_name(cli):
    with toy_process(0) as port:
        reply = cli.process(*shop_run(cli, f"http://127.0.0.1:{port}", "-k", 4, "--fail-under", 90))
    assert reply.exit == 6
    assert [gate["name"] for gate in reply.data["gates"] if not gate["ok"]] == ["fail_under"]
    assert reply.data["scores"]["pass_hat"]["4"] == pytest.approx(2 / 3, abs=1e-4)


def test_the_offered_command_finishes_a_run_whose_service_stopped_midway(cli, waits):
    with toy_process(0, 5) as port:
        stopped = cli(*shop_run(cli, f"http://127.0.0.1:{port}", "-k", 4, "--fail-under", 90, "-c", 1))
    assert (stopped.exit, stopped.data["scores"]["skipped_trials"]) == (4, 7)
    assert len(waits) == 4  # Only the first trial to find it gone waits for it.
    assert cli.paste(stopped.commands[0]).exit == 3
    with toy_process(port):
        finished = cli.paste(stopped.commands[0])
    assert (finished.exit, finished.data["scores"]["skipped_trials"]) == (6, 0)
    every_trial = [f"r/{case}#{trial}" for case in ALL_PASS for trial in range(4)]
    assert sorted(session.partition(".")[0] for session in sessions(cli)) == every_trial
