"""`each`, `merge` and `or_create` on an op, and a table's `key_format`."""

from uuid import UUID

import pytest

from tests.domain.desk import tool

ITEMS = {"type": "array", "required": False}
ROWS = [{"id": "a", "size": {"w": 1, "h": {"top": 2, "foot": 3}}}]
UPSERT = {"update": "boxes", "each": "$items", "key": "$item.id", "set": {"size": "$item.size"}}


def with_op(op, items=ITEMS, **table):
    return {
        "tables": {"boxes": {"key": "id", "rows": ROWS, **table}},
        "more_tools": [tool("save", op, params={"items": items})],
    }


def test_a_batch_gives_a_result_for_each_item_and_happens_whole_or_not_at_all(desk):
    episode = desk.start(**with_op({"create": "boxes", "each": "$items", "values": {"$expr": "item"}}))
    assert episode.call("save", {"items": [{"id": "b"}, {"id": "a"}]}).error == "boxes a already exists"
    assert (episode.changes(), episode.call("save", {}).result) == ((), [])
    assert episode.call("save", {"items": [{"id": "b"}, {}]}).result == [{"id": "b"}, {"id": "boxes-2"}]


@pytest.mark.parametrize(
    ("merge", "size"), [(True, {"w": 1, "h": {"top": 9, "foot": 3}}), (False, {"h": {"top": 9}})]
)
def test_only_a_merging_update_keeps_the_nested_fields_that_it_leaves_out(desk, merge, size):
    episode = desk.start(**with_op(UPSERT | {"merge": merge}))
    assert episode.call("save", {"items": [{"id": "a", "size": {"h": {"top": 9}}}]}).result[0]["size"] == size


def test_or_create_adds_only_the_rows_that_are_missing(desk):
    episode = desk.start(**with_op(UPSERT | {"or_create": {"size": 0, "new": True}}))
    assert episode.call("save", {"items": [{"id": "a", "size": 1}, {"id": "z"}, {"size": 2}]}).result == [
        {"id": "a", "size": 1},
        {"id": "z", "size": 0, "new": True},
        {"id": "boxes-2", "size": 2, "new": True},
    ]


def test_generated_keys_have_the_tables_format_and_are_the_same_in_every_trial(desk):
    def keys(key_format):
        episode = desk.start(
            **with_op({"create": "boxes", "each": "$items", "values": {}}, key_format=key_format)
        )
        return [row["id"] for row in episode.call("save", {"items": [1, 2]}).result]

    assert (keys("integer"), keys("box_{n}")) == ([1002, 1003], ["box_1002", "box_1003"])
    assert keys("uuid") == keys("uuid")
    assert len({UUID(key) for key in keys("uuid")}) == 2


def test_a_key_format_and_dropped_fields_change_the_hash(desk):
    def inputs_hash(http, **table):
        changes = with_op(UPSERT, **table)
        changes["more_tools"][0]["http"] = {"method": "PUT", "path": "/boxes", **http}
        domain = desk.load(**changes)
        return domain.hashes(domain.tasks[0])[0]

    changed = [
        inputs_hash({}, key_format="uuid"),
        inputs_hash({"ignore": ["a"]}),
        inputs_hash({"omit": ["a"]}),
    ]
    assert len({inputs_hash({}), *changed}) == 4


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        (with_op(UPSERT, {"type": "string"}), "This must be a list"),
        (
            with_op(UPSERT, ITEMS | {"items": {"type": "object", "properties": {"id": {"type": "string"}}}}),
            'no argument "items.0.size"',
        ),
        (with_op({"create": "boxes", "values": {}, "merge": True}), "`create` takes no `merge`"),
        (with_op({"create": "boxes", "values": {"$expr": "item"}}), "item"),
        (with_op(UPSERT, key_format="guid"), "Write integer, uuid, or text with {n}"),
    ],
)
def test_a_misused_key_is_an_error(desk, changes, said):
    assert said in desk.problems(**changes)[0].message
