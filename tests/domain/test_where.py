import pytest

from evalctl.domain.world.templates import Scope
from evalctl.domain.world.where import bind
from tests.domain.desk import OPTIONAL_TEXT, tool

ROW = {
    "n": 2100,
    "f": 2.5,
    "s": "Dallas",
    "digits": "100",
    "yes": True,
    "one": 1,
    "nothing": None,
    "tags": ["a", 2],
    "stops": [{"city": "Waco", "miles": 90}, {"city": "Austin", "miles": 190}],
    "a.b": "whole",
    "a": {"b": "walked", "c": [5]},
}


@pytest.mark.parametrize(
    ("clause", "holds"),
    [
        ({}, True),
        ({"s": "Dallas", "n": 2100.0}, True),
        ({"s": "Dallas", "n": 1}, False),
        ({"s": "dallas"}, False),
        ({"n": "2100"}, True),
        ({"n": "2100.0"}, True),
        ({"digits": 100.0}, True),
        ({"f": "2.5"}, True),
        ({"yes": 1}, False),
        ({"one": True}, False),
        ({"yes": "true"}, False),
        ({"nothing": None}, True),
        ({"gone": None}, False),
        ({"tags": ["a", 2.0]}, True),
        ({"tags": [2, "a"]}, False),
        ({"a": {"c": [5], "b": "walked"}}, True),
        ({"a": {"b": "walked"}}, False),
        ({"s": {"$eq": "Dallas", "$ne": "Waco"}}, True),
        ({"gone": {"$ne": 1}}, True),
        ({"n": {"$in": [1, "2100"]}}, True),
        ({"gone": {"$in": [None]}}, False),
        ({"gone": {"$nin": [1]}}, True),
        ({"n": {"$nin": [2100]}}, False),
        ({"n": {"$gt": 900, "$lte": 2100}}, True),
        ({"n": {"$lt": 2100}}, False),
        ({"n": {"$gte": 2100}}, True),
        ({"digits": {"$lt": 20}}, False),
        ({"nothing": {"$lt": 5}}, False),
        ({"gone": {"$lte": "z"}}, False),
        ({"nothing": {"$exists": False}, "gone": {"$exists": False}, "n": {"$exists": True}}, True),
        ({"nothing": {"$exists": True}}, False),
        ({"s": {"$contains": "ALL"}}, True),
        ({"n": {"$contains": "21"}}, False),
        ({"tags": {"$contains": 2}}, True),
        ({"tags": {"$contains": "A"}}, False),
        ({"stops": {"$contains": {"city": "Austin", "miles": {"$gt": 100}}}}, True),
        ({"stops": {"$contains": {"city": "Waco", "miles": {"$gt": 100}}}}, False),
        ({"s": {"$regex": "l+as$"}}, True),
        ({"s": {"$regex": "^dal"}}, False),
        ({"s": {"$regex": "(?<first>D)"}}, True),
        ({"n": {"$regex": "21"}}, False),
        ({"$any": [{"s": "Waco"}, {"n": 2100}]}, True),
        ({"$any": [{"s": "Waco"}, {"n": 1}]}, False),
        ({"$any": [{"n": 2100}], "s": "Waco"}, False),
        ({"a.b": "whole"}, True),
        ({"a.c.0": 5, "stops.1.city": "Austin"}, True),
        ({"stops.2.city": {"$exists": True}}, False),
    ],
)
def test_a_clause_holds_as_its_operators_say(clause, holds):
    assert bind(clause, Scope()).holds(ROW) is holds


def search(desk, where, params, args):
    rows = [{"id": 1, "v": "x", "tags": [{"n": 1}]}, {"id": 2, "v": "y"}, {"id": 3, "v": {"$ne": 1}}]
    episode = desk.start(
        tables={"things": {"key": "id", "rows": rows}},
        more_tools=[tool("find", {"list": "things", "where": where}, params=params)],
    )
    return [row["id"] for row in episode.call("find", args).result]


@pytest.mark.parametrize(
    ("where", "args", "found"),
    [
        ({"v": "$a"}, {}, [1, 2, 3]),
        ({"id": {"$gte": "$a", "$lte": "$b"}}, {"b": "2"}, [1, 2]),
        ({"v": {"$in": ["$a", "$b"]}}, {"b": "y"}, [2]),
        ({"v": {"$in": ["$a", "$b"]}}, {}, [1, 2, 3]),
        ({"$any": [{"v": "$a"}, {"id": "$b"}]}, {"a": "y"}, [2]),
        ({"$any": [{"v": "$a"}, {"id": "$b"}]}, {}, [1, 2, 3]),
        ({"tags": {"$contains": {"n": "$a"}}}, {}, [1, 2, 3]),
        ({"v": {"$regex": "$a"}}, {"a": "("}, []),
    ],
)
def test_a_condition_follows_the_arguments_that_were_passed(desk, where, args, found):
    assert search(desk, where, {"a": OPTIONAL_TEXT, "b": OPTIONAL_TEXT}, args) == found


@pytest.mark.parametrize(
    ("where", "value", "found"),
    [
        ({"v": "$a"}, {"$ne": 1}, [3]),
        ({"tags": {"$contains": "$a"}}, {"n": {"$gt": 0}}, []),
        ({"tags": {"$contains": "$a"}}, {"$any": [{"n": 1}]}, []),
        ({"tags": {"$contains": "$a"}}, {"n": 1}, [1]),
    ],
)
def test_an_argument_never_becomes_an_operator(desk, where, value, found):
    assert search(desk, where, {"a": {"type": "object"}}, {"a": value}) == found
