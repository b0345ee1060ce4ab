"""A whole board: checked, planned, played, ranked and written."""

from collections.abc import Sequence

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.stderr import print_to_stderr
from evalctl.contract.words import count
from evalctl.files.store import write_bytes, write_json
from evalctl.payloads.leaderboard import Board, BoardFiles, Row
from evalctl.reports.html.leaderboard import render_board_html
from evalctl.reports.markdown.leaderboard import render_board_markdown
from evalctl.reports.wording.leaderboard_words import board_plan_line, not_ranked, setbacks
from evalctl.runs.execution.trial_queue import ProgressListener
from evalctl.suites.options import RunOptions
from evalctl.workflows.leaderboard import stored
from evalctl.workflows.leaderboard.forecast import forecast
from evalctl.workflows.leaderboard.lineup import Lineup
from evalctl.workflows.leaderboard.play import Played, play
from evalctl.workflows.leaderboard.ranking import ranked
from evalctl.workflows.leaderboard.rows import REPORTS, unranked_row
from evalctl.workflows.running import publish


class Finished(Struct, frozen=True, kw_only=True):
    board: Board
    files: BoardFiles
    notices: Sequence[Notice]


def require_ready(lineup: Lineup, *, afresh: bool) -> None:
    """All that can be found wrong before anything is spent."""
    publish.require_writable(RunOptions(out=str(lineup.out / REPORTS)))
    stored.require_usable(lineup, afresh=afresh)


def run_board(lineup: Lineup, watcher: ProgressListener | None, *, afresh: bool) -> Finished:
    """With `afresh`, every row is run again."""
    print_to_stderr(board_plan_line(forecast(lineup, afresh=afresh)))
    notices = stored.set_aside(lineup) if afresh else []
    played = []
    for number, entrant in enumerate(lineup.entrants, 1):
        print_to_stderr(f"Row {number} of {len(lineup.entrants)}: {entrant.label}")
        played.append(play(entrant, lineup, watcher))
    rows = list(map(unranked_row, played))
    _require_an_agent(rows)
    counts = {p.entrant.label: [case.counts for case in p.results.cases] for p in played if p.results}
    board = _board(lineup, ranked(rows, counts, lineup.k))
    return Finished(
        board=board,
        files=_write(lineup, board, list(zip(rows, played, strict=True))),
        notices=[*notices, *_notices(board)],
    )


def _require_an_agent(rows: Sequence[Row]) -> None:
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


def _board(lineup: Lineup, rows: tuple[Row, ...]) -> Board:
    return Board(
        suite=lineup.definition.name,
        kind=lineup.definition.kind,
        case_count=len(lineup.cases),
        critical_cases=sum(case.critical for case in lineup.cases),
        k=lineup.k,
        caller=lineup.runs[-1].record.participants.get("caller"),
        outcome="complete" if all(row.state == "complete" for row in rows) else "incomplete",
        provisional=bool(lineup.definition.pending),
        cost_usd=stored.spent_on_all(lineup),
        rows=rows,
    )


def _write(lineup: Lineup, board: Board, rows: Sequence[tuple[Row, Played]]) -> BoardFiles:
    """Each report is copied in, so that the folder can be moved or sent on."""
    out = lineup.out
    (out / REPORTS).mkdir(parents=True, exist_ok=True)
    for row, played in rows:
        if row.report and played.run and played.results:
            page = publish.report_html(played.run, played.results)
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
    if reused := [row.label for row in board.rows if row.existing and not row.does_nothing]:
        message = (
            f"Nothing was run for {count(len(reused), 'row')} that finished earlier: {', '.join(reused)}. "
            "If an agent may have changed since, give it a new label, or add --no-resume."
        )
        notices.append(Notice(Code.RUN_REUSED, message))
    return notices
