"""Finds what `status`, `wait` or `cancel` names: a run, or a whole leaderboard."""

from pathlib import Path

from evalctl.contract.errors import EvalctlError
from evalctl.runs.composite.board_directory import BOARDS, board_at, boards_of
from evalctl.runs.directory import RunDir, find_run, means_latest
from evalctl.runs.names import is_safe_id
from evalctl.runs.reservation import is_live


def find_watched(reference: str, flag: str | None) -> RunDir:
    """If the newest run is a row of a board, `latest` is the board: one row's answer could pass for it."""
    try:
        run = find_run(reference, flag)
    except EvalctlError:
        is_id = flag is None and is_safe_id(reference)
        if board := board_at(BOARDS / reference if is_id else Path(reference)):
            return board
        raise
    if flag is None and means_latest(reference):
        was_run_alone = run.answer.exists()
        return live_board_of(run) or (run if was_run_alone else next(iter(boards_of(run)), run))
    return run


def live_board_of(run: RunDir) -> RunDir | None:
    return next(filter(is_live, boards_of(run)), None)
