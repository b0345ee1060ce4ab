"""Pages that stand alone: one file each, with nothing to fetch."""

from evalctl.reports.html.page import render_page

__all__ = ["render_page"]
