"""A suite's history in a terminal."""

from evalctl.contract.words import clip
from evalctl.payloads.reading.history import HistoryData, PastRun
from evalctl.reports.terminal.screen import BAD, DOUBT, GOOD, QUIET, STRONG, Cell, Screen
from evalctl.reports.wording import history_words as words
from evalctl.scores.rates import percent
from evalctl.scores.usage import dollars

_AGENT_LENGTH = 20
_STYLES = {"broke": BAD, "flaky": DOUBT, "unexplained": DOUBT, "fixed": GOOD, "was_flaky": QUIET}


def show_history(screen: Screen, data: HistoryData) -> None:
    summary = data.summary
    if not summary.run_count:
        screen.line((data.suite, STRONG), f": {words.NO_RUNS}")
        return
    screen.line((data.suite, STRONG), f": {words.size(summary)}. Cost: {words.total_cost(summary)}.")
    screen.heading("Runs", "the newest first")
    header = [(name, QUIET) for name in ("run", "agent", "pass^1", "95% interval", "cost", "")]
    screen.table([header, *map(_run_row, data.runs)], right=(2, 3, 4))
    screen.heading("Cases", words.case_counts(data) or words.STEADY)
    screen.table(
        ((words.status(case.status), _STYLES[case.status]), case.id, (words.story(case), QUIET))
        for case in data.cases
    )


def _run_row(run: PastRun) -> list[Cell]:
    style = "" if run.sort == "whole" else QUIET
    score = "" if run.score is None else percent(run.score)
    span = f"{run.interval.low:.0%}-{run.interval.high:.0%}" if run.interval else ""
    cells = (run.run_id, clip(words.agent(run), _AGENT_LENGTH), score, span, dollars(run.cost_usd))
    return [*((cell, style) for cell in cells), (words.remark(run), style or DOUBT)]
