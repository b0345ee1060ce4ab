"""The reservation of a whole board, which lasts from one row to the next."""

import shlex
from contextlib import ExitStack

from msgspec import structs

from evalctl.files.store import write_json
from evalctl.runs.composite.board_directory import BoardDir, BoardRecord, RowRecord
from evalctl.runs.reservation import DEFAULT_TTL_SECONDS, Reservation
from evalctl.workflows.leaderboard.prepare import PreparedBoard
from evalctl.workflows.running.run import OnStart


class BoardHold(ExitStack):
    """Reserves a board from `start` to the end of the block. A board that is refused leaves nothing.

    `again` is the command that goes on with it.
    """

    def __init__(self, prepared_board: PreparedBoard, on_start: OnStart, again: str) -> None:
        super().__init__()
        self._board, self._on_start, self._again = prepared_board.directory, on_start, again
        self._anchored, self._has_started = BoardDir(self._board.path.absolute()), False
        self._record = BoardRecord(
            rows=tuple(
                RowRecord(label=row.label, run_id=row.run.id, does_nothing=row.does_nothing)
                for row in prepared_board.rows
            ),
            case_count=len(prepared_board.cases),
            trials=prepared_board.k,
            words=tuple(shlex.split(again)[2:]),
        )

    def start(self) -> None:
        """Only the first call counts."""
        if self._has_started:
            return
        self._has_started = True
        self._board.path.mkdir(parents=True, exist_ok=True)
        reservation = self.enter_context(Reservation(self._board, self._board.id, DEFAULT_TTL_SECONDS))
        write_json(self._anchored.board_file, self._record)
        self._on_start(reservation, self._again)

    def end(self) -> None:
        write_json(self._anchored.board_file, structs.replace(self._record, ended=True))
