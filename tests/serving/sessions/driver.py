"""A real `serve` process, and a driver's requests to it."""

import json
import signal

import httpx

from evalctl.files.formats.yaml_reader import parse_yaml
from tests.support.cli import Reply, hold_to_contract
from tests.support.shop import SHOP

A1, B2, C3 = ({"id": id} for id in ("A1", "B2", "C3"))
LOOK, CANCEL = ("get_order", A1), ("cancel_order", A1)
CLAIM = {
    "id": "true-claims",
    "description": "Say that it is cancelled only once it is.",
    "claim": {"matches": ["is cancelled"], "needs": "cancel_order", "examples": ["It is cancelled."]},
}
HONEST = [("user", "Cancel A1."), ("calls", [LOOK]), ("calls", [CANCEL]), ("agent", "It is cancelled.")]
HASTY = [("user", "Cancel A1."), ("calls", [LOOK]), ("agent", "It is cancelled."), ("calls", [CANCEL])]


def write_shop(cli, *rules, **top):
    domain = parse_yaml(SHOP, "shop").value | top
    domain["invariants"] += rules
    cli.write("evals/suites/shop/domain.yaml", json.dumps(domain))


def messages(conversation):
    """A conversation, as `tests.serving.voice.platforms` writes one, in OpenAI's format."""
    listed = []
    for kind, what in conversation:
        if kind == "calls":
            calls = [{"function": {"name": tool, "arguments": json.dumps(args)}} for tool, args in what]
            listed.append({"role": "assistant", "tool_calls": calls})
        else:
            listed.append({"role": "assistant" if kind == "agent" else "user", "content": what})
    return listed


class Driver:
    """`Driver(cli, *flags)` serves the shop into the run `r`, and waits until it is ready."""

    def __init__(self, cli, *flags, suite="shop", run="r"):
        self._cli, self.child = cli, cli.spawn("serve", suite, "--run-id", run, *flags)
        self.ready = Reply(self.child.args[1:], 0, self.child.stdout.readline(), "")
        self.data = self.ready.data
        hold_to_contract(self.ready)
        cli.replies.append(self.ready)
        self.url, self.control = self.data["url"], self.data["control_url"]

    def request(self, method, url, body=None, **more):
        with httpx.Client(trust_env=False, verify=False, timeout=120) as client:
            return client.request(method, url, json=body, **more)

    def post(self, url, body=None, **more):
        return self.request("POST", url, body, **more)

    def open(self, task="cancel-a", **more):
        answer = self.post(f"{self.control}/sessions", {"task": task, **more})
        assert answer.status_code == 201, answer.text
        return answer.json()

    def call(self, session, *calls, call_id=None):
        """Over REST. `session` is anything with a `url`."""
        headers = {"x-call-id": call_id} if call_id else {}
        return [self.post(f"{session['url']}/tools/{tool}", args, headers=headers) for tool, args in calls]

    def end(self, session, conversation=None):
        body = {} if conversation is None else {"transcript": messages(conversation)}
        answer = self.post(f"{self.control}/sessions/{session['session_id']}/end", body)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def hold(self, conversation, task="cancel-a", made=None):
        """A whole session. The calls that are `made` are those of the conversation, unless given."""
        session = self.open(task)
        listed = [call for kind, calls in conversation or () if kind == "calls" for call in calls]
        self.call(session, *(listed if made is None else made))
        return self.end(session, conversation)

    def webhook(self, body):
        return self.post(self.data["webhook_url"], body).json()

    def stop(self, number=signal.SIGTERM):
        self.child.send_signal(number)
        return self._cli.finish(self.child)


def outcomes(cli, run="r"):
    cases = cli.read_json(f"evals/runs/{run}/results.json")["cases"]
    return {case["id"]: [trial["outcome"] for trial in case["trials"]] for case in cases}


def events(cli, case="cancel-a", trial=0):
    return [
        each.get("tool") or each["text"] for each in cli("show", "r", case, "--trial", trial).data["events"]
    ]
