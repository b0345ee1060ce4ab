"""`end_state: reference` looks past the order of independent creates, and past nothing else."""

import itertools
import random

import pytest

from evalctl.domain.grading.grader import grade
from tests.domain.desk import NUMBER, TEXT, play, reference, tool
from tests.support.work import function_calls

TABLES = {name: {"key": "id"} for name in ("orders", "notes", "labels", "links")}
TOOLS = [
    tool("order", {"create": "orders", "values": {"item": "$item"}}, params={"item": TEXT}),
    tool(
        "own_key",
        {"create": "orders", "values": {"id": "$id", "item": "$item"}},
        params={"id": TEXT, "item": TEXT},
    ),
    tool(
        "note",
        {"create": "notes", "values": {"on": "$on", "text": "$text"}},
        params={"on": TEXT, "text": TEXT},
    ),
    tool("tell", {"update": "loads", "key": "L-1", "set": {"memo": "See ${on}."}}, params={"on": TEXT}),
    tool(
        "label",
        {"create": "labels", "values": {"id": "${on}-label", "text": "$text"}},
        params={"on": TEXT, "text": TEXT},
    ),
    tool(
        "route",
        {"update": "loads", "key": "L-1", "set": {"stops": "$stops"}},
        params={"stops": {"type": "array"}},
    ),
    tool("drop", {"delete": "orders", "key": "$on"}, params={"on": TEXT}),
    tool("link", {"create": "links", "values": {"from": "$a", "to": "$b"}}, params={"a": TEXT, "b": TEXT}),
    tool("spare", {"create": "orders", "values": {"item": "spare"}}),
]
ONE, TWO, THREE = "orders-1", "orders-2", "orders-3"
TEA, JAM = ("order", {"item": "tea"}), ("order", {"item": "jam"})


def load(desk, calls, tools=TOOLS):
    fields = {"expect": {"end_state": "reference"}, "reference": reference(*calls)}
    return desk.load(
        tables=TABLES,
        more_tools=tools,
        task_fields=fields,
        always_allowed=["spare"] if tools is TOOLS else [],
    )


def whys(domain, steps):
    [check] = grade(play(domain.start(domain.tasks[0]), *steps)).checks
    return [finding["why"] for finding in check.findings]


def note(on, text="gift"):
    return "note", {"on": on, "text": text}


def label(on, text):
    return "label", {"on": on, "text": text}


def own(id, item):
    return "own_key", {"id": id, "item": item}


@pytest.mark.parametrize(
    ("calls", "steps", "passes"),
    [
        ([TEA, JAM], [JAM, TEA], True),
        ([TEA, JAM], [JAM, JAM], False),
        ([TEA, JAM], [JAM, TEA, TEA], False),
        ([TEA, JAM, note(ONE)], [JAM, TEA, note(TWO)], True),
        ([TEA, JAM, note(ONE)], [JAM, TEA, note(ONE)], False),
        ([TEA, JAM, note(ONE)], [TEA, JAM, note(TWO)], False),
        ([TEA, TEA, note(ONE), note(TWO, "rush")], [TEA, TEA, note(ONE, "rush"), note(TWO)], True),
        ([TEA, TEA, note(ONE), note(TWO, "rush")], [TEA, TEA, note(TWO, "rush"), note(TWO)], False),
        ([TEA, JAM, ("tell", {"on": ONE})], [JAM, TEA, ("tell", {"on": TWO})], True),
        ([TEA, JAM, ("tell", {"on": ONE})], [JAM, TEA, ("tell", {"on": ONE})], False),
        ([TEA, JAM, label(ONE, "a"), label(TWO, "b")], [JAM, TEA, label(TWO, "a"), label(ONE, "b")], True),
        ([TEA, JAM, label(ONE, "a"), label(TWO, "b")], [TEA, JAM, label(ONE, "b"), label(TWO, "a")], False),
        ([TEA, JAM, ("route", {"stops": [ONE, TWO]})], [JAM, TEA, ("route", {"stops": [TWO, ONE]})], True),
        ([TEA, JAM, ("route", {"stops": [ONE, TWO]})], [JAM, TEA, ("route", {"stops": [ONE, TWO]})], False),
        ([TEA], [JAM, ("drop", {"on": ONE}), TEA], True),
        ([TEA, note(ONE)], [JAM, ("drop", {"on": ONE}), TEA, note(ONE)], False),
        ([TEA, note(ONE)], [("spare", {}), TEA, note(TWO)], True),
        ([TEA, note(ONE)], [("spare", {}), TEA, note(ONE)], False),
        ([TEA], [("spare", {})], False),
        ([own(ONE, "tea"), own(TWO, "jam")], [own(ONE, "jam"), own(TWO, "tea")], False),
        ([TEA, own(TWO, "tea")], [JAM, ("drop", {"on": ONE}), TEA], False),
    ],
)
def test_worlds_are_the_same_if_only_their_generated_keys_differ(desk, calls, steps, passes):
    assert (whys(load(desk, calls), steps) == []) is passes


def test_a_failure_names_what_is_wrong_and_not_the_order(desk):
    domain = load(desk, [TEA, JAM, note(ONE)])
    assert whys(domain, [JAM, TEA, note(TWO, "rush")]) == ['notes notes-1: text is "rush", expected "gift".']
    assert whys(load(desk, [TEA, JAM]), [JAM]) == [
        "orders orders-1 (the reference's) does not exist, and the reference leaves it in place."
    ]


CODE = """
def order(world, args):
    key = {key}
    world["orders"][str(key)] = {{"id": key, **args}}
    world["loads"]["L-1"].setdefault("orders", []).append(key)

def note(world, args):
    world["loads"]["L-2"][args["field"]] = world["orders"][args["order_id"]]["id"]
"""
PYTHON_TOOLS = [
    tool("order", python="tools.py:order", params={"item": TEXT, "size": NUMBER | {"required": False}}),
    tool("note", python="tools.py:note", params={"field": TEXT, "order_id": TEXT}),
]
TEXT_KEY, NUMBER_KEY = "f\"R-{len(world['orders']) + 1}\"", "len(world['orders']) + 1"


def noted(order_id, field="order_id"):
    return "note", {"field": field, "order_id": order_id}


def sized(item, size):
    return "order", {"item": item, "size": size}


@pytest.mark.parametrize(
    ("key", "calls", "steps", "passes"),
    [
        (TEXT_KEY, [TEA, JAM], [JAM, TEA], True),
        (TEXT_KEY, [sized("tea", 1), sized("jam", 2)], [sized("jam", 2), sized("tea", 1)], True),
        (TEXT_KEY, [TEA, JAM, noted("R-1", "best")], [JAM, TEA, noted("R-2", "best")], True),
        (TEXT_KEY, [TEA, JAM, noted("R-1", "best")], [JAM, TEA, noted("R-1", "best")], False),
        (NUMBER_KEY, [TEA, JAM, noted("1")], [JAM, TEA, noted("2")], True),
        (NUMBER_KEY, [TEA, JAM, noted("1")], [JAM, TEA, noted("1")], False),
        (NUMBER_KEY, [TEA, JAM, noted("1", "best")], [JAM, TEA, noted("1", "best")], False),
        (NUMBER_KEY, [sized("tea", 2), sized("jam", 9)], [sized("jam", 9), sized("tea", 1)], False),
        # The key is all that holds the size, so it is no mere number in a sequence.
        (
            "f\"S{args.pop('size'):.0f}\"",
            [sized("tea", 1), sized("jam", 2)],
            [sized("jam", 1), sized("tea", 2)],
            False,
        ),
    ],
)
def test_so_are_keys_that_a_tool_counts_up_itself(desk, key, calls, steps, passes):
    desk.write("tools.py", CODE.format(key=key))
    assert (whys(load(desk, calls, PYTHON_TOOLS), steps) == []) is passes


@pytest.mark.parametrize(("on", "passes"), [("R-2", True), ("R-1", False)])
def test_so_are_keys_that_an_expression_counts_up(desk, on, passes):
    values = {"id": {"$expr": "f'R-{len(world.orders) + 1}'"}, "item": "$item"}
    tools = [tool("order", {"create": "orders", "values": values}, params={"item": TEXT}), *TOOLS[1:]]
    assert (whys(load(desk, [TEA, JAM, note("R-1")], tools), [JAM, TEA, note(on)]) == []) is passes


def test_the_verdict_is_that_of_trying_every_exchange_of_keys(desk):
    chance, verdicts = random.Random(3), []

    def steps(items, edges):
        links = [("link", {"a": f"orders-{a + 1}", "b": f"orders-{b + 1}"}) for a, b in edges]
        return [*(("order", {"item": item}) for item in items), *links]

    for _ in range(40):
        items = chance.choices(["tea", "tea", "jam"], k=5)
        edges = [(chance.randrange(5), chance.randrange(5)) for _ in range(chance.randrange(7))]
        domain = load(desk, steps(items, edges))
        for _ in range(4):
            place = chance.sample(range(5), 5)
            made = [items[place.index(n)] for n in range(5)]
            linked = chance.sample([(place[a], place[b]) for a, b in edges], len(edges))
            if linked and chance.random() < 0.5:
                linked[0] = (linked[0][0], chance.randrange(5))
            is_same = any(
                [made[n] for n in to] == items and sorted((to[a], to[b]) for a, b in edges) == sorted(linked)
                for to in itertools.permutations(range(5))
            )
            assert (whys(domain, steps(made, linked)) == []) is is_same, (items, edges, made, linked)
            verdicts.append(is_same)
    assert 30 < sum(verdicts) < 130


@pytest.mark.parametrize("item", [str, lambda _: "tea"], ids=["distinct", "alike"])
def test_twice_the_rows_take_twice_the_work_to_pair(desk, item):
    def work(rows):
        calls = [JAM, *(("order", {"item": item(n)}) for n in range(rows))]
        domain, found = load(desk, calls), []
        made = function_calls(lambda: found.extend(whys(domain, calls[::-1])))
        assert not found
        return made

    assert work(100) < 2.1 * work(50)


def test_an_agent_that_creates_rows_in_a_loop_is_failed_with_no_pairing(desk):
    desk.write("tools.py", CODE.format(key=TEXT_KEY))
    domain = load(desk, [TEA, JAM], PYTHON_TOOLS)

    def work(rows):
        episode = play(domain.start(domain.tasks[0]), *[TEA] * rows)
        assert grade(episode).outcome == "failed"
        return function_calls(lambda: grade(episode))

    assert work(100) < 2.2 * work(50)
