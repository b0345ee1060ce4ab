"""A domain in the style of an imported benchmark: Python tools, JSON Schema and nested arguments."""

import json

from evalctl.domain.episode import Episode
from tests.audit.returns import assert_suggestions_work, audit, domain, surviving, task

TOOLS = """
from evalctl import ToolError

def buy(world, args):
    user = world["users"].get(args["user_id"])
    if user is None or args["card"] not in user["cards"]:
        raise ToolError("no such user or card")
    for line in args["lines"]:
        user["cards"][args["card"]]["balance"] -= 100 // line["count"] * line["count"] + line["count"]
        user["bought"].append(line)
    print("noise")

def find(world, args):
    return list(world["users"])[:1]
"""
LINE = {"type": "object", "properties": {"size": {"enum": ["s", "m"]}, "count": {"type": "integer"}}}
SCHEMA = {
    "type": "object",
    "$defs": {"line": LINE | {"required": ["size", "count"]}},
    "properties": {
        "user_id": {"type": "string"},
        "card": {"type": "string"},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}},
    },
    "required": ["user_id", "card", "lines"],
}
BUY = {"tool": "buy", "args": {"user_id": "u1", "card": "visa_1", "lines": [{"size": "s", "count": 1}]}}


def store(cli, expect, users=3):
    cards = {"visa_1": {"balance": 5000}, "gift_4": {"balance": 5000}}
    rows = {f"u{number}": {"cards": cards, "bought": []} for number in range(users)}
    cli.write("d/users.json", json.dumps(rows))
    cli.write("d/tools.py", TOOLS)
    return domain(
        task(expect, reference=[BUY]),
        world={"tables": {"users": {"rows_file": "users.json"}}},
        tools=[{"name": "buy", "description": "", "input_schema": SCHEMA, "python": "tools.py:buy"}],
    )


def test_nested_arguments_and_ids_inside_rows_are_changed(cli):
    written = store(cli, {"called": ["buy"]})
    assert surviving(audit(cli, written)) == [
        "t/number:buy.lines.0.count",
        "t/repeat:buy",
        "t/retarget:buy.user_id",
        "t/stray:buy",
        "t/value:buy.card",
        "t/value:buy.lines.0.size",
    ]
    assert_suggestions_work(cli, written)


def test_an_open_range_on_a_derived_field_excuses_no_amount_and_a_closed_one_does(cli):
    def survives(balance):
        entry = {"table": "users", "key": "u1", "fields": {"cards.visa_1.balance": balance}}
        return "t/number:buy.lines.0.count" in surviving(audit(cli, store(cli, {"state": [entry]})))

    assert (survives({"$gte": 0}), survives({"$gte": 4890, "$lte": 4899})) == (True, False)


def test_the_work_does_not_grow_with_the_rows(cli, monkeypatch):
    calls, real = [], Episode.call
    monkeypatch.setattr(Episode, "call", lambda *args: calls.append(args) or real(*args))

    def work(users):
        calls.clear()
        summary = audit(cli, store(cli, {"end_state": "reference"}, users)).data["summary"]
        return summary["caught"], summary["survived"], len(calls)

    assert work(20) == work(3000)
    assert work(20)[:2] == (7, 0)


def test_a_mutant_makes_a_lookup_only_if_something_takes_note_of_it(cli):
    def tools_called(*called):
        written = store(cli, {"called": ["buy", *called]})
        written["tools"].append({"name": "find", "description": "", "python": "tools.py:find"})
        written["tasks"][0]["reference"].insert(0, {"tool": "find"})
        return [call["tool"] for call in audit(cli, written).data["survivors"][0]["calls"]]

    assert (tools_called(), tools_called("find")) == (["buy"], ["find", "buy"])


def test_the_code_runs_only_once_that_is_acknowledged(cli):
    assert audit(cli, store(cli, {"end_state": "reference"})).warnings == ["W_UNSANDBOXED_RUNNER"]
    cli.write("d/tools.py", f"open('ran', 'w').close()\n{TOOLS}")
    assert cli("audit", "d").error["code"] == "E_UNSANDBOXED_RUNNER_UNACK"
    assert not (cli.cwd / "ran").exists()
