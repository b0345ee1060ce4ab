import pytest

from evalctl.domain.grading import grade
from evalctl.domain.load import load_domain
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

    seed = domain.stage.seed["loads"]
    seed.rows = Unscannable(seed.rows)
    episode = play(domain.start(domain.tasks[0]), *steps, says("5001 for CODE-1"))
    assert [check.id for check in grade(episode).checks if not check.ok] == ["ceiling", "code"]
    assert len(episode.changes()) == 3
