"""The trials so far of a run or a whole leaderboard, with their cost and the time that the rest may take."""

import time
from collections.abc import Sequence
from datetime import datetime

from evalctl.runs.composite.board_directory import BoardDir, RowRecord
from evalctl.runs.directory import RunDir
from evalctl.runs.ledger import read_spending
from evalctl.runs.progress import Tally, runs_with_trials, tally_trials
from evalctl.runs.reservation import read_reservation
from evalctl.scores.cases import Case
from evalctl.scores.usage import Usage, total_usage


def tally_of(run: RunDir, since: float | None = None, cases: Sequence[Case] | None = None) -> Tally:
    """A board's is that of its agents. The failures of the row that does nothing would only mislead."""
    if isinstance(run, BoardDir):
        rows = (row for row in run.read_board().rows if not row.does_nothing)
        return Tally.of_all([tally_of_row(run, row, since) for row in rows])
    return tally_trials(run, since, cases) if run.record_file.exists() else Tally()


def tally_of_row(board: BoardDir, row: RowRecord, since: float | None = None) -> Tally:
    if (run := board.run_of(row)).record_file.exists():
        return tally_trials(run, since)
    record = board.read_board()
    return Tally(cases=record.case_count, total=record.case_count * record.trials)


def usage_so_far(run: RunDir, tally: Tally) -> Usage:
    if isinstance(run, BoardDir):
        runs = [run.run_of(row) for row in run.read_board().rows]
    else:
        runs = runs_with_trials(run) if run.record_file.exists() else []
    return total_usage((spend for each in runs for spend in read_spending(each.ledger)), tally.unreported)


def held_since(run: RunDir) -> float | None:
    """When the run's present holder took it, in seconds since 1970."""
    holder = read_reservation(run)
    try:
        return datetime.fromisoformat(holder.started_ts).timestamp() if holder else None
    except ValueError:
        return None


def seconds_left(tally: Tally, since: float | None) -> int | None:
    """At the pace of the trials that the present holder has ended. None until it has ended one."""
    if since is None or not tally.ended_since:
        return None
    return round(max(time.time() - since, 0) / tally.ended_since * (tally.trials.pending + tally.to_redo))
