"""A whole board: checked, planned, run, ranked and written."""

from collections.abc import Sequence

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.stderr import print_to_stderr
from evalctl.contract.words import count
from evalctl.files.store import write_bytes, write_json
from evalctl.payloads.running.leaderboard import Board, BoardFiles, BoardOutcome, BoardRow
from evalctl.reports.html.leaderboard import render_board_html
from evalctl.reports.markdown import render_board_markdown
from evalctl.reports.wording.leaderboard_words import ALWAYS_FAILS, not_ranked, setbacks
from evalctl.reports.wording.plan_words import board_plan_line
from evalctl.runs.execution.events import EventLog
from evalctl.runs.execution.trial_queue import ProgressListener
from evalctl.scores.usage import add_costs
from evalctl.suites.options import RunOptions
from evalctl.workflows.leaderboard import stored
from evalctl.workflows.leaderboard.hold import BoardHold
from evalctl.workflows.leaderboard.plan import plan_board
from evalctl.workflows.leaderboard.prepare import PreparedBoard
from evalctl.workflows.leaderboard.ranking import ranked
from evalctl.workflows.leaderboard.row_run import RowRun, run_row
from evalctl.workflows.leaderboard.rows import REPORTS, unranked_row
from evalctl.workflows.running import publish
from evalctl.workflows.running.run import OnStart


class FinishedBoard(Struct, frozen=True, kw_only=True):
    """A ranked board, with the files that were written for it and its warnings."""

    board: Board
    files: BoardFiles
    notices: Sequence[Notice]


def require_ready(prepared_board: PreparedBoard, *, afresh: bool) -> None:
    """All that can be found wrong before anything is spent."""
    publish.require_writable(RunOptions(out=str(prepared_board.out / REPORTS)))
    if events := prepared_board.runs[0].options.events:
        EventLog(events)
    stored.require_usable(prepared_board, afresh=afresh)
    for prepared in () if afresh else prepared_board.runs:
        prepared.record_for_repeat()  # It refuses a row that would be gated against itself.


def run_board(
    prepared_board: PreparedBoard,
    listener: ProgressListener | None,
    on_start: OnStart,
    again: str,
    *,
    afresh: bool,
) -> FinishedBoard:
    """With `afresh`, every row is run again. `again` is the command that goes on with the board."""
    print_to_stderr(board_plan_line(plan_board(prepared_board, afresh=afresh)))
    if prepared_board.latest_id:
        print_to_stderr(f'The baseline is run "{prepared_board.latest_id}".')
    notices = stored.set_aside(prepared_board) if afresh else []
    row_runs = []
    with BoardHold(prepared_board, on_start, again) as hold:
        for number, row in enumerate(prepared_board.rows, 1):
            print_to_stderr(f"Row {number} of {len(prepared_board.rows)}: {row.label}")
            row_runs.append(run_row(row, prepared_board, listener, lambda *_: hold.start()))
        rows = [unranked_row(each, with_gates=prepared_board.is_gated) for each in row_runs]
        _require_an_agent(rows)
        hold.start()  # Even if every row was reused.
        counts = {p.row.label: [case.counts for case in p.results.cases] for p in row_runs if p.results}
        board = _board(prepared_board, ranked(rows, counts, prepared_board.k))
        files = _write(prepared_board, board, list(zip(rows, row_runs, strict=True)))
        hold.end()
    notices += [notice for each in row_runs for notice in each.notices]
    return FinishedBoard(board=board, files=files, notices=[*notices, *_notices(board)])


def _require_an_agent(rows: Sequence[BoardRow]) -> None:
    """A board that holds nothing but the do-nothing row is no result, and must not replace one."""
    agents = [row for row in rows if not row.does_nothing]
    if not agents or any(row.state != "failed" for row in agents):
        return
    causes = setbacks(agents)
    by_caller = all(setback.code in (Code.CALLER_UNAVAILABLE, Code.CALLER_FAILED) for setback in causes)
    raise EvalctlError(
        Code.CALLER_UNAVAILABLE if by_caller else Code.AGENT_UNAVAILABLE,
        f"No agent had a trial graded, so there is no board. {' '.join(causes.values())}",
        next(iter(causes)).hint,
    )


def _board(prepared_board: PreparedBoard, rows: tuple[BoardRow, ...]) -> Board:
    return Board(
        run_id=prepared_board.directory.id,
        suite=prepared_board.definition.name,
        kind=prepared_board.definition.kind,
        case_count=len(prepared_board.cases),
        critical_cases=sum(case.critical for case in prepared_board.cases),
        k=prepared_board.k,
        caller=prepared_board.runs[-1].record.participants.get("caller"),
        outcome=_outcome(rows),
        provisional=bool(prepared_board.definition.pending),
        cost_usd=add_costs(row.cost_usd for row in rows),
        rows=rows,
    )


def _outcome(rows: Sequence[BoardRow]) -> BoardOutcome:
    if any(row.state != "complete" for row in rows):
        return "incomplete"
    return "gate_failed" if any(row.failed_gates for row in rows) else "complete"


def _write(
    prepared_board: PreparedBoard, board: Board, rows: Sequence[tuple[BoardRow, RowRun]]
) -> BoardFiles:
    """Each report is copied in, so that the folder can be moved or sent on."""
    out = prepared_board.out
    (out / REPORTS).mkdir(parents=True, exist_ok=True)
    for row, row_run in rows:
        if row.report and row_run.run and row_run.results:
            page = publish.report_html(row_run.run, row_run.results)
            write_bytes(out / row.report, page.encode(errors="replace"))
    json, markdown, html = (out / f"leaderboard.{suffix}" for suffix in ("json", "md", "html"))
    write_json(json, board)
    write_bytes(markdown, render_board_markdown(board).encode(errors="replace"))
    write_bytes(html, render_board_html(board).encode(errors="replace"))
    return BoardFiles(json=str(json), markdown=str(markdown), html=str(html))


def _notices(board: Board) -> list[Notice]:
    notices = [
        Notice(Code.RUN_INCOMPLETE, f"{text} {setback.hint}") for setback, text in not_ranked(board).items()
    ]
    if broken := [row.label for row in board.rows if row.scores and row.scores.always_fails]:
        notices.append(Notice(Code.RUNNER_ALWAYS_FAILS, f"{', '.join(broken)}: {ALWAYS_FAILS}"))
    if reused := [row.label for row in board.rows if row.existing and not row.does_nothing]:
        message = (
            f"Nothing was run for {count(len(reused), 'row')} that finished earlier: {', '.join(reused)}. "
            "If an agent may have changed since, give it a new label, or add --no-resume."
        )
        notices.append(Notice(Code.RUN_REUSED, message))
    return notices
