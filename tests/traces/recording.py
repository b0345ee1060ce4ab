"""Traces as an agent's own logging would write them: OpenAI-style messages, with no task."""

import json

from evalctl.domain.load import load_domain
from evalctl.domain.prompt import system_prompt

NOT_RECORDED = object()


def caller(text):
    return [{"role": "user", "content": text}]


def agent(text):
    return [{"role": "assistant", "content": text}]


def prompt(text):
    return [{"role": "system", "content": text}]


def call(tool, result=NOT_RECORDED, /, **args):
    """A call and its result, which is written as JSON unless it is text."""
    function = {"name": tool, "arguments": json.dumps(args)}
    sent = [
        {"role": "assistant", "content": None, "tool_calls": [{"type": "function", "function": function}]}
    ]
    if result is NOT_RECORDED:
        return sent
    return [*sent, {"role": "tool", "content": result if isinstance(result, str) else json.dumps(result)}]


def trace(id, *steps, **fields):
    messages = [dict(message) for step in steps for message in step]
    for number, message in enumerate(messages):
        if "tool_calls" in message:
            message["tool_calls"] = [message["tool_calls"][0] | {"id": f"c{number}"}]
        elif message["role"] == "tool":
            message["tool_call_id"] = f"c{number - 1}"
    return {"conversation_id": id, "messages": messages, **fields}


def json_lines(traces):
    return "".join(json.dumps(each) + "\n" for each in traces)


def traces_of_run(run, *, with_prompt):
    """A trace of each trial of a live run. Without the prompt, it has neither the time nor the context."""
    policy = load_domain(run / "suite-snapshot", is_snapshot=True).spec.policy
    for file in sorted(run.glob("cases/*/transcript.json")):
        played = json.loads(file.read_bytes())
        told = [prompt(system_prompt(policy, played["now"], played["context"]))] if with_prompt else []
        yield trace(played["case"], *told, *map(_step, played["events"]))


def _step(event):
    if event["type"] != "call":
        return (caller if event["type"] == "caller" else agent)(event["text"])
    result = json.dumps(event.get("result")) if event["ok"] else f"Error: {event['error']}"
    return call(event["tool"], result, **event["args"])


def rules_by_state(run, case):
    """The rules that a stored trial broke, kept, and left undecided."""
    grade = json.loads((run / "cases" / case / "state.json").read_bytes())["grade"]
    checks = [check for check in grade.get("checks", []) if check["scorer"] == "invariant"]
    return (
        {check["id"] for check in checks if not check["ok"]},
        {check["id"] for check in checks if check["ok"]},
        {rule["id"] for rule in grade.get("undecided", [])},
    )
