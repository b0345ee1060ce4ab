"""The directory that stands for a leaderboard while its rows run, so that it can be watched as one run."""

import os
from pathlib import Path

from msgspec import Struct

from evalctl.files.store import UNREADABLE, read_if_intact, read_json
from evalctl.runs.directory import RUNS_ROOT, RunDir, corrupt

# The dot keeps it out of every list of runs.
BOARDS = RUNS_ROOT / ".boards"


class RowRecord(Struct, frozen=True, kw_only=True):
    """One row of a board, with the id of its run."""

    label: str
    run_id: str
    does_nothing: bool


class BoardRecord(Struct, frozen=True, kw_only=True):
    """The content of `board.json`. `words` follow `evalctl leaderboard` in the command that goes on."""

    rows: tuple[RowRecord, ...]
    case_count: int
    trials: int
    words: tuple[str, ...]
    ended: bool = False


class BoardDir(RunDir):
    """A board's directory. It is reserved, cancelled and answered for as a run's is, but holds no trials."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.board_file = path / "board.json"

    @property
    def reference(self) -> str:
        return self.id if self.path.parent == BOARDS else super().reference

    @property
    def finished(self) -> bool:
        return self.read_board().ended

    def read_board(self) -> BoardRecord:
        try:
            return read_json(self.board_file, BoardRecord)
        except UNREADABLE as error:
            raise corrupt(self.board_file, error, "Repeat the `leaderboard` command.") from None

    def has_row(self, run_id: str) -> bool:
        """False if the board's file is damaged, which must not stand in the way of a run."""
        board = read_if_intact(self.board_file, BoardRecord)
        return board is not None and any(row.run_id == run_id for row in board.rows)

    def run_of(self, row: RowRecord) -> RunDir:
        return RunDir(self.path.parent.parent / row.run_id)

    def defining_files(self) -> list[Path]:
        runs = map(self.run_of, self.read_board().rows)
        return [self.board_file, *(file for run in runs for file in run.defining_files())]


def board_at(path: Path) -> BoardDir | None:
    board = BoardDir(path)
    return board if path.parent.name == BOARDS.name and os.path.isfile(board.board_file) else None


def boards_of(run: RunDir) -> list[BoardDir]:
    """Those of which the run is a row, the last to have run first."""
    files = sorted(
        run.path.parent.glob(f"{BOARDS.name}/*/board.json"), key=lambda file: -file.stat().st_mtime
    )
    boards = (BoardDir(file.parent) for file in files)
    return [board for board in boards if board.has_row(run.id)]
