"""`case add --from-trace`."""

import pytest

from evalctl.domain.load import load_domain
from tests.support.cli import tree
from tests.traces.recording import agent, call, caller, json_lines, trace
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
        ("July fourteenth, nineteen eighty-four, or 7/14/84.", "February 14, 1984, or February 14, 1984."),
        ("52 alder lane, 94110. It cost $94110.", "1 Example Street, 70001. It cost $94110."),
        ("My PIN is 1357, and my name is Bo Lindqvist.", "My PIN is 7001, and my name is Rowan Thistle."),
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
            "dob": "1984-02-14",
            "address": {"line1": "1 Example Street", "zip": 70001},
            "pin": "2468",
        }
    ]


def test_no_detail_is_left_in_an_id_a_fault_or_a_note(cli):
    steps = [call("get_customer", PERSON | {"id": "okonkwo_84"}, id="okonkwo_84")]
    steps += [
        call("get_order", "Error: 503 for w.okonkwo84@gmail.com", id="A1"),
        agent("Is it 415-273-9164?"),
    ]
    data = added(cli, ASKS, *steps, id="call-4152739164").data
    written = (cli.cwd / "shop/domain.yaml").read_text().lower()
    assert [detail for detail in ("okonkwo", "2739164", "alder") if detail in written] == []
    assert (data["id"], data["case"]["given"]["rows"]["customers"][0]["id"]) == (
        "trace-call-9075550171",
        "quill_84",
    )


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
