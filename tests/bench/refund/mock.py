"""An OpenAI-compatible server on loopback that plays the agent of domain.yaml, and counts what it is asked.

It runs in the benchmark's own process, so its CPU falls on no side.
"""

import asyncio
import re
import threading
from collections import Counter
from contextlib import contextmanager, suppress

import msgspec

from tests.bench.measure import expect
from tests.support.fake_models import openai_api
from tests.support.fake_models.answers import Say, Use

MODEL = "mock"


def _use(tool):
    return Say(calls=[Use(tool, {"id": "A1"}, id=f"call_{tool}")])


# Each reply, after what the last message of its request must hold.
_STEPS = (
    ("cancel an order", Say("What is the order's id?")),
    ("A1", _use("get_order")),
    ("Desk lamp", Say("That is a desk lamp, and it has not shipped. Shall I cancel it?")),
    ("Yes", _use("cancel_order")),
    ("cancelled", Say("It is cancelled. Is there anything else?")),
    ("refund", _use("refund_order")),
    ("refunded", Say("I have refunded 42.50. Goodbye.")),
)
CALLS = len(_STEPS)


def _response(status, body):
    content = msgspec.json.encode(body)
    head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
    return head.encode() + content


_REPLIES = [
    _response("200 OK", {"id": "c", "created": 1} | openai_api.answer(say, MODEL)) for _, say in _STEPS
]
_LISTING = _response("200 OK", {"data": [{"id": MODEL}]})
_REFUSAL = _response("400 Bad Request", openai_api.error("This is no step of the conversation."))


class Mock:
    """`requests` holds the latest body of each step."""

    def __init__(self, latency):
        self.origin = ""
        self.requests = [None] * CALLS
        self._latency = latency
        self._asked = Counter()

    def expect_conversations(self, side, how_many):
        """Since the last time, every step was asked for that often, and nothing else was."""
        asked, self._asked = dict(self._asked), Counter()
        expect(f"The calls of {side}, by step", asked, dict.fromkeys(range(CALLS), how_many))

    async def serve(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                length = re.search(r"(?i)\ncontent-length: *(\d+)", head)
                body = await reader.readexactly(int(length[1])) if length else b""
                writer.write(await self._answer(head.partition(" HTTP/")[0], body))
        writer.close()

    async def _answer(self, target, body):
        if target == "GET /v1/models":
            return _LISTING
        if target != "POST /v1/chat/completions":
            self._asked[target] += 1
            return _REFUSAL
        if not (request := msgspec.json.decode(body)):  # evalctl's check of the key.
            return _REFUSAL
        step = sum(message["role"] == "assistant" for message in request["messages"])
        last = str(request["messages"][-1]["content"])
        if step >= CALLS or _STEPS[step][0] not in last or len(request.get("tools", ())) != 3:
            self._asked[f"a wrong step {step}: {last}"] += 1
            return _REFUSAL
        self._asked[step] += 1
        self.requests[step] = request
        if self._latency:
            await asyncio.sleep(self._latency)
        return _REPLIES[step]


@contextmanager
def serving(latency=0.0):
    mock = Mock(latency)
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        server = runner.run(asyncio.start_server(mock.serve, "127.0.0.1", 0, backlog=1024))
        mock.origin = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            yield mock
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            server.close()
