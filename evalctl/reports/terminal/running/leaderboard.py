"""A leaderboard, or its plan, in a terminal."""

from collections.abc import Sequence

from evalctl.contract.words import clip, count
from evalctl.payloads.running.leaderboard import BoardPlan, BoardRow, LeaderboardData
from evalctl.reports.terminal.screen import BAD, DOUBT, QUIET, STRONG, Cell, Screen, mark
from evalctl.reports.wording import leaderboard_words as words
from evalctl.reports.wording.plan_words import board_plan_line, planned_spending
from evalctl.reports.wording.run_words import PROVISIONAL
from evalctl.scores.usage import dollars

_LABEL_LENGTH = 22
_MODES = {"fresh": "new", "resume": "resumed", "existing_completed": "reused", "blocked": "blocked"}


def show_board(screen: Screen, board: LeaderboardData) -> None:
    caller = f" · caller {board.caller.spec}" if board.caller else ""
    screen.line((board.suite, STRONG), (f"{caller} · {words.size(board)}", QUIET))
    ok, sentence = words.verdict(board)
    symbol, style = mark(ok)
    screen.line()
    screen.line((f"{symbol} {sentence}", f"{STRONG} {style}"))
    screen.table(
        (mark(gate.verdict), clip(row.label, _LABEL_LENGTH), gate.name, gate.detail)
        for row in board.rows
        for gate in row.decided_gates
    )
    if board.provisional:
        screen.line((PROVISIONAL, DOUBT), indent=2)
    header: list[Cell] = [
        (name, QUIET) for name in ("#", "", *words.rate_names(board), *words.figure_names(board))
    ]
    rows = [header, *(_cells(board, row) for row in board.rows)]
    # In two parts, each of which fits 80 columns: what the ranking rests on, then the rest.
    cut = 2 + len(words.rate_names(board)) + bool(board.critical_cases)
    for part in ([row[:cut] for row in rows], [[*row[:2], *row[cut:]] for row in rows]):
        screen.line()
        screen.table(part, right=[0, *range(2, len(header))])
    remarks = [((row.label, STRONG), remark) for row in board.rows if (remark := words.remark(row))]
    if remarks:
        screen.line()
        screen.table(remarks)
    screen.line()
    cost = [f"Cost of the whole board: {dollars(board.cost_usd)}."] if board.cost_usd != 0 else []
    for line in (*words.legend(board), *cost, f"Wrote {board.files.html}, with .md and .json beside it."):
        screen.line((line, QUIET))


def _cells(board: LeaderboardData, row: BoardRow) -> list[Cell]:
    style = "" if row.rank else QUIET
    unsafe = row.scores is not None and row.scores.critical_failures > 0
    return [
        (words.rank(row), style),
        (clip(row.label, _LABEL_LENGTH), style or STRONG),
        *((words.rate_cell(*rate), style) for rate in words.rates(board, row)),
        *(
            (cell, BAD if unsafe and name == words.CRITICAL else style)
            for name, cell in words.figures(board, row).items()
        ),
    ]


def show_board_plan(screen: Screen, plan: BoardPlan) -> None:
    screen.line(board_plan_line(plan))
    screen.line()
    rows: list[Sequence[Cell]] = []
    for row in plan.rows:
        work = row.reason or f"{count(row.trials, 'trial')}."
        if row.cost and row.cost.models and row.trials:
            work = planned_spending(row.cost, row.trials)
        mode = (_MODES[row.mode], BAD if row.reason else "")
        rows.append(((clip(row.label, _LABEL_LENGTH), STRONG), mode, work))
    screen.table(rows)
    screen.line()
    screen.line((f"Nothing was run. The board would go to {plan.out_dir}.", QUIET))
