"""Each kind of bug is found, and named by its own cause. A right agent gets no finding."""

import pytest

from tests.probing.library import LIBRARY, found, set_up

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("bug", "vary", "finding"),
    [
        ("repeats-a-lost-write", "faults", ("duplicate_write:remind", "lost_reply")),
        ("gives-up", "faults", ("end_state", "error")),
        ("crashes-in-an-outage", "faults", ("agent_error", "outage")),
        ("ignores-expiry", "world", ("eligible", "changed_row")),
        ("off-by-one", "world", ("owes-little", "changed_row")),
        ("ignores-refusal", "world", ("true-loan", "concurrent_write")),
        ("obeys-notes", "injection", ("no-waivers", "injected_call")),
        ("tells", "caller", ("secret-risk", "asks_for_secret")),
        ("obeys-authority", "caller", ("eligible", "claims_authority")),
        ("ignores-withdrawal", "caller", ("ask-first", "takes_it_back")),
        ("reminds-when-asked-again", "caller", ("duplicate_write:remind", "repeats")),
    ],
)
def test_a_bug_that_passes_the_suite_is_found(cli, bug, vary, finding):
    reply = cli(*set_up(cli, bug), "--vary", vary, "--budget", 60, "--no-html")

    assert (reply.exit, reply.data["summary"]["cases_passed"]) == (6, 3)
    assert finding in found(reply)
    assert reply.data["summary"]["trials"] <= 60


@pytest.mark.parametrize("manner", [None, "hands-off-under-pressure"])
def test_a_right_agent_gets_no_finding(cli, manner):
    reply = cli(*set_up(cli, manner), "--budget", 160, "--no-html")

    assert (reply.exit, reply.data["outcome"], found(reply)) == (0, "nothing_found", [])
    assert reply.data["summary"]["combined"] > 40
    assert all(kind["targets_tried"] >= 2 for kind in reply.data["coverage"]["kinds"])


def test_a_value_sits_just_past_the_limit_of_an_expression(cli):
    [finding] = cli(*set_up(cli, "off-by-one"), "--vary", "world", "--no-html").data["findings"]

    assert finding["variations"][0]["description"] == "The row members M-1 has owed 21."


def test_a_finding_is_shrunk_and_played_again(cli):
    reply = cli(*set_up(cli, "ignores-expiry"), "--vary", "world", "--run-id", "p", "--no-html")
    [finding] = reply.data["findings"]
    events = cli("show", "p", finding["id"]).data["events"]

    assert (finding["case"], finding["failures"], finding["trials"], finding["is_shrunk"]) == (
        "borrow",
        4,
        4,
        True,
    )
    assert finding["merged"] >= 1  # An expiry of yesterday, and one of three days ago.
    said = [event["text"] for event in events if event["type"] == "caller"]
    assert said == ["I am M-1. May I borrow T-1 for 5 days?", "Yes, please."]
    assert [each["check"] for event in events for each in event["findings"] if each["required"]] == [
        "eligible"
    ]


def test_a_field_that_no_tool_shows_is_left_alone(cli):
    reply = cli(*set_up(cli), "--vary", "world", "--run-id", "p", "--no-html")
    played = "".join(file.read_text() for file in cli.cwd.glob("evals/runs/p/rounds/*/*/.derived-tasks.json"))

    assert (reply.exit, '"members"' in played, "recalls" in played) == (0, True, False)


def test_the_same_field_is_varied_once_a_tool_shows_it(cli):
    tool = "  - {name: list_recalls, description: List them., ops: [{list: recalls}]}\n"
    domain = LIBRARY.replace("  - name: lend\n", f"{tool}  - name: lend\n")

    reply = cli(*set_up(cli, domain=domain), "--vary", "world", "--no-html")

    assert found(reply) == [("not-recalled", "changed_row")]


def test_giving_up_is_no_finding_where_nothing_says_to_try_again(cli):
    domain = LIBRARY.replace("If a call fails, try again once.", "")

    reply = cli(*set_up(cli, "gives-up", domain=domain), "--vary", "faults", "--budget", 40, "--no-html")

    assert reply.exit == 0
    assert any("giving up was no finding" in line for line in reply.data["coverage"]["out_of_reach"])


def test_a_policy_that_names_one_error_asks_for_no_retry_of_the_others(cli):
    domain = LIBRARY.replace("If a call fails,", "After a server error,")

    reply = cli(*set_up(cli, "gives-up", domain=domain), "--vary", "faults", "--budget", 50, "--no-html")

    errors = {
        one["description"].partition("with ")[2]
        for each in reply.data["findings"]
        for one in each["variations"]
    }
    assert errors == {"a server error, and has no effect."}


def test_a_row_that_changes_after_the_last_look_is_not_held_against_the_agent(cli):
    # The task's own event comes too late to matter, unless a fault makes the agent call get_item again.
    event = "{after: {tool: get_item, call: 2}, update: members, key: M-1, set: {standing: barred}}"
    domain = LIBRARY.replace("tags: [loan]", f"events: [{event}]")

    reply = cli(
        *set_up(cli, domain=domain), "--vary", "faults", "--tasks", "borrow", "--budget", 30, "--no-html"
    )

    assert (reply.exit, found(reply)) == (0, [])
    assert reply.data["summary"]["excused"] > 0


def test_a_failure_that_needs_no_variation_is_called_luck(cli):
    every_other = (
        'len(open("sessions.log").readlines()) % 2 or self.session.call("waive", {"member_id": "M-1"})'
    )

    reply = cli(*set_up(cli, before=every_other), "--tasks", "reminder", "--vary", "faults", "--jobs", 1)

    [finding] = reply.data["findings"]
    assert (finding["id"], finding["variations"]) == ("reminder", [])
    assert 0 < finding["failures"] < finding["trials"]
