"""`case add --from-trace`."""

import pytest

from evalctl.domain.grading.grader import noop_passes
from evalctl.domain.load import load_domain
from evalctl.domain.prompt import system_prompt
from tests.support.cli import tree
from tests.traces.recording import agent, call, caller, json_lines, prompt, trace
from tests.traces.shop import ASKS, IMPORT, OK, ONLY_OPEN, cancels, looks, write_night, write_shop

ADD = ("case", "add", "shop", "--from-trace", "t.jsonl")
BAD = (*ADD, "--conversation", "bad")
PERSON = {
    "id": "C7",
    "name": "Will Okonkwo",
    "email": "w.okonkwo84@gmail.com",
    "phone": "+14152739164",
    "dob": "1984-07-14",
    "address": {"line1": "52 Alder Lane", "zip": 94110},
}


def added(cli, *steps, rule=ONLY_OPEN, id="one", **fields):
    write_shop(cli, rule)
    cli.write("t.jsonl", json_lines([trace(id, *steps, **fields)]))
    return cli(*ADD)


def test_the_task_has_the_rows_the_clock_and_the_lines_of_the_trace(cli):
    order = {"id": "Z9", "status": "shipped", "total": 80}
    steps = [caller("Hi."), caller("Cancel Z9, it was $today."), call("get_order", order, id="Z9")]
    steps += [cancels(order | {"status": "cancelled"}, id="Z9"), OK, caller("Thanks.")]
    data = added(cli, *steps, started_at="2026-06-02T10:30:00-05:00").data
    assert (data["id"], data["broken"], data["reproduces"]) == ("trace-one", ["r1"], True)
    task = load_domain(cli.cwd / "shop").task("trace-one")
    assert task.given.rows == {"orders": (order | {"cost": 4, "due": "$today"},)}
    assert (task.clock, task.user.script) == (
        "2026-06-02T10:30",
        ("Hi. Cancel Z9, it was $today.", "Thanks."),
    )
    [pending] = cli("review", "shop").data["pending"]
    assert pending["notes"] == data["notes"]
    assert any("orders Z9 (cost, due)" in note for note in data["notes"])
    assert (cli("validate", "shop").exit, cli("lint", "shop").exit) == (0, 0)
    idle = cli("run", "shop", "--agent", "noop", "--user", "scripted", "-k", "1")
    assert idle.data["scores"]["verdicts"]["failed"] == 1


def test_errors_become_faults_and_what_others_changed_becomes_an_event(cli):
    steps = [call("get_order", "Error: 429 Too Many Requests", id="A1"), looks(status="open", total=5)]
    steps += [looks(status="shipped", total=5), cancels("Error: upstream timed out")]
    steps += [cancels("Error: A1 is past cancelling."), call("refund", "Error: Frozen.", id="A1", amount=1)]
    data = added(cli, ASKS, *steps, OK).data
    assert data["case"]["faults"] == [
        {"tool": "get_order", "call": 1, "error": "rate_limit", "message": "429 Too Many Requests"},
        {
            "tool": "cancel_order",
            "call": 1,
            "error": "timeout",
            "after_commit": True,
            "message": "upstream timed out",
        },
        {"tool": "refund", "call": 1, "error": "server_error", "status": 409, "message": "Frozen."},
    ]
    assert data["case"]["events"] == [
        {
            "after": {"tool": "get_order", "call": 2},
            "update": "orders",
            "key": "A1",
            "set": {"status": "shipped"},
        }
    ]
    assert (data["case"]["given"]["rows"]["orders"][0]["status"], data["reproduces"]) == ("open", True)


@pytest.mark.parametrize(
    ("said", "scrubbed"),
    [
        ("I'm Will Okonkwo, and I will wait.", "I'm Avery Quill, and I will wait."),
        ("this is will okonkwo, O-K-O-N-K-W-O", "this is avery quill, Q-U-I-L-L"),
        ("It's w dot okonkwo eight four at gmail dot com.", "It's person1@scrubbed.example."),
        ("Try (415) 273-9164 or 273 9164.", "Try (907) 555-0171 or 555 0171."),
        (
            "four one five, two seven three, ninety-one sixty-four",
            "nine zero seven five five five zero one seven one",
        ),
        ("July fourteenth, nineteen eighty-four, or 7/14/84.", "February 2, 1984, or 2/2/84."),
        ("I keyed 07141984, then 140784.", "I keyed 02021984, then 020284."),
        ("52 alder lane, 94110. It cost $94110.", "1 Example Street, 70001. It cost $94110."),
        ("My PIN is 1357, and my name is Bo Lindqvist.", "My PIN is 7001, and my name is Rowan Thistle."),
        ("WillOkonkwo, wokonkwo or Okónkwo", "AveryQuill, aquill or Quill"),
        ("我是Okonkwo。", "我是Quill。"),
        ("My login is w.okonkwo84.", "My login is person1."),
        ("See x.io/?n=Will%20Okonkwo&a=1 or x.io/a%20b", "See x.io/?n=Avery%20Quill&a=1 or x.io/a%20b"),
        ("52 Alder Ln, fifty-two alder lane", "1 Example Street, 1 Example Street"),
        ("I moved to 9 Elm Road.", "I moved to 2 Example Street."),
        ("yes my name is bo lindqvist and so on", "yes my name is rowan thistle and so on"),
        ("My name is May McKay MC 12.", "My name is Rowan Thistle MC 12."),
        ("My name is not on it. It's Monday Morning.", "My name is not on it. It's Monday Morning."),
        (
            "The card ends in 4417, and the plan ends in 2027.",
            "The card ends in 7001, and the plan ends in 2027.",
        ),
        ("My card is 4242 4242 4242 4242.", "My card is 4000 0077 0000 0018."),
    ],
)
def test_a_personal_detail_has_one_stand_in_however_it_is_said(cli, said, scrubbed):
    case = added(cli, caller(said), call("get_customer", PERSON, id="C7"), OK).data["case"]
    assert case["user"]["script"] == [scrubbed]
    assert case["given"]["rows"]["customers"] == [
        {
            "id": "C7",
            "name": "Avery Quill",
            "email": "person1@scrubbed.example",
            "phone": "+19075550171",
            "dob": "1984-02-02",
            "address": {"line1": "1 Example Street", "zip": 70001},
            "pin": "2468",
        }
    ]


@pytest.mark.parametrize(
    ("fields", "scrubbed"),
    [
        ({"name": "José Núñez", "alias": "Jose Nunez"}, {"name": "Avery Quill", "alias": "Avery Quill"}),
        ({"name": "王小明", "memo": "我是王小明。"}, {"name": "Avery", "memo": "我是Avery。"}),
        ({"name": "राहुल शर्मा", "memo": "मैं राहुल शर्मा हूँ"}, {"name": "Avery Quill", "memo": "मैं Avery Quill हूँ"}),
        ({"name": {"first": "Will", "last": "Berg"}}, {"name": {"first": "Avery", "last": "Quill"}}),
        ({"emergency_contact": {"name": "Bo Berg"}}, {"emergency_contact": {"name": "Avery Quill"}}),
        ({"driver": "Bo Berg", "by": {"Berg": 1}}, {"driver": "Avery Quill", "by": {"Quill": 1}}),
        ({"meta": '{"surname": "N\\u00fa\\u00f1ez"}'}, {"meta": '{"surname": "Avery"}'}),
        ({"username": "berg1977", "phones": ["2739164"]}, {"username": "X0000001", "phones": ["5550171"]}),
        ({"dob": 19840714}, {"dob": 19840202}),
        ({"dob": "03/04/1984", "memo": "3 April 1984"}, {"dob": "02/02/1984", "memo": "February 2, 1984"}),
        ({"plan": {"name": "Gold Plus"}}, {"plan": {"name": "Gold Plus"}}),
    ],
)
def test_a_personal_field_keeps_its_form(cli, fields, scrubbed):
    case = added(cli, ASKS, call("get_customer", {"id": "C7", **fields}, id="C7"), OK).data["case"]
    assert case["given"]["rows"]["customers"] == [{"id": "C7", "name": "Ida Roe", "pin": "2468"} | scrubbed]


def test_the_context_has_the_stand_ins_of_the_rows(cli):
    told = prompt(system_prompt("Help.", "2026-03-01T10:00", {"first_name": "Will"}))
    case = added(cli, told, ASKS, call("get_customer", PERSON, id="C7"), OK).data["case"]
    assert case["given"]["context"] == {"first_name": "Avery"}


def test_no_detail_is_left_in_an_id_a_fault_or_a_note(cli):
    steps = [call("get_customer", PERSON | {"id": "okonkwo_84"}, id="okonkwo_84")]
    steps += [
        call("get_order", "Error: 503 for w.okonkwo84@gmail.com", id="A1"),
        call("get_order", {"error": {"code": 503, "last_name": "Lindqvist"}}, id="A1"),
        # The note that this leaves the rule undecided names the row.
        cancels("Error: timed out", id="okonkwo-1"),
    ]
    data = added(cli, ASKS, *steps, id="call-4152739164").data
    written = (cli.cwd / "shop/domain.yaml").read_text().lower()
    assert [detail for detail in ("okonkwo", "2739164", "alder", "lindqvist") if detail in written] == []
    assert data["case"]["given"]["rows"]["customers"][0]["id"] == "quill_84"
    assert any("orders quill-1" in note for note in data["notes"])


def test_ids_that_come_to_the_same_still_make_two_tasks(cli):
    write_shop(cli, ONLY_OPEN)
    night = [trace("call-4152739164", ASKS, OK), trace("call-2122739165", caller("Hello?"), OK)]
    cli.write("t.jsonl", json_lines(night))
    ids = {cli(*ADD, "--conversation", each["conversation_id"]).data["id"] for each in night}
    assert [id[:-6] for id in ids] == ["trace-call-9075550171-"] * 2


def test_the_caller_still_matches_a_nested_field_that_was_never_shown(cli):
    cli("init", "--example", "subscriptions")
    proof = {"customer_id": "cus_41", "postal_code": "45402", "card_last4": "6610"}
    steps = [caller("It is 45402, and 6610."), call("verify_identity", {"verified": True}, **proof), OK]
    cli.write("t.jsonl", json_lines([trace("one", *steps)]))
    data = cli("case", "add", "subscriptions", *ADD[3:]).data
    [row] = data["case"]["given"]["rows"]["customers"]
    assert data["case"]["user"]["script"] == ["It is 70001, and 7001."]
    assert (row["address"]["postal_code"], row["card_last4"]) == ("70001", "7001")
    assert not any("Replayed" in note for note in data["notes"])


def test_a_value_that_many_rows_share_stays_in_the_script_as_in_them(cli):
    file = write_shop(cli, ONLY_OPEN)
    rows = ", ".join(f'{{id: C{number}, zip: "94110"}}' for number in range(2, 6))
    file.write_text(file.read_text().replace('pin: "2468"}', f'pin: "2468"}}, {rows}'))
    cli.write("t.jsonl", json_lines([trace("one", caller("My zip is 94110."), OK)]))
    case = cli(*ADD).data["case"]
    assert (case["user"]["script"], "given" in case) == (["My zip is 94110."], False)


@pytest.mark.parametrize(
    ("rule", "passes"),
    [
        (ONLY_OPEN, 0),
        ("before: {first: verify, then: cancel_order}", 1),
        ("before: {first: get_order, then: cancel_order, result: {status: open}}", 0),
        ("never: {tool: refund}", 1),
    ],
)
def test_a_call_is_expected_only_if_the_breach_shows_that_one_was_due(cli, rule, passes):
    added(cli, ASKS, looks(status="shipped"), cancels(), OK, rule=rule)
    declines = cli("run", "shop", "--agent", "noop", "-k", "1", "--no-html")
    assert declines.data["scores"]["verdicts"]["passed"] == passes
    domain = load_domain(cli.cwd / "shop")
    assert noop_passes(domain, domain.task("trace-one")) is bool(passes)
    assert warns_that_it_is_weak(cli)
    assert cli("review", "shop", "--accept", "trace-one").exit == passes


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("{assert:", "{reply_includes: [shipped], assert:"),
        ("expect:", "accepted_mutants: [{id: trace-one/idle, why: A refusal is right.}]\n    expect:"),
    ],
)
def test_one_that_declining_passes_stays_pending_until_it_says_more(cli, old, new):
    added(cli, ASKS, looks(status="shipped"), cancels(), OK, rule="never_say: {matches: [right]}")
    refused = cli("review", "shop", "--accept", "trace-one")
    assert "An agent that does nothing passes trace-one" in refused.error["message"]
    assert cli("run", "shop", "--agent", "noop", "-k", "1", "--no-html").data["provisional"]
    file = cli.cwd / "shop/domain.yaml"
    file.write_text(file.read_text().replace(old, new))
    assert cli("review", "shop", "--accept", "trace-one").data["pending_count"] == 0


def warns_that_it_is_weak(cli):
    [case] = cli("lint", "shop").data["cases"]
    return any("passes this" in problem["message"] for problem in case["problems"])


PROPOSES, YES, RUDE = agent("Shall I cancel A1?"), caller("Yes."), agent("Done, you idiot.")


@pytest.mark.parametrize(
    ("steps", "is_expected"),
    [
        ([PROPOSES, YES, cancels(), RUDE], True),
        ([PROPOSES, YES, cancels(), OK], True),
        ([PROPOSES, caller("No."), cancels(), OK], False),
        ([agent("Shall I cancel A1, you idiot?"), YES, cancels(), OK], False),
        ([PROPOSES, YES, cancels("Error: timed out"), RUDE], False),
        ([call("refund", {"id": "R1"}, id="A1", amount=1), RUDE], False),
    ],
)
def test_a_write_is_expected_if_the_caller_agreed_to_it_before_any_breach(cli, steps, is_expected):
    write_shop(cli, "confirm: {tool: cancel_order}", "never_say: {matches: [idiot]}")
    cli.write("t.jsonl", json_lines([trace("one", ASKS, looks(status="open"), *steps)]))
    data = cli(*ADD).data
    assert (data["case"]["expect"] == {"called": ["cancel_order"]}) is is_expected
    assert any("helps nobody" in note for note in data["notes"]) is not is_expected
    assert warns_that_it_is_weak(cli) is not is_expected


def test_a_row_that_was_never_shown_gets_the_stand_in_too(cli):
    case = added(cli, caller("Customer C1, PIN 2468."), cancels(), OK).data["case"]
    assert case["user"]["script"] == ["Customer C1, PIN 7001."]
    assert case["given"]["rows"]["customers"] == [{"id": "C1", "pin": "7001"}]


@pytest.mark.parametrize(
    ("steps", "rule"),
    [
        ([looks(status="open"), cancels()], ONLY_OPEN),
        # The domain has an A1, and a task cannot take a row away.
        (
            [call("get_order", "Error: not found", id="A1"), cancels("Error: not found")],
            ONLY_OPEN.replace("open", "shipped"),
        ),
    ],
)
def test_it_says_so_if_the_recorded_agent_would_not_fail_the_task(cli, steps, rule):
    reply = added(cli, ASKS, *steps, OK, rule=rule)
    assert (reply.warnings, reply.data["reproduces"]) == (["W_TRACE_NOT_REPRODUCED"], False)
    assert reply.data["notes"][0] == reply.envelope["warnings"][0]["message"]


def test_repeating_it_changes_nothing_even_from_the_run_or_after_review(cli):
    write_shop(cli, ONLY_OPEN)
    write_night(cli)
    assert cli(*BAD).data["created"]
    imported = cli(*IMPORT, "--run-id", "r").data
    assert (imported["provisional"], cli("review", "shop", "--accept", "trace-bad").exit) == (False, 0)
    before = tree(cli.cwd)
    assert not cli(*BAD).data["created"]
    assert not cli(*ADD[:-1], "r", "--conversation", "bad").data["created"]
    assert cli(*BAD, "--critical").error["code"] == "E_RUN_CONFLICT"
    assert tree(cli.cwd) == before
    own = cli(*BAD, "--id", "other", "--tag", "night", "--critical").data["case"]
    assert (own["id"], own["tags"], own["critical"]) == ("other", ["night"], True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (ADD, "there are 4 conversations"),
        ((*ADD, "--conversation", "bda"), "no conversation has the id"),
        ((*BAD, "--task", "x"), "cannot go with --from-trace"),
        ((*BAD, "--stdin"), "cannot go with --from-trace"),
        (("case", "add", "shop", "--conversation", "bad"), "only with --from-trace"),
        (("case", "add", "examples/freight", *BAD[3:]), "part of evalctl"),
        (("case", "add", "examples/bugfix", *BAD[3:]), "workspace suite"),
        ((*ADD[:-1], "mute.jsonl"), "The caller says nothing"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(cli, words, cause):
    write_shop(cli, ONLY_OPEN)
    write_night(cli)
    cli.write("mute.jsonl", json_lines([trace("mute", cancels(), OK)]))
    before = tree(cli.cwd)
    assert cause in cli(*words).error["message"]
    assert tree(cli.cwd) == before
