"""A leaderboard as Markdown."""

from evalctl.payloads.leaderboard import Board, Row
from evalctl.reports.markdown.escaping import code, prose
from evalctl.reports.wording import leaderboard_words as words
from evalctl.reports.wording.run_words import PROVISIONAL

# The cause comes after the labels of all the rows that it stopped.
_SETBACK_LENGTH = 2000


def render_board_markdown(board: Board) -> str:
    numbers = [*words.rate_names(board), *words.figure_names(board)]
    table = [
        ["#", "Row", "Agent", *numbers],
        ["---:", "---", "---", *["---:"] * len(numbers)],
        *(_cells(board, row) for row in board.rows),
    ]
    remarks = [(row.label, words.remark(row)) for row in board.rows]
    blocks = [
        f"# Leaderboard: {prose(board.suite)}",
        f"**{prose(words.verdict(board)[1])}**",
        " · ".join([words.size(board), *([f"caller {code(board.caller.spec)}"] if board.caller else [])]),
        f"> {PROVISIONAL}" if board.provisional else "",
        "\n".join(f"| {' | '.join(cells)} |" for cells in table),
        *(prose(line, _SETBACK_LENGTH) for line in words.not_ranked(board).values()),
        "\n".join(f"- {code(label)}: {prose(remark)}" for label, remark in remarks if remark),
        " ".join(words.legend(board)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _cells(board: Board, row: Row) -> list[str]:
    return [
        words.rank(row),
        f"[{prose(row.label)}]({row.report})" if row.report else prose(row.label),
        code(row.agent.description) if row.agent else words.ABSENT,
        *(words.rate_cell(*rate) for rate in words.rates(board, row)),
        *map(prose, words.figures(board, row).values()),
    ]
