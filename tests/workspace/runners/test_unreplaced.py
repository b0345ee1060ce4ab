"""A variable that would reach a program as it is written is warned of."""

import pytest

from tests.support.cli import ACK
from tests.support.workspace import case, run, stored, write_suite


def suspicions(reply):
    return [each["message"] for each in reply.envelope["warnings"] if each["code"] == "W_SUITE_SUSPECT"]


@pytest.mark.parametrize(
    ("word", "fix"),
    [
        ("${EVALCTL_TASK}", "Write $EVALCTL_TASK as a word of its own"),
        ("Do this: $EVALCTL_TASK", "Write $EVALCTL_TASK as a word of its own"),
        ("--in=${EVALCTL_TASK_FILE}", "Write $EVALCTL_TASK_FILE, with no braces"),
        ("$EVALCTL_WORKSPCE", 'Did you mean "EVALCTL_WORKSPACE"?'),
    ],
)
def test_a_word_that_stays_as_written_is_warned_of_with_its_fix(cli, word, fix):
    write_suite(cli, case(exact="x"), runner={"argv": ["printf", "%s", word]})
    for reply in (cli("validate", "s"), cli("lint", "s", ACK), run(cli)):
        (message,) = suspicions(reply)
        assert "runner.argv[2]" in message
        assert fix in message
    assert stored(cli, "output.txt") == word


@pytest.mark.parametrize(
    "argv",
    [
        ["echo", "$EVALCTL_TASK", "--task=$EVALCTL_TASK", "$EVALCTL_WORKSPACE/src", "$EVALCTL_USAGE_FILE"],
        ["env", "A=1", "/bin/bash", "-lc", 'echo "${EVALCTL_TASK}" and "$EVALCTL_TASK"'],
    ],
)
def test_what_evalctl_or_a_shell_replaces_is_not(cli, argv):
    write_suite(cli, case(exact="x"), runner={"argv": argv})
    assert suspicions(cli("validate", "s")) == []


def test_a_scorer_and_a_runner_on_the_command_line_are_checked_too(cli):
    scorer = {"name": "command", "id": "c", "argv": ["echo", "$EVALCTL_TASK"]}
    write_suite(cli, case(), scorers=[scorer])
    in_suite, in_flag = suspicions(run(cli, "--runner-argv", "echo -c ${EVALCTL_TASK}"))
    assert "scorers[0].argv[1]" in in_suite
    assert in_flag.startswith("--runner-argv: ${EVALCTL_TASK} ")
