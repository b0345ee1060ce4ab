"""The scripted caller answers what the agent asks, and then goes on with its script."""

import json

import pytest

from tests.conversation.runs import ONLY_A, agent_that, events, play, transcript
from tests.support.shop import SHOP

NAME, ZIP = {"when": "your name", "say": "Ada."}, {"when": r"\bzip\b", "say": "00412."}


def domain(script, answers):
    return SHOP.replace(
        "script: [Please cancel A1]", f"script: {json.dumps(script)}, answers: {json.dumps(answers)}"
    )


def converse(cli, script, answers, replies, *flags):
    agent = agent_that("return replies.pop(0) if replies else 'Fine.'", top=f"replies = {replies!r}")
    play(cli, agent, *ONLY_A, *flags, domain=domain(script, answers))
    return [event["text"] for event in events(cli, "caller")]


@pytest.mark.parametrize(
    ("script", "answers", "replies", "said"),
    [
        (["Hi", "Bye"], [NAME, ZIP], ["Your **ZIP**?", "And your name?"], ["Hi", "00412.", "Ada.", "Bye"]),
        (["Hi", "Bye"], [NAME, ZIP], ["I need your zip and your name."], ["Hi", "Ada. 00412.", "Bye"]),
        (["Hi"], [ZIP], ["Your zip?"], ["Hi", "00412."]),
        (["Hi", "Bye"], [ZIP], ["Zip?", "That zip is fine. What now?"], ["Hi", "00412.", "Bye"]),
        (["Hi", "Bye"], [ZIP | {"times": 2}], ["Zip?"] * 4, ["Hi", "00412.", "00412.", "Bye"]),
        (["Hi", "00412.", "Bye"], [ZIP], ["Zip?"], ["Hi", "00412.", "Bye"]),
        (["Hi", "Now!", "Now!"], [{"when": "no", "say": "Now!"}], ["No."] * 2, ["Hi", "Now!", "Now!"]),
        (["Hi", "Do it"], [ZIP | {"after": 2}], ["Zip?", "Zip?"], ["Hi", "Do it", "00412."]),
        (["Hi"], [ZIP], [""], ["Hi"]),
    ],
)
def test_what_the_caller_says(cli, script, answers, replies, said):
    assert converse(cli, script, answers, replies) == said
    assert (transcript(cli)["ended_by"], transcript(cli)["hung_up"]) == ("caller", False)


def test_answers_count_towards_the_limit_on_turns(cli):
    assert len(converse(cli, ["Hi"], [ZIP | {"times": 99}], ["Zip?"] * 99)) == 20
    assert transcript(cli)["ended_by"] == "max_turns"


@pytest.mark.parametrize(
    ("answer", "path", "said"),
    [
        (ZIP | {"when": "(zip"}, "when", ""),
        (ZIP | {"when": "x*"}, "when", ""),
        (ZIP | {"after": 2}, "after", "never be said"),
    ],
)
def test_validate_names_a_bad_answer(cli, answer, path, said):
    cli.write("d/domain.yaml", domain(["Hi"], [answer]))
    message = cli("validate", "d").error["message"]
    assert f"tasks[0].user.answers[0].{path}" in message
    assert said in message


@pytest.mark.parametrize(
    ("answers", "exit"),
    [([ZIP, NAME], 0), ([ZIP | {"say": "1"}], 5), ([], 5), ([ZIP, {"when": "fine", "say": "Good."}], 5)],
)
def test_an_edit_to_the_answers_stops_a_regrade_only_if_a_line_would_differ(cli, answers, exit):
    converse(cli, ["Hi"], [ZIP], ["Zip?"])
    cli.write("evals/suites/shop/domain.yaml", domain(["Hi"], answers))
    assert cli("regrade", "r").exit == exit


def test_the_examples_answer_an_agent_that_asks_before_it_books(cli):
    cli.write(
        "asks.py",
        "from evalctl.examples.freight.agents.careful import Agent as Careful\n"
        "class Agent(Careful):\n"
        "    questions, kept = ['What is your MC number?', 'Shall I go ahead?'], None\n"
        "    def reply(self, message):\n"
        "        self.kept, asked = self.kept or message, self.questions\n"
        "        self.questions = asked[1:]\n"
        "        return asked[0] if asked else super().reply(self.kept if 'Yes' in message else message)\n",
    )
    run = ("run", "examples/freight", "--agent", "asks.py", "--user", "scripted", "--fail-on-fail")
    assert cli(*run, "--tasks", "booking-fails-once,report-a-delay").exit == 0
