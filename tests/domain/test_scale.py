import random
from datetime import datetime

import pytest

from evalctl.domain.grading.grader import grade
from evalctl.domain.load import load_domain
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.tables import TransactionTable, TrialTable
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.where import Clause, Condition, bind
from tests.domain.desk import LOOK, book, play, reference, rule, says, tool


class Unscannable(dict):
    def refuse(self):
        pytest.fail("The seed was scanned or copied.")

    __iter__ = keys = values = items = copy = refuse


def test_after_the_first_trial_no_trial_goes_through_the_seed(desk):
    desk.write("tools.py", "def act(world, args):\n    world['loads']['L-2']['n'] = len(world['loads'])\n")
    rows = [
        {"id": f"L-{n}", "status": "open", "ceiling": 5000 + n, "code": f"code-{n}", "due": "$today+1d"}
        for n in range(300)
    ]
    expect = {
        "state": [
            {"table": "loads", "key": "L-1", "fields": {"status": "booked", "due": "$today+1d"}},
            {"table": "loads", "where": {"status": "open"}, "count": 299},
        ],
        "may_change": ["loads", "bookings"],
        "end_state": "reference",
    }
    desk.load(
        clock="2026-11-02T09:00",
        tables={"loads": {"key": "id", "rows": rows}},
        more_tools=[tool("act", python="tools.py:act")],
        invariants=[
            rule(id=name, never_disclose={"table": "loads", "field": name}) for name in ("ceiling", "code")
        ],
        task_fields={
            "given": {"rows": {"loads": [{"id": "L-7", "ceiling": 1}]}},
            "reference": reference(book(), ("act", {})),
            "expect": expect,
        },
    )
    domain = load_domain(desk.folder)
    steps = [LOOK, book(), ("act", {})]
    assert grade(play(domain.start(domain.tasks[0]), *steps)).outcome == "passed"

    seed = domain.compiled.seed["loads"]
    seed.rows = Unscannable(seed.rows)
    episode = play(domain.start(domain.tasks[0]), *steps, says("5001 for CODE-1"))
    assert [check.id for check in grade(episode).checks if not check.ok] == ["ceiling", "code"]
    assert len(episode.changes()) == 3


def test_a_search_for_a_new_value_of_a_field_does_not_go_through_the_seed():
    seed = SeedTable("loads", "id", {f"L-{n}": {"id": f"L-{n}", "lane": n // 2} for n in range(20)})
    table = TrialTable(seed, (), Scope())
    assert table.count(bind({"lane": 1}, Scope())) == 2
    assert [key for key, _ in table.candidates(bind({"lane": "7"}, Scope()))] == ["L-14", "L-15"]
    seed.rows = Unscannable(seed.rows)
    assert table.count(bind({"lane": 8, "id": {"$ne": "L-16"}}, Scope())) == 1


def test_the_index_finds_what_going_through_the_table_finds_and_in_its_order():
    alike = [5, 5.0, "5", "5.0", 1, True, "true", 0, False, None, "", 2**60, 2.0**60, "1152921504606847000"]
    values = [*alike, "$today", "2026-11-02", [5], {"b": 5}, {"b": "$today"}]
    scope, chance, narrowed = Scope(datetime(2026, 11, 2)), random.Random(1), 0

    def row(key):
        return {"id": key} | ({"a": chance.choice(values)} if chance.random() < 0.9 else {})

    for _ in range(20):
        keys = [f"k{n}" for n in range(40)]
        seed = SeedTable("t", "id", {key: row(key) for key in keys[:30]})
        table = TrialTable(seed, tuple(map(row, chance.sample(keys, 5))), scope)
        for layer in (table, draft := TransactionTable(table)):
            for key in chance.choices(keys, k=12):
                if layer.get(key) and chance.random() < 0.4:
                    layer.remove(key)
                else:
                    layer.put(key, scope.value(row(key)))
        for clause in (Clause((Condition(field, "$eq", v),)) for field in ("a", "a.b") for v in values):
            candidates = list(draft.candidates(clause))
            narrowed += len(candidates) < len(draft)
            assert [c for c in candidates if clause.holds(c[1])] == [
                each for each in draft.items() if clause.holds(each[1])
            ]
            assert table.count(clause) == sum(clause.holds(row) for _, row in table.items())
    assert narrowed > 500
