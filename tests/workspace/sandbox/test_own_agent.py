"""An agent that the invoker names, as someone new first tries it in a sandbox."""

import pytest

from tests.support import sandbox
from tests.support.workspace import case, command_scorer, run, stored, write_suite

TASK = "Fix `it`; $(touch pwned) $EVALCTL_WORKSPACE 'now'"


def confined(cli, command, *flags):
    sandbox.settings("bubblewrap")
    return cli("run", "s", "--runner-argv", command, "--sandbox", "bubblewrap", "--run-id", "r", *flags)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("printf %s $EVALCTL_TASK", TASK),
        ("printf %s --task=$EVALCTL_TASK", f"--task={TASK}"),
        ("""sh -c 'printf %s "$EVALCTL_TASK"'""", TASK),
    ],
)
def test_the_task_can_be_an_argument_and_stays_text(cli, command, said):
    write_suite(cli, case(TASK, exact=said))
    assert run(cli, "--runner-argv", command).data["run"]["ok"]


def test_a_path_that_the_sandbox_hides_is_named_before_any_trial(cli):
    write_suite(cli, case("a task", exact="a task"))
    cli.write("agent.sh", 'printf %s "$1"')
    script = cli.cwd / "agent.sh"

    refused = confined(cli, f'sh -c "sh {script} $(cat) 2>/dev/null"')

    assert refused.error["code"] == "E_SANDBOX_UNAVAILABLE"
    assert f"{script}, which exists here" in refused.error["message"]
    assert confined(cli, f"sh {script} $EVALCTL_TASK").data["run"]["ok"]


def test_a_runner_that_always_fails_leads_the_answer_and_its_mended_command_is_offered(cli):
    write_suite(cli, case(exact="done"))
    assert "✗ The runner failed every time" in confined(cli, "false", "--text").stdout
    assert cli.paste("evalctl replay --failed r --runner-argv false --run-id again --json").exit == 0
    assert cli.read_json("evals/runs/again/run.json")["sandbox"] == "bubblewrap"

    taken = confined(cli, "printf done")

    assert taken.exit == 5
    assert cli.paste(taken.error["corrected_command"]).data["run"]["ok"]
    assert "corrected_command" not in cli("run", "--resume", "r", "--runner-argv", "true").error


def test_a_python_path_into_the_workspace_is_for_the_tests_and_needs_no_acknowledgment(cli):
    passes = (
        """[ "$PYTHONPATH" = "$EVALCTL_WORKSPACE/src" ] && echo '{"ok": true, "score": 1, "findings": []}'"""
    )
    own = case(exact="unset") | {"env": {"PYTHONPATH": "$EVALCTL_WORKSPACE/src"}}
    write_suite(cli, own, scorers=[{"name": "exact"}, command_scorer(passes)])
    assert confined(cli, "sh -c 'printf ${PYTHONPATH-unset}'").data["run"]["ok"]

    write_suite(cli, own | {"env": {"PYTHONPATH": "$EVALCTL_WORKSPACE/../.."}})
    assert confined(cli, "true").exit == 2


def test_a_hidden_path_that_is_no_program_stops_no_run(cli):
    write_suite(cli, case(exact="done"))
    cli.write("agent.log", "from a run with no sandbox")
    command = f"env CACHE={cli.cwd} sh -c 'printf done | tee {cli.cwd}/agent.log; true'"
    assert confined(cli, command).data["run"]["ok"]


@pytest.mark.parametrize("command", ["printf %s $EVALCTL_TASK", """sh -c 'printf %s "$EVALCTL_TASK"'"""])
def test_a_task_is_never_a_flag_of_the_runner(cli, command):
    write_suite(cli, case("--config=theirs.toml", exact=""))
    run(cli, "--runner-argv", command)
    assert stored(cli, "runner.stdout.txt") == " --config=theirs.toml"


def test_the_header_names_the_sandbox_only_if_there_was_one(cli):
    write_suite(cli, case(exact="done"))
    assert "· sandbox bubblewrap ·" in confined(cli, "printf done", "--text").stdout
    assert "· sandbox bubblewrap ·" in cli("report", "r", "--text").stdout
    assert "· sandbox" not in run(cli, "--sandbox", "none", "--text").stdout
