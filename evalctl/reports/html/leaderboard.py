"""A leaderboard as one page."""

from evalctl.payloads.running.leaderboard import Board
from evalctl.reports.html.page import render_page
from evalctl.reports.wording import leaderboard_words


def render_board_html(board: Board) -> str:
    return render_page("leaderboard.html", board=board, words=leaderboard_words)
