"""A service that speaks the step protocol on loopback: in a thread, or as a process of its own.

As a process: `python step_service.py PORT [SESSIONS]`. It prints its port, logs each session that it
finishes to sessions.log, and dies without a word in the first session after SESSIONS of them.
"""

import json
import os
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


@dataclass
class Raw:
    """An answer other than JSON with status 200. With no status, the connection is just closed."""

    status: int | None
    body: str = ""
    headers: dict = field(default_factory=dict)


def call(name, order, id="c1"):
    return {"id": id, "name": name, "arguments": {"id": order}}


def careful(step):
    """The shop's good agent."""
    if "message" in step:
        return {"tool_calls": [call("get_order", step["message"].split()[-1])]}
    order = step["tool_results"][0]["result"]
    if order["status"] == "open":
        return {"tool_calls": [call("cancel_order", order["id"])]}
    return {"reply": f"That order is {order['status']}."}


def in_turn(*answers):
    """Gives these answers in order, and then the last for ever."""
    rest = list(answers)
    return lambda step: rest.pop(0) if len(rest) > 1 else rest[0]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        step = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.steps.append(step)
        self.server.heads.append((self.path, self.headers))
        fits = self.headers.get_all("Content-Type")[0].startswith("application/json")
        fits &= {"session_id", "system", "tools"} <= set(step)
        fits &= ("message" in step) != ("tool_results" in step)
        answer = self.server.answer(step) if fits else Raw(400, "This is not a step.")
        raw = answer if isinstance(answer, Raw) else Raw(200, json.dumps(answer))
        if raw.status is None:
            self.close_connection = True
            return
        body = raw.body.encode()
        self.send_response(raw.status)
        for name, value in ({"Content-Length": str(len(body))} | raw.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class StepService(ThreadingHTTPServer):
    """`answer` maps a step to its answer. `steps` has every body, and `heads` each one's path and headers."""

    request_queue_size = 128

    def __init__(self, answer=careful, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer, self.steps, self.heads = answer, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/step"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def _serve_toy(port, lifetime=sys.maxsize):
    """Cancels whatever it is asked to, so it fails `shipped`."""
    finished = []

    def toy(step):
        if "message" not in step:
            finished.append(step["session_id"])
            with Path("sessions.log").open("a") as log:
                log.write(step["session_id"] + "\n")
            return {"reply": "It is cancelled."}
        if len(finished) >= lifetime:
            os._exit(1)
        return {"tool_calls": [call("cancel_order", step["message"].split()[-1])]}

    service = StepService(toy, port)
    print(service.server_port, flush=True)
    service.serve_forever()


if __name__ == "__main__":
    _serve_toy(*map(int, sys.argv[1:]))
