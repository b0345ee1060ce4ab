from tests.support import workspace
from tests.workflows.leaderboard.boards import GOOD, board, list_models, set_up

_GONE = {"label": "gone", "agent": "gone.py"}


def a_board_that_is_run_changed_and_run_again(cli, monkeypatch):
    set_up(cli, GOOD)
    board(cli, "--tasks", "shipped")
    board(cli, "--tasks", "cancel-a")
    list_models(cli, GOOD, _GONE)
    board(cli, "--tasks", "cancel-a", "--no-resume")
    list_models(cli, _GONE)
    board(cli, "--tasks", "cancel-a")
    list_models(cli)
    board(cli)


def a_board_of_runners_that_was_not_acknowledged(cli, monkeypatch):
    workspace.write_suite(cli, workspace.case(exit_code=0))
    cli.write("models.yaml", "models: [{label: a, runner_argv: sh}]")
    cli("leaderboard", "s", "-m", "models.yaml")
