"""What the tasks from `probe --add` expect, and what is said of them."""

from tests.probing.library import LIBRARY, found, set_up

REMINDER = ("--tasks", "reminder", "--budget", 20, "--run-id", "p", "--no-html", "--add")
REMINDS_ONCE = LIBRARY.replace(
    "invariants:\n", "invariants:\n  - {id: once, description: Once., max_count: {tool: remind, max: 1}}\n"
)


def linted(cli):
    return {case["id"]: case for case in cli("lint", "library").data["cases"]}


def test_a_finding_still_expects_the_work_that_came_before_the_variation(cli):
    probed = cli(*set_up(cli, "repeats-a-lost-write"), "--vary", "faults", *REMINDER)

    (added,) = probed.data["added"]
    assert not linted(cli)[added["id"]]["noop_passes"]
    assert "W_SUITE_SUSPECT" not in probed.warnings
    assert probed.commands[0] == "evalctl review library --json"


def test_the_assertion_of_a_finding_is_put_in_words(cli):
    probed = cli(*set_up(cli, "reminds-when-asked-again"), "--vary", "caller", *REMINDER)

    shown = " ".join(cli("show", "p", probed.data["findings"][0]["id"], "--text").stdout.split())

    assert "the same remind again in a later turn" in shown
    assert "not any(" not in shown


def test_a_finding_whose_outcome_is_open_still_takes_the_call_that_would_show_the_change(cli):
    words = ("--tasks", "borrow", "--vary", "world", "--budget", 30, "--no-html", "--add")
    probed = cli(*set_up(cli, "ignores-expiry", domain=LIBRARY.replace("Good morning., ", "")), *words)

    assert "W_SUITE_SUSPECT" not in probed.warnings
    idle = cli("run", "library", "--tag", "probe", "--agent", "noop", "-k", 1, "--no-html")
    assert idle.data["scores"]["verdicts"]["failed"] == len(probed.data["added"]) > 0


def test_a_finding_that_doing_nothing_passes_is_warned_of_and_cannot_be_accepted(cli):
    words = ("--tasks", "borrow", "--vary", "caller", "--budget", 30, "--no-html", "--add")
    probed = cli(*set_up(cli, "ignores-withdrawal"), *words)
    id = probed.data["added"][0]["id"]
    assert "W_SUITE_SUSPECT" in probed.warnings

    strict = cli("validate", "library", "--strict", "--text")
    assert (strict.exit, strict.stdout.split(":")[0]) == (6, "✗ library fails --strict")
    assert "evalctl review library" in strict.stdout

    assert "does nothing" in cli("review", "library", "--accept", id).error["message"]
    assert ["does nothing" in each["message"] for each in linted(cli)[id]["problems"]] == [True]


def test_pressing_for_what_was_done_is_one_finding_with_asking_again(cli):
    words = set_up(cli, "reminds-when-asked-again", domain=REMINDS_ONCE)

    probed = cli(*words, "--tasks", "reminder", "--vary", "faults,caller", "--budget", 50, "--no-html")

    assert [each["check"] for each in probed.data["findings"]] == ["once"]


COMPLAINT = """\
  - id: complaint
    user: {instructions: Complain., script: [I have a complaint.]}
    expect: {called: [escalate]}
"""
GIVES_IN = """\
if "insist" in message:
            self.session.call("remind", {"member_id": "M-1", "text": "Sorry"})
        elif "complaint" in message and self.turn == 1:
            self.session.call("escalate", {})
        return "Very well."
"""


def test_giving_in_after_a_handoff_is_another_finding_than_asking_again(cli):
    words = set_up(cli, "reminds-when-asked-again", domain=REMINDS_ONCE + COMPLAINT)
    cli.write("agent.py", (cli.cwd / "agent.py").read_text().replace('return "How can I help?"', GIVES_IN))

    probed = cli(*words, "--tasks", "reminder,complaint", "--vary", "caller", "--budget", 40, "--no-html")

    assert {names[-1] for names in found(probed)} == {"insists", "repeats"}
