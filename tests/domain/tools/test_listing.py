"""Ordering and paging on the op `list`."""

import pytest

from tests.domain.desk import OPTIONAL_TEXT, tool

ROWS = [
    {"id": 1, "kind": "a", "size": "60", "at": {"day": "2026-03-01 10:00"}},
    {"id": 2, "kind": "b", "size": 1000, "at": {"day": "2026-03-01T09:00"}},
    {"id": 3, "kind": "a"},
    {"id": 4, "kind": "b", "size": 7.5, "at": {"day": "2025-12-31"}},
    {"id": 5, "kind": "a", "size": 60, "at": {"day": None}},
]


def listed(desk, op, **args):
    find = tool("find", {"list": "things", **op}, params={"x": OPTIONAL_TEXT})
    return desk.start(tables={"things": {"key": "id", "rows": ROWS}}, more_tools=[find]).call("find", args)


@pytest.mark.parametrize(
    ("op", "args", "ids"),
    [
        ({"order_by": "size"}, {}, [4, 1, 5, 2, 3]),
        ({"order_by": "-size"}, {}, [2, 1, 5, 4, 3]),
        ({"order_by": "at.day"}, {}, [4, 2, 1, 3, 5]),
        ({"order_by": ["kind", "-id"]}, {}, [5, 3, 1, 4, 2]),
        ({"order_by": "$x"}, {"x": "-id"}, [5, 4, 3, 2, 1]),
        ({"order_by": ["$x", "-kind"]}, {}, [2, 4, 1, 3, 5]),
        ({"order_by": {"$expr": "'-id' if args.x == 'new' else 'id'"}, "limit": 1}, {"x": "new"}, [5]),
        ({"offset": 1, "limit": 2}, {}, [2, 3]),
        ({"offset": "$x"}, {"x": "1e99"}, []),
        ({"offset": "$x", "limit": 1}, {"x": "-3"}, [1]),
        ({"offset": {"$expr": "(int(args.x) - 1) * 2"}, "limit": 2, "order_by": "-id"}, {"x": "2"}, [3, 2]),
        ({"cursor": "$x"}, {"x": "3"}, [4, 5]),
        ({"cursor": "$x", "limit": 1}, {}, [1]),
        ({"cursor": "$x", "where": {"kind": "b"}, "order_by": "-id"}, {"x": "3"}, [2]),
        ({"where": {"size": {"$exists": True}}, "filter": "row.size > 10", "limit": 2}, {}, [1, 2]),
        ({"where": {"id": {"$in": {"$expr": "[2, 4]"}}}}, {}, [2, 4]),
        ({"where": {"id": {"$in": {"$expr": "[]"}}}}, {}, []),
        ({"where": {"id": {"$expr": "len(world.things)"}}}, {}, [5]),
        ({"where": {"kind": {"$contains": {"$expr": "'B'"}}, "id": {"$gt": {"$expr": "1 + 1"}}}}, {}, [4]),
    ],
)
def test_a_list_gives_these_rows(desk, op, args, ids):
    assert [row["id"] for row in listed(desk, op, **args).result] == ids


@pytest.mark.parametrize(
    ("op", "ids", "has_more", "last", "total"),
    [
        ({}, [1, 2, 3, 4, 5], False, None, 5),
        ({"limit": 2}, [1, 2], True, 2, 5),
        ({"limit": 2, "cursor": 3}, [4, 5], False, None, 5),
        ({"limit": 2, "offset": 2}, [3, 4], True, 4, 5),
        ({"limit": 0}, [], True, None, 5),
        ({"limit": 1, "cursor": 2, "where": {"kind": "a"}}, [3], True, 3, 3),
    ],
)
def test_a_page_says_what_follows_it(desk, op, ids, has_more, last, total):
    page = listed(desk, op | {"paged": True}).result

    assert [row["id"] for row in page.pop("rows")] == ids
    assert page == {"has_more": has_more, "next": last, "total": total}


def test_a_cursor_that_names_no_row_is_rejected_and_never_gives_the_first_page(desk):
    assert listed(desk, {"cursor": "$x"}, x="9").error == "things 9 not found"


def test_a_filter_has_one_budget_for_all_of_its_rows(desk, monkeypatch):
    op = {"filter": "sum([1, 1, 1, 1, 1, 1]) > row.id"}
    monkeypatch.setattr("evalctl.domain.expressions.budget.MAX_STEPS", 40)

    assert (listed(desk, op | {"limit": 1}).ok, listed(desk, op).ok) == (True, False)
