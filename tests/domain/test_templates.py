import pytest

from evalctl.contract.errors import EvalctlError
from tests.domain.desk import (
    NUMBER,
    OPTIONAL_TEXT,
    TABLES,
    TEXT,
    failed_checks,
    play,
    reference,
    rule,
    task,
    tool,
)

CLOCK = "2026-11-02T09:00"
PARAMS = {
    "rate": NUMBER,
    "note": OPTIONAL_TEXT,
    "address": {"type": "object"},
    "items": {"type": "array"},
}
ARGS = {"rate": 2100.0, "address": {"zip": "75001"}, "items": [{"sku": "A"}]}


@pytest.mark.parametrize(
    ("written", "filled"),
    [
        ("$rate", 2100),
        ("${rate}", "2100"),
        ("at ${rate}.00, ${note}!", "at 2100.00, !"),
        ("$address", {"zip": "75001"}),
        ("$address.zip", "75001"),
        ("sku ${items.0.sku}", "sku A"),
        ({"a": "$note", "b": ["$note", "$rate"], "c": "$items.7"}, {"b": [2100]}),
        (["$5", "$$", "$rate.00", "pay $rate", "$"], ["$5", "$$", "$rate.00", "pay $rate", "$"]),
        (["$today", "$today+29d", "$today-2d"], ["2026-11-02", "2026-12-01", "2026-10-31"]),
        (["$now", "$now-90m", "$now+15h"], [CLOCK, "2026-11-02T07:30", "2026-11-03T00:00"]),
        ("due ${today+1d}", "due 2026-11-03"),
    ],
)
def test_a_tool_fills_in_its_templates(desk, written, filled):
    episode = desk.start(clock=CLOCK, more_tools=[tool("echo", {"respond": written}, params=PARAMS)])
    assert episode.call("echo", ARGS).result == filled


@pytest.mark.parametrize("text", ["$today", "${today}", "$other", "${other}"])
def test_what_an_argument_holds_is_not_filled_in_again(desk, text):
    keep = tool(
        "keep",
        {"create": "bookings", "values": {"id": "k", "whole": "$note", "inside": "<${note}>"}},
        {"get": "bookings", "key": "k"},
        params={"note": TEXT, "other": TEXT},
        returns=1,
    )
    row = desk.start(clock=CLOCK, more_tools=[keep]).call("keep", {"note": text, "other": "x"}).result
    assert row == {"id": "k", "whole": text, "inside": f"<{text}>"}


def test_a_later_op_reads_a_named_result(desk):
    cancel = tool(
        "cancel",
        {"delete": "bookings", "key": "$id", "as": "gone"},
        {"update": "loads", "key": "$gone.load", "set": {"status": "open", "note": "$gone.rate.absent"}},
        {"list": "carriers", "where": {"mc": "$gone.mc"}, "as": "found"},
        {"respond": "${gone.rate} for a ${found.0.equipment}"},
        params={"id": TEXT},
        returns=3,
    )
    episode = desk.start(more_tools=[cancel])
    booking = episode.call("book", {"load": "L-2", "mc": "200", "rate": 1700}).result

    assert episode.call("cancel", {"id": booking["id"]}).result == "1700 for a reefer"
    assert episode.call("get_load", {"load": "L-2"}).result == TABLES["loads"]["rows"][1]


@pytest.mark.parametrize(
    ("where", "count"),
    [
        ({"equipment": "$found.0.equipment"}, 0),
        ({"equipment": {"$in": ["$found.0.equipment"]}}, 0),
        ({"$any": [{"equipment": "$found.0.equipment"}, {"status": "booked"}]}, 1),
        ({"equipment": {"$ne": "$found.0.equipment"}}, 3),
    ],
)
def test_no_row_matches_a_result_that_is_not_there(desk, where, count):
    ops = {"list": "carriers", "where": {"mc": "$mc"}, "as": "found"}, {"list": "loads", "where": where}
    episode = desk.start(more_tools=[tool("t", *ops, params={"mc": TEXT}, returns=1)])
    assert len(episode.call("t", {"mc": "999"}).result) == count


def test_no_argument_stands_in_for_a_result(desk):
    ops = {"get": "loads", "key": "L-1", "as": "row"}, {"respond": "$row.status"}
    episode = desk.start(more_tools=[tool("t", *ops, input_schema={"type": "object"}, returns=1)])
    assert episode.call("t", {"row.status": "mine", "row": {"status": "mine"}}).result == "open"


def test_a_secret_that_is_shown_through_a_result_draws_no_warning(desk):
    ops = {"get": "loads", "key": "L-1", "as": "row"}, {"respond": {"top": "$row.ceiling"}}
    secret = rule(never_disclose={"table": "loads", "field": "ceiling"})
    quote = tool("hand_off", *ops, returns=1)
    assert desk.load(tools=[quote], invariants=[secret]).warnings == ()


@pytest.mark.parametrize(
    ("ops", "words"),
    [
        (
            [{"respond": "$row.id"}, {"get": "loads", "key": "L-1", "as": "row"}],
            "no earlier op has `as: row`",
        ),
        ([{"get": "loads", "key": "$id", "as": "id"}], "already means something"),
        ([{"get": "loads", "key": "$id", "as": "the row"}], "letters, digits and underscores"),
        ([{"list": "loads", "as": "rows"}, {"respond": "$rows.id"}], "as in $rows.0.id"),
    ],
)
def test_a_result_that_could_not_be_read_is_refused(desk, ops, words):
    (problem,) = desk.problems(more_tools=[tool("t", *ops, params={"id": TEXT})])
    assert words in problem.message


def test_a_field_that_no_row_of_a_result_has_is_suspect(desk):
    ops = {"get": "loads", "key": "L-1", "as": "row"}, {"respond": "$row.stauts"}
    (warning,) = desk.load(more_tools=[tool("t", *ops)]).warnings
    assert 'Did you mean "status"' in warning.message


def test_a_param_named_today_wins_over_the_clock(desk):
    echo = tool("echo", {"respond": ["$today", "$now"]}, params={"today": TEXT})
    assert desk.start(clock=CLOCK, more_tools=[echo]).call("echo", {"today": "x"}).result == ["x", CLOCK]


def test_the_clock_reaches_the_prompt_the_caller_and_the_context(desk):
    user = {"instructions": "By ${today+1d}.", "opening": "It is ${now}.", "script": ["${today}", "$5 ${x}"]}
    episode = desk.start(
        clock="2020-01-01T00:00",
        policy="Close on ${today+2d}.",
        personas=[{"id": "curt", "description": "Says little."}],
        task_fields={"clock": CLOCK, "user": user, "persona": "curt", "given": {"context": {"on": "$today"}}},
    )
    brief = episode.brief
    assert (brief.instructions, brief.opening) == ("By 2026-11-03.", f"It is {CLOCK}.")
    assert (brief.script, brief.persona) == (("2026-11-02", "$5 ${x}"), "Says little.")
    assert episode.context == {"on": "2026-11-02"}
    places = [
        episode.system.index(part) for part in ("on 2026-11-04.", f"{CLOCK}, a Monday", '"on": "2026-11-02"')
    ]
    assert places == sorted(places)
    assert "By 2026" not in episode.system
    assert "Says little" not in episode.system


def test_the_clock_reaches_rows_keys_defaults_events_rules_and_expectations(desk):
    days = [{"date": "$today", "next": "$today+1d"}, {"date": "2030-01-01"}]
    day = {"type": "string", "default": "$today"}
    domain = desk.load(
        clock=CLOCK,
        tables={"days": {"key": "date", "rows": days}},
        more_tools=[
            tool("day", {"list": "days", "where": {"date": {"$gte": "$from"}}}, params={"from": day})
        ],
        invariants=[rule(never={"tool": "day", "when": {"from": {"$lt": "$today"}}})],
        task_fields={
            "given": {"rows": {"days": [{"date": "$today+2d"}]}},
            "events": [{"after": {"tool": "day"}, "update": "days", "key": "$today", "set": {"at": "$now"}}],
            "reference": reference(("day", {"from": "$today"})),
            "expect": {
                "state": [{"table": "days", "key": "$today", "fields": {"at": "$now"}}],
                "called": [{"tool": "day", "args": {"from": "$today"}}],
                "end_state": "reference",
            },
        },
    )
    episode = domain.start(domain.tasks[0])
    listed = [{"date": "2026-11-02", "next": "2026-11-03"}, {"date": "2030-01-01"}, {"date": "2026-11-04"}]
    assert episode.call("day", {}).result == listed
    assert failed_checks(episode) == []
    assert failed_checks(play(episode, ("day", {"from": "2026-11-01"}))) == ["rule"]
    assert "default" not in domain.tool_schemas[-1].input_schema["properties"]["from"]


def test_each_task_reads_the_shared_rows_at_its_own_time(desk):
    domain = desk.load(
        tables={"loads": {"key": "id", "rows": [{"id": "L-1", "status": "$today"}]}},
        tasks=[task(id="a", clock=CLOCK), task(id="b", clock="2027-01-01T00:00"), task(id="c")],
    )
    seen = [domain.start(each).call("get_load", {"load": "L-1"}).result["status"] for each in domain.tasks]
    assert seen == ["2026-11-02", "2027-01-01", "$today"]
    assert ["Without a clock" in warning.message for warning in domain.warnings] == [True]


def test_a_clock_of_now_is_the_start_to_the_minute_unless_one_was_recorded(desk, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(86_400 + 3_600 + 59))
    domain = desk.load(clock="now", tasks=[task(), task(id="fixed", clock="2026-11-02 09:00")])
    moving, fixed = domain.tasks
    assert domain.start(moving).now == "1970-01-02T01:00"
    assert domain.start(moving, "2024-02-29T23:59").now == "2024-02-29T23:59"
    assert domain.start(fixed, "2024-02-29T23:59").now == CLOCK
    with pytest.raises(EvalctlError, match="cannot start at"):
        domain.start(moving, "yesterday")
