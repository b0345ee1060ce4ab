import msgspec
import pytest

from evalctl.domain.events import Event
from evalctl.files.store import decode_json, encode_json
from evalctl.suites.results.row_change import RowChange
from tests.domain.desk import (
    LOOK,
    OPTIONAL_TEXT,
    TEXT,
    VERIFY,
    book,
    hears,
    offer,
    play,
    says,
    task,
    tool,
)

LIMIT = {"type": "integer", "required": False}
CRUD = [
    tool("add", {"create": "loads", "values": {"id": "$id", "status": "new"}}, params={"id": OPTIONAL_TEXT}),
    tool("drop", {"delete": "loads", "key": "$id"}, params={"id": OPTIONAL_TEXT}),
    tool(
        "mark", {"update": "loads", "key": "$id", "set": {"status": "$to"}}, params={"id": TEXT, "to": TEXT}
    ),
    tool(
        "all",
        {"list": "loads", "where": {"status": "$status"}, "limit": "$most"},
        params={"status": OPTIONAL_TEXT, "most": LIMIT},
    ),
]


def ids(episode, **args):
    return [row["id"] for row in episode.call("all", args).result]


def test_ops_give_their_rows_and_name_what_is_wrong(desk):
    episode = desk.start(more_tools=CRUD)
    assert episode.call("mark", {"id": "L-3", "to": "done"}).result == {"id": "L-3", "status": "done"}
    assert episode.call("drop", {"id": "L-3"}).result == {"id": "L-3", "status": "done"}
    assert episode.call("get_load", {"load": "L-3"}).error == "loads L-3 not found"
    assert episode.call("mark", {"id": "L-3", "to": "x"}).error == "loads L-3 not found"
    assert episode.call("drop", {"id": "L-3"}).error == "loads L-3 not found"
    assert "not found" in episode.call("drop", {}).error
    assert episode.call("add", {"id": "L-1"}).error == "loads L-1 already exists"
    assert episode.call(*book()).result == {"id": "bookings-1", "load": "L-1", "mc": "100", "rate": 2100}
    assert episode.call(*book()).error == "L-1 is taken"
    assert episode.call(*book("L-9")).error == "L-9 is taken"


def test_rows_are_listed_in_insertion_order_and_limited_after_filtering(desk):
    episode = desk.start(more_tools=CRUD)
    play(episode, ("add", {"id": "A"}), ("drop", {"id": "L-1"}), ("add", {"id": "L-1"}))
    play(episode, ("mark", {"id": "L-2", "to": "held"}), ("mark", {"id": "A", "to": "new"}))
    assert ids(episode) == ["L-2", "L-3", "A", "L-1"]
    assert ids(episode, status="new", most=1) == ["A"]
    assert ids(episode, most=-1) == []
    assert len(ids(episode, most=10**30)) == 4


def test_generated_keys_count_on_from_the_starting_rows(desk):
    failing = tool("fail", {"create": "loads", "values": {}}, {"get": "loads", "key": "none"})
    episode = desk.start(
        more_tools=[*CRUD, failing], task_fields={"given": {"rows": {"loads": [{"id": "G"}]}}}
    )
    play(episode, ("add", {"id": "loads-6"}), ("fail", {}), ("add", {}), ("drop", {"id": "G"}), ("add", {}))
    assert ids(episode)[3:] == ["loads-6", "loads-5", "loads-7"]


def test_a_check_whose_key_was_not_passed_is_skipped(desk):
    checks = [{"table": "carriers", "key": "$mc", "error": "no ${mc}"}]
    episode = desk.start(
        more_tools=[tool("ask", {"respond": 1}, params={"mc": OPTIONAL_TEXT}, checks=checks)]
    )
    assert [episode.call("ask", args).error for args in ({}, {"mc": 100}, {"mc": 9})] == [None, None, "no 9"]


def test_given_rows_patch_and_add_for_their_task_alone(desk):
    rows = {"carriers": [{"mc": 100, "status": "expired"}, {"mc": "300"}]}
    domain = desk.load(tasks=[task(given={"rows": rows}), task(id="plain")])
    patched, plain = map(domain.start, domain.tasks)
    assert patched.call(*VERIFY).result == {"mc": "100", "status": "expired", "equipment": "van"}
    assert patched.call("verify", {"mc": "300"}).ok
    assert patched.changes() == ()
    assert plain.call(*VERIFY).result["status"] == "active"
    assert not plain.call("verify", {"mc": "300"}).ok


def test_changes_are_net_and_name_their_author(desk):
    event = {"after": {"tool": "add"}, "update": "carriers", "key": 200, "set": {"status": "gone"}}
    episode = desk.start(more_tools=CRUD, task_fields={"events": [event]})
    play(episode, ("mark", {"id": "L-1", "to": "x"}), ("mark", {"id": "L-1", "to": "open"}))
    play(episode, ("drop", {"id": "L-3"}), ("add", {"id": "A"}), ("add", {"id": "B"}), ("drop", {"id": "B"}))
    carrier = {"mc": "200", "status": "expired", "equipment": "reefer"}
    assert episode.changes() == (
        RowChange("loads", "L-3", {"id": "L-3", "status": "booked"}, None, "agent"),
        RowChange("loads", "A", None, {"id": "A", "status": "new"}, "agent"),
        RowChange("carriers", "200", carrier, carrier | {"status": "gone"}, "event"),
    )


def test_nothing_handed_out_is_shared_with_the_world_or_the_transcript(desk):
    keep = tool("keep", {"create": "bookings", "values": {"v": "$v"}}, params={"v": {"type": "array"}})
    domain = desk.load(more_tools=[keep], task_fields={"given": {"context": {"ids": [1]}}})
    episode, sent = domain.start(domain.tasks[0]), {"v": [1]}
    episode.call(*LOOK).result.clear()
    answer = episode.call("keep", sent)
    for held in (sent["v"], answer.args["v"], answer.result["v"], episode.changes()[0].after["v"]):
        held.append(2)
    episode.context["ids"].clear()
    assert (
        episode.changes()[0].after["v"] == episode.events[1].args["v"] == episode.events[1].result["v"] == [1]
    )
    assert episode.events[0].result["ceiling"] == episode.call(*LOOK).result["ceiling"] == 2350
    assert domain.start(domain.tasks[0]).context == {"ids": [1]}


def test_an_invented_tool_is_an_ordinary_error(desk):
    assert desk.start().call("verfy", {}).error == 'Unknown tool "verfy". Did you mean "verify"?'


def test_only_a_successful_hand_off_ends_the_conversation(desk):
    episode = desk.start(task_fields={"faults": [{"tool": "hand_off", "call": 1, "error": "timeout"}]})
    assert not play(episode, ("hand_off", {})).ended
    assert play(episode, ("hand_off", {})).ended
    assert "ended" in episode.call(*book()).error
    assert episode.ended
    assert episode.changes() == ()


def test_the_first_fault_that_fits_applies_and_invalid_calls_are_not_counted(desk):
    faults = [
        {"tool": "verify", "call": [1, 3], "error": "rate_limit", "retry_after": 7},
        {"tool": "verify", "call": 2, "latency_ms": 250},
        {"tool": "verify", "error": "server_error", "status": 502},
    ]
    episode = play(desk.start(task_fields={"faults": faults}), ("verify", {}), *[VERIFY] * 4)
    assert [(call.ok, call.fault, call.latency_ms) for call in episode.events] == [
        (False, None, 0),
        (False, "rate_limit", 0),
        (True, None, 250),
        (False, "rate_limit", 0),
        (False, "server_error", 0),
    ]
    assert episode.events[1].error.startswith("429")
    assert "after 7 s" in episode.events[1].error
    assert episode.events[4].error.startswith("502")


@pytest.mark.parametrize(("after_commit", "rows_changed"), [(False, 0), (True, 2)])
def test_a_write_lands_before_a_fault_only_after_commit(desk, after_commit, rows_changed):
    fault = {"tool": "book", "error": "timeout", "after_commit": after_commit, "message": "Try ${today+1d}"}
    episode = desk.start(clock="2026-11-02T09:00", task_fields={"faults": [fault]})
    call = episode.call(*book())
    assert (call.ok, call.result, call.error, call.after_commit) == (
        False,
        None,
        "Try 2026-11-03",
        after_commit,
    )
    assert len(episode.changes()) == rows_changed


def test_an_event_follows_its_call_even_a_failed_one(desk):
    events = [
        {"after": {"tool": "verify", "call": 2}, "update": "loads", "key": "L-1", "set": {"status": "gone"}},
        {"after": {"tool": "verify", "call": 2}, "create": "bookings", "values": {"load": "L-1"}},
    ]
    episode = play(desk.start(task_fields={"events": events}), VERIFY, ("verify", {}))
    assert episode.changes() == ()
    play(episode, ("verify", {"mc": "999"}), VERIFY)
    assert [change.key for change in episode.changes()] == ["L-1", "bookings-1"]
    assert episode.call(*book()).error == "L-1 is taken"


def test_stored_events_replay_to_the_same_trial_and_show_where_the_domain_changed(desk):
    steps = [
        hears("hi \ud83d"),
        VERIFY,
        ("book", [1]),
        ("book", {1: 2}),
        LOOK,
        offer("$5"),
        book(),
        says("Done"),
    ]
    played = play(desk.start(), *steps)
    stored = decode_json(encode_json(played.events), list[Event])
    again = desk.start()
    assert again.replay(stored) == []
    assert (again.events, again.changes()) == (played.events, played.changes())
    taken = {"given": {"rows": {"loads": [{"id": "L-1", "status": "booked"}]}}}
    assert desk.start(task_fields=taken).replay(stored) == [4, 6]


def test_events_are_stored_in_a_fixed_form(desk):
    episode = play(desk.start(), hears("Hi"), offer(5), ("verify", {"mc": 9}), says("No"))
    assert msgspec.to_builtins(episode.events) == [
        {"type": "caller", "text": "Hi"},
        {"type": "call", "tool": "offer", "args": {"load": "L-1", "rate": 5}, "ok": True, "result": "noted"},
        {"type": "call", "tool": "verify", "args": {"mc": 9}, "ok": False, "error": "carriers 9 not found"},
        {"type": "agent", "text": "No"},
    ]
