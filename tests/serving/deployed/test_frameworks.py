"""Agents on other people's frameworks and servers, none of which knows of evalctl."""

import json
import os
import sys
import threading
from pathlib import Path

import pytest

from tests.conversation.runs import ALL_PASS, ONLY_A, said, verdicts, with_script
from tests.serving.deployed.services import described, service

APPS = Path(__file__).with_name("apps")
FRAMEWORKS = Path(sys.prefix) / "frameworks/bin"

FILES = {
    "openai_agents_app.py": """\
start: uvicorn openai_agents_app:app --port $port
env: {SHOP_URL: $world_url}
url: http://127.0.0.1:${port}/chat
request: {conversation_id: $session, text: $message}
reply: answer.text
""",
    "langgraph_app.py": """\
start: uvicorn langgraph_app:app --port $port
env: {SHOP_URL: $world_url}
open: {path: /threads, session: thread_id}
url: http://127.0.0.1:${port}/threads/${session}/stream
request: {input: $message}
stream: {event: desk}
reply: content
""",
    "mcp_app.py": """\
protocol: openai
start: uvicorn mcp_app:app --port $port
env: {SHOP_MCP: $mcp_url}
url: http://127.0.0.1:${port}/v1/chat/completions
""",
}


class ScriptedModel:
    """Looks an order up, and cancels it if it is open. After the first trial, `at_once` must meet."""

    def __init__(self, at_once):
        self._together, self._openings = threading.Barrier(at_once), iter(range(1000))

    def __call__(self, request):
        messages = request.body["messages"]
        order = next(each["content"] for each in messages if each["role"] == "user").split()[-1]
        results = [str(each["content"]) for each in messages if each["role"] == "tool"]
        assert {tool["function"]["name"] for tool in request.body["tools"]} == {"get_order", "cancel_order"}
        if not results and 1 <= next(self._openings) <= self._together.parties:
            self._together.wait(300)
        message = {"role": "assistant", "content": None}
        if not results or (len(results) == 1 and "open" in results[0]):
            function = {
                "name": "cancel_order" if results else "get_order",
                "arguments": json.dumps({"id": order}),
            }
            message["tool_calls"] = [{"id": f"call_{len(results)}", "type": "function", "function": function}]
        else:
            message["content"] = "It is cancelled." if len(results) == 2 else "That one has shipped."
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "stop" if message["content"] else "tool_calls",
        }
        return {"id": "c", "object": "chat.completion", "created": 0, "model": "desk", "choices": [choice]}


@pytest.mark.frameworks
@pytest.mark.skipif(not FRAMEWORKS.exists(), reason="`make test-slow` installs the agent frameworks.")
@pytest.mark.parametrize("app", FILES)
def test_an_unmodified_agent_gives_one_report_hash_at_any_number_of_jobs(cli, monkeypatch, app):
    cli.write(f"bot/{app}", (APPS / app).read_text())
    monkeypatch.setenv("PATH", f"{FRAMEWORKS}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    hashes = []
    for jobs in (1, 8):
        with service(ScriptedModel(at_once=jobs)) as model:
            monkeypatch.setenv("OPENAI_BASE_URL", model.url)
            flags = ("--trials", "4", "--jobs", jobs, "--timeout", "400", "--run-id", f"jobs-{jobs}")
            reply = cli(*described(cli, FILES[app], *flags))
        assert (verdicts(cli, f"jobs-{jobs}"), reply.warnings) == (ALL_PASS, [])
        hashes.append(reply.data["report_hash"])
    assert hashes[0] == hashes[1]


@pytest.mark.slow
@pytest.mark.parametrize("version", ["1.0", "0.3"])
def test_the_a2a_sdks_own_server_is_reached(cli, version):
    cli.write("bot/app.py", (APPS / "a2a_agent.py").read_text())
    file = f"""\
        protocol: a2a
        start: [{sys.executable}, app.py, $port, {version}]
        env: {{SHOP_URL: $world_url}}
        url: http://127.0.0.1:$port
        request: {{metadata: {{channel: phone}}}}
    """
    cli(*described(cli, file, *ONLY_A, domain=with_script("Cancel A1", "Yes", "Thanks")))
    assert said(cli) == ["A1 is open.\n\nAre you sure?", "It is cancelled.", "Goodbye from A1, phone."]
    assert verdicts(cli) == {"cancel-a": "passed"}
