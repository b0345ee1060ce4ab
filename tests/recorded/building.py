"""Small messages and spans, and the steps that they are read as, in a form that is short to compare."""

import json
from itertools import count

import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.conversation.recorded.files import read_conversations
from evalctl.conversation.recorded.steps import RecordedCall
from evalctl.domain.events import CallerMessage

CLERK = "You are the clerk of a shop."
_NUMBERS = count(1)


def user(text):
    return {"role": "user", "parts": [{"type": "text", "content": text}]}


def says(text):
    return {"role": "assistant", "parts": [{"type": "text", "content": text}]}


def calls(*made):
    """Each is an id, a tool and an order."""
    parts = [
        {"type": "tool_call", "id": id, "name": tool, "arguments": {"id": order}} for id, tool, order in made
    ]
    return {"role": "assistant", "parts": parts}


def result(id, text):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": id, "response": text}]}


def span(attributes, trace="t", parent=None, id=None, error=None, conversation="c"):
    """Spans start in the order in which they are made."""
    number = next(_NUMBERS)
    return {
        "context": {"trace_id": trace, "span_id": id or f"s{number}"},
        "parent_id": parent,
        "start_time": 1_793_610_000 + number,
        "status": {"status_code": "ERROR", "description": error} if error else {},
        "attributes": attributes | ({"gen_ai.conversation.id": conversation} if conversation else {}),
    }


def chat(history, reply, prompt=CLERK, tools=(), **fields):
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": json.dumps(history)}
    attributes |= {"gen_ai.output.messages": json.dumps([reply])} if reply else {}
    attributes |= {"gen_ai.system_instructions": prompt} if prompt else {}
    return span(attributes | {"gen_ai.tool.definitions": [{"name": name} for name in tools]}, **fields)


def tool_run(call, tool, order, answer, **fields):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool,
        "gen_ai.tool.call.id": call,
        "gen_ai.tool.call.arguments": json.dumps({"id": order}),
        "gen_ai.tool.call.result": answer,
    }
    return span(attributes, **fields)


def wrapper(taken, returned, **fields):
    attributes = {"openinference.span.kind": "CHAIN", "input.value": taken, "output.value": returned}
    return span(attributes, **fields)


def write(cli, records, name="t.jsonl"):
    cli.write(name, "".join(json.dumps(record) + "\n" for record in records))
    return name


def read(cli, records):
    return list(read_conversations([write(cli, records)]))


def brief(steps):
    """The caller's words follow `>`. A call is `tool order = result`: `+` in a batch, `!` if it failed."""

    def one(step):
        if not isinstance(step, RecordedCall):
            return f"> {step.text}" if isinstance(step, CallerMessage) else step.text
        head = f"{'+' * (step.same_batch is True)}{step.tool} {' '.join(map(str, step.args.values()))}"
        return head if step.answer is None else f"{head} {'!' if step.failed is True else '='} {step.answer}"

    return [one(step) for step in steps]


def talk(cli, records):
    """The one conversation of these records."""
    (found,) = read(cli, records)
    return brief(found.log.steps)


def problems(*files):
    with pytest.raises(EvalctlError) as raised:
        list(read_conversations(files))
    assert raised.value.code == "E_SCHEMA_VIOLATION"
    return raised.value.problems


def refusal(cli, records):
    (problem,) = problems(write(cli, records))
    return problem.line, problem.path, problem.message
