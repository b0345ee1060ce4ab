"""A leaderboard's cells and sentences, which read the same in every format."""

from collections.abc import Sequence

from evalctl.contract.words import count
from evalctl.payloads.running.leaderboard import Board, BoardRow, Setback
from evalctl.scores.rates import Interval, percent
from evalctl.scores.usage import dollars

ABSENT = "–"  # noqa: RUF001 (an empty cell)
CRITICAL = "Critical fails"
ALWAYS_FAILS = "The runner failed and changed nothing in every trial. Check its command and key."


def size(board: Board) -> str:
    return f"{count(board.case_count, 'case')}, {count(board.k, 'trial')} each"


def verdict(board: Board) -> tuple[bool | None, str]:
    """Whether the board shows a winner and fails no gate (None if that is in doubt), and what it shows."""
    ok, standing = _standing(board)
    if board.outcome != "gate_failed":
        return ok, standing
    return (
        False,
        f"A gate failed for {', '.join(row.label for row in board.rows if row.failed_gates)}. {standing}",
    )


def _standing(board: Board) -> tuple[bool | None, str]:
    first = [row for row in board.rows if row.rank == 1]
    if board.outcome == "incomplete":
        unfinished = sum(row.state != "complete" for row in board.rows)
        return None, f"Incomplete: {unfinished} of {count(len(board.rows), 'row')} could not be ranked."
    if not first:
        return None, "No agent is on the board."
    leader = first[0]
    if leader.scores and leader.scores.critical_failures:
        return False, "Every agent fails a critical case."
    if board.rows[0].does_nothing:
        return False, "No agent does better than doing nothing."
    if len(first) > 1:
        return None, f"{', '.join(row.label for row in first)} share the lead."
    if leader.level_with:
        return None, f"{leader.label} leads, but cannot be told apart from {', '.join(leader.level_with)}."
    return True, f"{leader.label} leads, by more than chance explains."


def rank(row: BoardRow) -> str:
    return ABSENT if row.rank is None else str(row.rank)


def span(interval: Interval | None) -> str:
    return "" if interval is None else f"{interval.low * 100:.0f}-{interval.high * 100:.0f}"


def rates(board: Board, row: BoardRow) -> list[tuple[float | None, Interval | None]]:
    """One for each of `rate_names`."""
    scores, columns = row.scores, len(rate_names(board))
    if scores is None:
        return [(None, None)] * columns
    both = [(scores.pass_hat_k, scores.pass_hat_k_interval), (scores.pass_hat_1, scores.pass_hat_1_interval)]
    return both[:columns]


def rate_names(board: Board) -> list[str]:
    return [f"pass^{j}" for j in dict.fromkeys((board.k, 1))]


def rate_cell(rate: float | None, interval: Interval | None) -> str:
    return ABSENT if rate is None else f"{percent(rate)} ({span(interval)})"


def figure_names(board: Board) -> list[str]:
    return list(figures(board, board.rows[0]))


def figures(board: Board, row: BoardRow) -> dict[str, str]:
    """The cells after the rates, by their headings. A column that the suite has no use for is left out."""
    scores = row.scores if row.scores and row.scores.graded_trials else None
    cells: dict[str, str | None] = {}
    if board.critical_cases:
        cells[CRITICAL] = f"{scores.critical_failures:,} of {board.critical_cases:,}" if scores else None
    if _counts_violations(board):
        cells["Violations"] = f"{scores.violations:,}" if scores else None
    if _counts_violations(board) or _has_costs(board):
        cells["Cost/trial"] = dollars(scores.cost_per_trial_usd) if scores else None
    times = scores.latency if scores else None
    cells["p50 / p95"] = f"{_duration(times.p50_ms)} / {_duration(times.p95_ms)}" if times else None
    return {name: cell or ABSENT for name, cell in cells.items()}


def setbacks(rows: Sequence[BoardRow]) -> dict[Setback, str]:
    """Each cause once, with the rows that it kept from a rank."""
    stopped: dict[Setback, list[str]] = {}
    for row in rows:
        if row.setback is not None:
            stopped.setdefault(row.setback, []).append(_with_progress(row))
    return {setback: f"{', '.join(labels)}: {setback.message}" for setback, labels in stopped.items()}


def not_ranked(board: Board) -> dict[Setback, str]:
    return {setback: f"No rank for {text}" for setback, text in setbacks(board.rows).items()}


def _with_progress(row: BoardRow) -> str:
    if row.scores is None or not (graded := row.scores.graded_trials):
        return row.label
    return f"{row.label} ({graded:,} of {count(graded + row.scores.skipped_trials, 'trial')} graded)"


def remark(row: BoardRow) -> str:
    """Which rows it cannot be told from, and whether it needed second attempts."""
    scores = row.scores
    remarks = [f"Cannot be told apart from {', '.join(row.level_with)}."] if row.level_with else []
    if scores and scores.always_fails:
        remarks.insert(0, ALWAYS_FAILS)
    if scores and scores.retried_trials:
        remarks.append(f"{count(scores.retried_trials, 'trial')} had to be attempted again.")
    return " ".join(remarks)


def legend(board: Board) -> list[str]:
    order = [*(["no critical failure"] if board.critical_cases else []), *rate_names(board)]
    repeats = f" pass^{board.k} is the share of cases that pass all {board.k} trials." if board.k > 1 else ""
    return [
        f"Ranked by {', then '.join(order)}.{repeats} Beside each rate is its 95% interval.",
        "Two rows cannot be told apart when a paired test over the cases finds no difference at 5%.",
        "Violations are trials that broke a hard rule. Cost per trial leaves out the caller. "
        "p50 and p95 time one turn of the agent."
        if _counts_violations(board)
        else "p50 and p95 time one trial of the runner.",
    ]


def _counts_violations(board: Board) -> bool:
    """A suite that has hard rules also reports its agent's cost, and times each turn."""
    return any(row.scores and row.scores.violations is not None for row in board.rows)


def _has_costs(board: Board) -> bool:
    agents = (row.scores for row in board.rows if row.scores and not row.does_nothing)
    return any(scores.cost_per_trial_usd is not None for scores in agents)


def _duration(milliseconds: int) -> str:
    return f"{milliseconds} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.1f} s"
