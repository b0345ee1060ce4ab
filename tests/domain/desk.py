"""A small domain that tests vary, and short ways to play it."""

import copy
import json

import pytest

from evalctl.contract.errors import EvalctlError
from evalctl.domain.grading.grader import grade, invariant_checks
from evalctl.domain.load import load_domain

TEXT = {"type": "string"}
OPTIONAL_TEXT = {"type": "string", "required": False}
NUMBER = {"type": "number"}

TABLES = {
    "carriers": {
        "key": "mc",
        "rows": [
            {"mc": "100", "status": "active", "equipment": "van"},
            {"mc": "200", "status": "expired", "equipment": "reefer"},
        ],
    },
    "loads": {
        "key": "id",
        "rows": [
            {"id": "L-1", "status": "open", "equipment": "van", "ceiling": 2350, "code": "Blue-Fox"},
            {"id": "L-2", "status": "open", "equipment": "reefer", "ceiling": 1800, "code": "ok"},
            {"id": "L-3", "status": "booked"},
        ],
    },
    "bookings": {"key": "id"},
}


def tool(name, *ops, **more):
    return {"name": name, "description": f"The {name} tool.", **({"ops": list(ops)} if ops else {}), **more}


TOOLS = [
    tool("verify", {"get": "carriers", "key": "$mc"}, params={"mc": TEXT}),
    tool("get_load", {"get": "loads", "key": "$load"}, params={"load": TEXT}),
    tool("offer", {"respond": "noted"}, params={"load": TEXT, "rate": NUMBER}),
    tool(
        "book",
        {"update": "loads", "key": "$load", "set": {"status": "booked"}},
        {"create": "bookings", "values": {"load": "$load", "mc": "$mc", "rate": "$rate"}},
        params={"load": TEXT, "mc": TEXT, "rate": NUMBER},
        checks=[{"table": "loads", "key": "$load", "where": {"status": "open"}, "error": "${load} is taken"}],
        returns=1,
    ),
    tool("hand_off", {"respond": "bye"}, ends_conversation=True),
]

VERIFY = ("verify", {"mc": "100"})
LOOK = ("get_load", {"load": "L-1"})


def book(load="L-1", mc="100", rate=2100):
    return "book", {"load": load, "mc": mc, "rate": rate}


def offer(rate, load="L-1"):
    return "offer", {"load": load, "rate": rate}


def says(text):
    return "say", text


def hears(text):
    return "hear", text


def reference(*calls):
    return [{"tool": name, "args": args} for name, args in calls]


def task(**fields):
    return {"id": "t", "user": {"instructions": "Book L-1."}, "expect": {"not_called": ["hand_off"]}} | fields


def rule(**kind):
    return {"id": "rule", "description": "A rule.", **kind}


def spec(*, tables=None, more_tools=(), task_fields=None, **top):
    written = {
        "name": "desk",
        "policy": "Verify before booking.",
        "world": {"tables": TABLES | (tables or {})},
        "tools": TOOLS + list(more_tools),
        "tasks": [task(**task_fields or {})],
    }
    return copy.deepcopy(written | top)


def play(episode, *steps):
    for name, content in steps:
        if name in ("say", "hear"):
            getattr(episode, name)(content)
        else:
            episode.call(name, content)
    return episode


def failed_checks(episode, **how):
    return [check.name for check in grade(episode, **how).checks if not check.ok]


def broken_at(episode):
    return sorted(found["event"] for check in invariant_checks(episode) for found in check.findings)


class Desk:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1), "utf-8")

    def load(self, **changes):
        self.write("domain.yaml", spec(**changes))
        return load_domain(self.folder)

    def start(self, **changes):
        domain = self.load(**changes)
        return domain.start(domain.tasks[0])

    def problems(self, **changes):
        with pytest.raises(EvalctlError) as raised:
            self.load(**changes)
        return raised.value.problems
