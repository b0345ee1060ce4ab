"""A streaming model on loopback for real coding agents. It has them run one command, and then finish."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FRESH, CACHED, OUTPUT = 1000, 200, 50
DONE = "The last page is no longer lost."


class ScriptedModel(ThreadingHTTPServer):
    """After `replies` answers, every request gets the HTTP `status`. `answered` counts the answers."""

    def __init__(self, command, replies=99, status=401):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.command, self.replies, self.status, self.answered = command, replies, status, 0
        self.url, self.requests = f"http://127.0.0.1:{self.server_port}", []
        threading.Thread(target=self.serve_forever, daemon=True).start()


def _messages(body, command, id):
    tool = {"type": "tool_use", "id": f"toolu_{id}", "name": "Bash", "input": {}}
    block = tool if command else {"type": "text", "text": ""}
    arguments = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    usage = {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    start = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    delta = arguments if command else {"type": "text_delta", "text": DONE}
    stop = {"stop_reason": "tool_use" if command else "end_turn"}
    return [
        {"type": "message_start", "message": start | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT}},
        {"type": "message_stop"},
    ]


def _responses(body, command, id):
    call = {"type": "function_call", "call_id": f"call_{id}", "name": "exec_command"}
    text = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": DONE}]}
    item = call | {"arguments": json.dumps({"cmd": command})} if command else text
    usage = {"input_tokens": FRESH + CACHED, "input_tokens_details": {"cached_tokens": CACHED}}
    usage |= {"output_tokens": OUTPUT, "total_tokens": FRESH + CACHED + OUTPUT}
    return [
        {"type": "response.created", "response": {"id": f"resp_{id}"}},
        {"type": "response.output_item.done", "item": item | {"id": f"item_{id}"}},
        {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}},
    ]


def _chat(body, command, id):
    arguments = json.dumps({"command": command or "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"})
    call = {"id": f"call_{id}", "type": "function", "function": {"name": "bash", "arguments": arguments}}
    message = {"role": "assistant", "content": "I will fix it." if command else DONE, "tool_calls": [call]}
    usage = {"prompt_tokens": FRESH + CACHED, "prompt_tokens_details": {"cached_tokens": CACHED}}
    usage |= {"completion_tokens": OUTPUT, "total_tokens": FRESH + CACHED + OUTPUT}
    choices = [{"index": 0, "message": message, "finish_reason": "tool_calls"}]
    return {"id": f"chat_{id}", "created": 0, "model": body["model"], "choices": choices, "usage": usage}


_APIS = {"/v1/messages": _messages, "/v1/responses": _responses, "/v1/chat/completions": _chat}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        model, api = self.server, _APIS.get(self.path.partition("?")[0])
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if api is None:
            return self._send(404, {})
        model.requests.append(content.decode())
        if model.answered >= model.replies:
            kind = "authentication_error" if model.status == 401 else "api_error"
            return self._send(model.status, {"type": "error", "error": {"type": kind, "message": "Refused."}})
        model.answered += 1
        command = model.command if model.answered == 1 else None
        return self._send(200, api(json.loads(content), command, model.answered))

    def do_GET(self):
        self._send(426 if self.headers.get("Upgrade") else 404, {})

    def log_message(self, *_):
        pass

    def _send(self, status, body):
        streams = isinstance(body, list)
        events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in body)
        content = ("".join(events) if streams else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(content)
