import errno

from evalctl.workspace.trials import trial
from tests.support.cli import ACK
from tests.support.workspace import case, command_scorer, play, run, write_suite


def _run_and_reread(cli, *cases, **suite):
    play(cli, *cases, **suite)
    cli("replay", "--failed", "r", ACK)
    cli("report", "r", "--json")


def a_workspace_suite_that_is_not_acknowledged(cli, monkeypatch):
    write_suite(cli, case(exact="x"))
    cli("run", "s")
    cli("lint", "s")
    cli("lint", "s", ACK)


def a_runner_that_is_loud_odd_and_failing(cli, monkeypatch):
    task = 'echo 0123456789; mkfifo "$EVALCTL_OUTPUT_FILE"; exit 3'
    _run_and_reread(cli, case(task, exact="x"), runner={"max_output_bytes": 4})


def a_runner_that_hangs(cli, monkeypatch):
    _run_and_reread(cli, case("sleep 60"), runner={"timeout_seconds": 0.05})


def a_runner_that_is_missing(cli, monkeypatch):
    _run_and_reread(cli, case(), runner={"argv": ["no-such-agent"]})
    cli("validate", "s")


def a_scorer_that_says_nothing(cli, monkeypatch):
    _run_and_reread(cli, case(), scorers=[command_scorer("true")])


def a_runner_that_deletes_a_test_and_a_solution_that_passes_none(cli, monkeypatch):
    scorers = [{"name": "tests", "command": "echo '<testsuite/>' > $EVALCTL_TEST_REPORT", "shell": True}]
    files = {"fixture/test_a": "", "fix/a": ""}
    _run_and_reread(cli, case("rm test_a") | {"solution": "fix"}, files=files, scorers=scorers)


def a_full_disk_under_a_workspace_trial(cli, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    play(cli, case(exact="x"))
    monkeypatch.setattr(trial, "store", full)
    run(cli, id="again")
    cli("replay", "--failed", "r", ACK)


def a_sandbox_that_is_not_installed(cli, monkeypatch):
    play(
        cli,
        case(exact="x") | {"solution": "fix"},
        files={"fixture/f": "", "fix/f": "x"},
        scorers=[{"name": "tests", "argv": ["false"]}],
    )
    monkeypatch.setenv("PATH", str(cli.cwd))
    cli.write("rows.yaml", "models:\n  - {label: idle, runner_argv: 'true'}\n")
    for verb in (
        ("run", "s"),
        ("lint", "s"),
        ("audit", "s"),
        ("regrade", "r"),
        ("replay", "--failed", "r"),
        ("leaderboard", "s", "--models", "rows.yaml"),
    ):
        assert cli(*verb, "--sandbox", "bubblewrap", ACK).error["code"] == "E_SANDBOX_UNAVAILABLE"


def a_runner_whose_provider_is_down(cli, monkeypatch):
    _run_and_reread(cli, case("exit 75"))


def a_runner_whose_usage_cannot_be_read(cli, monkeypatch):
    _run_and_reread(cli, case('echo much > "$EVALCTL_USAGE_FILE"', exact="x"))
