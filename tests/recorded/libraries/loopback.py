"""A scripted model on loopback, in OpenAI's two APIs and Anthropic's. It also collects LangSmith's runs."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SYSTEM = "You are the clerk of a shop."
CALLER = ["Where are A1, C3 and Z9?", "Cancel C3."]
# Each reply of the model: its words, and its calls.
REPLIES = [
    ("Let me look.", [("get_order", "A1"), ("get_order", "C3"), ("get_order", "Z9")]),
    ("A1 is open, and C3 has shipped.", []),
    (None, [("cancel_order", "C3")]),
    ("It is cancelled.", []),
]


def _chat(turn, text, calls):
    listed = [
        {"id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
        for id, tool, args in calls
    ]
    message = {"role": "assistant", "content": text} | ({"tool_calls": listed} if calls else {})
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return {
        "id": f"chat-{turn}",
        "object": "chat.completion",
        "created": 1793610000,
        "choices": [choice],
        "usage": usage,
    }


def _responses(turn, text, calls):
    thought = {"type": "reasoning", "id": f"rs_{turn}", "summary": [{"type": "summary_text", "text": "Hmm."}]}
    part = {"type": "output_text", "text": text, "annotations": []}
    said = {
        "type": "message",
        "id": f"msg_{turn}",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    }
    made = [
        {"type": "function_call", "call_id": id, "name": tool, "arguments": json.dumps(args)}
        for id, tool, args in calls
    ]
    return {
        "id": f"resp_{turn}",
        "object": "response",
        "created_at": 1793610000,
        "status": "completed",
        "output": [thought, *[said] * bool(text), *made],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }


def _messages(turn, text, calls):
    blocks = [{"type": "thinking", "thinking": "Hmm.", "signature": "s"}]
    blocks += [{"type": "text", "text": text}] * bool(text)
    blocks += [{"type": "tool_use", "id": id, "name": tool, "input": args} for id, tool, args in calls]
    return {
        "id": f"msg_{turn}",
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


_APIS = {"completions": _chat, "responses": _responses, "messages": _messages}


class Loopback(ThreadingHTTPServer):
    """Gives REPLIES in order. The request for the second fails once, so that each library records a retry."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.runs = f"http://127.0.0.1:{self.server_port}", {}
        self._turns = iter([0, None, *range(1, len(REPLIES))])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, path, body):
        if path.endswith("/runs/batch"):
            for run in [*body.get("post", ()), *body.get("patch", ())]:
                self.runs.setdefault(run["id"], {}).update({k: v for k, v in run.items() if v is not None})
            return 202, {}
        if (turn := next(self._turns)) is None:
            return 500, {"error": {"message": "Try again.", "type": "server_error"}}
        text, calls = REPLIES[turn]
        calls = [(f"call_{turn}_{n}", tool, {"id": order}) for n, (tool, order) in enumerate(calls)]
        return 200, _APIS[path.rpartition("/")[2]](turn, text, calls) | {"model": body["model"]}


class _Handler(BaseHTTPRequestHandler):
    """Every request is a POST of JSON."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, answer = self.server.answer(self.path.partition("?")[0], body)
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
