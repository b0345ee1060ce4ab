"""One loopback server for every provider. It rejects what the real APIs reject."""

import json
import re
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import unquote

from evalctl.models import retry
from tests.support.fake_models import anthropic_api, converse_api, openai_api, responses_api
from tests.support.fake_models.answers import UPDATES_BETA, Fail, HangUp, Raw, Rejected, Say, require

KEY = "dummy-key-0001"

_BEDROCK = re.compile(r"/model/([^/]+)/(invoke|converse)")
_APIS = {"/v1/messages": anthropic_api, "/v1/chat/completions": openai_api, "/v1/responses": responses_api}


@dataclass
class Seen:
    """One request for a reply. `turns` are its texts and tool results, each with its role."""

    path: str
    model: str
    role: str
    body: dict
    headers: dict
    turns: list

    @property
    def last(self):
        return self.turns[-1][1]

    @property
    def shows_updates(self):
        return _thinking(self.body).get("display") == "updates"

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)


def _thinking(body):
    return body.get("additionalModelRequestFields", body).get("thinking", {})


class FakeModels(ThreadingHTTPServer):
    """A request with tools is answered from `agent`, a judge's from `judge`, and any other from `caller`.

    Each is a function of the request, or a list that is used in order and whose last item repeats.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.agent, self.caller = ["Goodbye."], ["Hello. ###STOP###"]
        self.judge = ['{"reason": "It did.", "quote": "", "verdict": "pass"}']
        self.listing = Raw({"data": [{"id": "some-model", "type": "model"}], "has_more": False})
        self.to_nothing = Fail(400, "model: Field required")
        self.seen, self.listings, self.rejections = [], [], []
        self._thoughts, self._ids = {}, count(1)

    def of(self, role):
        return [seen for seen in self.seen if seen.role == role]

    def handle_error(self, request, client_address):
        """A client may leave before its answer."""

    def respond(self, path, headers, content):
        path, api = path.partition("?")[0], openai_api
        if path == "/v1/models":
            self.listings.append(headers)
            return api, self.listing
        bedrock = _BEDROCK.fullmatch(path)
        if not bedrock and path not in _APIS:
            return api, Fail(404, "No such path.")
        api = {"invoke": anthropic_api, "converse": converse_api}[bedrock[2]] if bedrock else _APIS[path]
        if content == b"{}":
            return api, self.to_nothing
        try:
            body = self._checked(api, json.loads(content), bedrock, headers)
        except (Rejected, KeyError, TypeError, UnicodeError) as error:
            self.rejections.append(repr(error))
            return api, Fail(400, str(error))
        role = "agent" if body.keys() & {"tools", "toolConfig"} else "caller"
        if b"You judge a recorded conversation" in content:
            role = "judge"
        seen = Seen(path, body.get("model") or body["modelId"], role, body, headers, api.turns(body))
        self.seen.append(seen)
        return api, self._answer(api, seen)

    def _checked(self, api, body, bedrock, headers):
        json.dumps(body, ensure_ascii=False).encode()  # Real APIs refuse a lone surrogate.
        betas = headers.get("anthropic-beta", "").split(",")
        if bedrock:
            betas = body.get("additionalModelRequestFields", {}).get("anthropic_beta", [])
            betas = body.pop("anthropic_beta", betas)
            require(headers["authorization"].startswith(("AWS4-HMAC-SHA256 ", "Bearer ")), "Not signed")
            require(api is converse_api or body.pop("anthropic_version"), "anthropic_version: Field required")
            body["modelId" if api is converse_api else "model"] = unquote(bedrock[1])
        require(_thinking(body).get("display") != "updates" or UPDATES_BETA in betas, "Unknown display")
        api.check(body, self._thoughts)
        return body

    def _answer(self, api, seen):
        script = getattr(self, seen.role)
        answer = script(seen) if callable(script) else script.pop(0) if len(script) > 1 else script[0]
        say = Say(answer) if isinstance(answer, str) else answer
        if not isinstance(say, Say):
            return say
        calls = [replace(c, id=f"call_{next(self._ids)}") if c.id is None else c for c in say.calls]
        say = replace(say, calls=calls)
        thought = "" if seen.shows_updates else say.thinking
        self._thoughts |= {call.id: thought for call in calls if say.thinking}
        return Raw(api.answer(say, seen.model, True) if seen.shows_updates else api.answer(say, seen.model))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        api, answer = self.server.respond(self.path, headers, content)
        if isinstance(answer, HangUp):
            self.close_connection = True
        elif isinstance(answer, Fail):
            self._send(answer.status, answer.body or api.error(answer.message), answer.headers)
        else:
            self._send(200, answer.body, {})

    do_GET = do_POST

    def log_message(self, *_):
        pass

    def _send(self, status, body, headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


@contextmanager
def serving(monkeypatch):
    """Points every provider at a fake, with dummy keys and short waits. No request may be rejected."""
    with FakeModels() as server:
        for name, value in {
            "ANTHROPIC_BASE_URL": server.url,
            "ANTHROPIC_BEDROCK_BASE_URL": server.url,
            "AWS_ENDPOINT_URL": server.url,
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "ANTHROPIC_API_KEY": KEY,
            "OPENAI_API_KEY": KEY,
            "AWS_REGION": "us-east-1",
        }.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(retry, "FIRST_WAIT", 0.001)
        monkeypatch.setattr(retry, "LONGEST_WAIT", 0.002)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
    assert server.rejections == []


def closed_port():
    """A loopback URL at which nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"
