"""Credentials reach the service and nothing else, and a stored run cannot spend them."""

import base64
import json

import pytest

from tests.conversation.runs import (
    ALL_PASS,
    ONLY_A,
    everything_written,
    said,
    shop_run,
    verdicts,
    why_not_started,
    why_skipped,
)
from tests.support.cli import ACK
from tests.support.step_service import Raw, StepService, careful, in_turn

SECRET = "MARKER/5f+0e"
FROM_ENV = ("--agent-header", "Authorization: env:TOKEN")
LITERAL = ("--agent-header", f"Authorization: Bearer {SECRET}")
both_verbs = pytest.mark.parametrize(
    "again", [("run", "--resume", "r"), ("replay", "--failed", "r")], ids=["resume", "replay"]
)


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("TOKEN", f"Bearer {SECRET}")


def with_password(url):
    return url.replace("://", "://ann:MARKER%2F5f+0e@")


def leave_unfinished(cli, service, url, *flags):
    service.answer = in_turn(Raw(500))
    reply = cli(*shop_run(cli, url, *ONLY_A, *flags))
    service.answer, service.heads = careful, []
    return reply


def sent(service, name="Authorization"):
    return {headers[name] for _, headers in service.heads}


def test_headers_accumulate_and_go_with_every_step(cli, service):
    json_type = "application/json; charset=utf-8"
    more = ("--agent-header", "X-Tenant: a:b", "--agent-header", f"content-type: {json_type}")
    cli(*shop_run(cli, service.url, *FROM_ENV, *more))
    assert (sent(service), sent(service, "X-Tenant")) == ({f"Bearer {SECRET}"}, {"a:b"})
    assert service.heads[0][1].get_all("Content-Type") == [json_type]
    assert verdicts(cli) == ALL_PASS


def escaped(value):
    """JSON as PHP and .NET write it."""
    return json.dumps(value).replace("/", "\\/").replace("+", "\\u002B")


ECHOES = {
    "in an error page": lambda heard: Raw(401, f"Bad credentials: {heard}"),
    "at the cut of a long page": lambda heard: Raw(401, "x" * 285 + heard),
    "in a JSON error": lambda heard: Raw(401, escaped({"error": heard})),
    "in a reply": lambda heard: Raw(200, escaped({"reply": heard})),
    "in a call": lambda heard: Raw(200, escaped({"tool_calls": [{"name": "x", "arguments": {heard: 1}}]})),
    "in a bad field": lambda heard: {"tool_calls": "x" * 44 + heard},
}


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
@pytest.mark.parametrize("way", ["reference", "literal", "password", "query"])
def test_a_secret_that_the_service_echoes_is_in_no_file_and_no_output(cli, service, way, echo):
    basic = base64.b64encode(f"ann:{SECRET}".encode()).decode()
    words, expected = {
        "reference": ((service.url, *FROM_ENV), f"Bearer {SECRET}"),
        "literal": ((service.url, *LITERAL), f"Bearer {SECRET}"),
        "password": ((with_password(service.url),), f"Basic {basic}"),
        "query": ((f"{service.url}?api_key={SECRET}",), f"/step?api_key={SECRET}"),
    }[way]

    def heard():
        path, headers = service.heads[-1]
        return headers["Authorization"] or path

    service.answer = lambda step: echo(heard())
    cli(*shop_run(cli, *words, *ONLY_A))
    assert heard() == expected
    assert "MARK" not in everything_written(cli)
    assert basic[:8] not in everything_written(cli)


def test_an_ordinary_headers_value_is_masked_in_an_error_and_left_in_a_reply(cli, service):
    service.answer = in_turn({"reply": "Welcome to acme-stores."}, Raw(403, "acme-stores is unpaid"))
    cli(*shop_run(cli, service.url, "--agent-header", "X-Tenant: acme-stores", "-c", 1))
    assert said(cli) == ["Welcome to acme-stores."]
    assert why_skipped(cli, "cancel-b").endswith("*** is unpaid")


@pytest.mark.parametrize(
    "words",
    [
        ("--agent-header", SECRET),
        ("--agent-header", f"Bad Name: {SECRET}"),
        ("--agent-header", f"Authorization: {SECRET}\r\nX: y"),
        ("--agent-header", f"Authorization: é{SECRET}"),
        ("--agent-header", "Authorization: Bearer env:TOKEN"),
        ("--agent-header", "Authorization: ***"),
        ("--agent-header", "Content-Length: 3"),
        ("--agent-header", "Transfer-Encoding: gzip"),
        (*LITERAL, "--trails", "2"),
        (*LITERAL, "--tasks", "cancel-aa"),
        (*LITERAL, "--agent", "noop"),
        ("--agent-heder", f"Authorization: {SECRET}"),
        ("--agent", f"http://ann:{SECRET}@127.0.0.1:1/"),
        ("--agent", "http://ann:MARKER x@127.0.0.1:1/"),
        ("--agent", "htp://ann:MARKER@127.0.0.1:1/"),
    ],
    ids=" ".join,
)
def test_bad_input_is_refused_without_repeating_a_secret(cli, service, words):
    run, shop, flag, url, *rest = shop_run(cli, service.url)
    assert cli(run, shop, *(() if flag in words else (flag, url)), *rest, *words).exit == 1
    assert "MARKER" not in everything_written(cli)
    assert service.steps == []


@pytest.mark.parametrize(("value", "cause"), [("", "is not set"), ("MARKER\nx", "holds a character")])
def test_an_unusable_variable_stops_the_run_before_it_begins(cli, service, monkeypatch, value, cause):
    monkeypatch.setenv("TOKEN", value)
    assert f"$TOKEN, which {cause}" in why_not_started(cli, cli(*shop_run(cli, service.url, *FROM_ENV)))
    assert "MARKER" not in everything_written(cli)


def test_the_offered_command_reads_a_reference_again(cli, service, monkeypatch):
    offered = leave_unfinished(cli, service, service.url, *FROM_ENV).commands[0]
    monkeypatch.setenv("TOKEN", "Bearer rotated")
    assert cli.paste(offered).exit == 0
    assert sent(service) == {"Bearer rotated"}


@both_verbs
def test_a_literal_is_asked_for_again(cli, service, again):
    offer = leave_unfinished(cli, service, service.url, *LITERAL).envelope["commands"][0]
    assert "--agent-header 'Authorization: ***'" in offer["rationale"]
    refused = cli(*again, "--agent", service.url, ACK)
    assert (refused.exit, "Authorization" in refused.error["message"], service.heads) == (1, True, [])
    assert cli(*again, "--agent", service.url, *LITERAL).exit == 0
    assert sent(service) == {f"Bearer {SECRET}"}
    assert "MARKER" not in everything_written(cli)


@both_verbs
def test_a_urls_password_is_asked_for_again_and_may_have_changed(cli, service, again):
    leave_unfinished(cli, service, with_password(service.url))
    assert "were not stored" in cli(*again, ACK).error["message"]
    assert cli(*again, "--agent", service.url.replace("://", "://ann:new@")).exit == 0
    assert sent(service) == {"Basic " + base64.b64encode(b"ann:new").decode()}
    assert "MARKER" not in everything_written(cli)


@both_verbs
def test_a_stored_url_and_a_stored_reference_each_need_consent(cli, service, again):
    leave_unfinished(cli, service, service.url, *FROM_ENV)
    for partial in ((), ("--agent", service.url), FROM_ENV):
        assert cli(*again, *partial).error["code"] == "E_UNSANDBOXED_RUNNER_UNACK"
    assert service.heads == []
    assert cli(*again, ACK).exit == 0
    assert sent(service) == {f"Bearer {SECRET}"}


def test_stored_headers_do_not_follow_a_replay_to_another_service(cli, service):
    leave_unfinished(cli, service, service.url, *FROM_ENV)
    with StepService() as other:
        assert cli("run", "--resume", "r", "--agent", other.url).error["code"] == "E_RUN_CONFLICT"
        assert cli("replay", "--failed", "r", "--agent", other.url, ACK).exit == 0
    assert sent(other) == {None}
