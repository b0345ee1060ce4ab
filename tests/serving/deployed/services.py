"""Agents that know nothing of evalctl: a program for `start`, and a service that is up already."""

import json
import sys
import textwrap
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx

from evalctl.conversation.agents.deployed.ports import claim_port
from tests.conversation.runs import shop_run
from tests.support.shop import SHOP

FILE = """\
protocol: chat
start: [python, app.py, "${port}"]
env: {SHOP_URL: $world_url}
url: http://127.0.0.1:${port}/chat
request: {conversation_id: $session, text: $message}
reply: answer.text
"""

# It logs its process id to pids.log. `top` runs before it listens, and `before` at the start of each turn.
_APP = """\
import json, os, pathlib, signal, subprocess, sys, threading, time, urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

def call(tool, order):
    url = os.environ["SHOP_URL"] + "/tools/" + tool
    body = json.dumps({"id": order}).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    return json.load(urllib.request.urlopen(request))

def turn(self, body):
    order = body["text"].split()[-1]
BEFORE
    if call("get_order", order)["status"] != "open":
        return "That one cannot be cancelled."
    call("cancel_order", order)
    return "It is cancelled."

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = json.dumps({"answer": {"text": turn(self, body)}}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass

with open("pids.log", "a") as log:
    log.write(f"{os.getpid()}\\n")
TOP
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


def started(cli, *flags, before="pass", top="", file=FILE, domain=SHOP):
    """Writes bot/app.py and bot/agent.yaml, and returns the words that run them on the shop."""
    source = _APP.replace("BEFORE", textwrap.indent(textwrap.dedent(before), "    "))
    cli.write("bot/app.py", source.replace("TOP", textwrap.dedent(top)))
    return described(cli, file, *flags, domain=domain)


def described(cli, file, *flags, domain=SHOP):
    cli.write("bot/agent.yaml", textwrap.dedent(file))
    return shop_run(cli, "bot/agent.yaml", *flags, domain=domain)


def pids(cli):
    log = cli.cwd / "bot/pids.log"
    return [int(word) for word in log.read_text().split()] if log.exists() else []


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def cancel(world_url, message):
    """What a good agent does and says."""
    order = {"id": message.split()[-1]}
    with httpx.Client(base_url=world_url, trust_env=False, verify=False) as shop:
        if shop.post("/tools/get_order", json=order).json()["status"] != "open":
            return "That one cannot be cancelled."
        shop.post("/tools/cancel_order", json=order)
    return "It is cancelled."


def events(*items):
    """An answer of server-sent events. Each is its data, or a pair of its name and its data."""
    named = [item if isinstance(item, tuple) else (None, item) for item in items]
    text = "".join(
        (f"event: {name}\n" if name else "")
        + f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
        for name, data in named
    )
    return 200, "text/event-stream; charset=utf-8", text


@contextmanager
def service(respond):
    """`respond(request)` gives JSON data, or a status, a content type and text."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(
                method=self.command, path=self.path, headers=self.headers, body=json.loads(sent or "null")
            )
            requests.append(request)
            given = respond(request)
            status, kind, text = (
                given if isinstance(given, tuple) else (200, "application/json", json.dumps(given))
            )
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *place):
            if not isinstance(sys.exception(), ConnectionError):  # evalctl may leave before its answer.
                super().handle_error(*place)

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        finally:
            server.shutdown()


def free_port():
    with claim_port() as claim:
        return claim.getsockname()[1]
