"""The answers of `status`, `cancel` and `--detach`, in a terminal."""

from msgspec import UNSET

from evalctl.contract.words import count
from evalctl.payloads.running.state import CancelData, DetachedData, StatusData
from evalctl.reports.terminal.screen import BAD, QUIET, STRONG, Screen, mark
from evalctl.runs.progress import TrialProgress
from evalctl.scores.usage import dollars

_MINUTE, _HOUR = 60, 3600


def show_detached(screen: Screen, data: DetachedData) -> None:
    if data.log is None:
        screen.line((data.run_id, STRONG), " had finished already, so nothing was started.")
    else:
        screen.line((data.run_id, STRONG), " is running in the background, and has no result yet.")
        screen.line(("Log: ", QUIET), data.log)


def show_cancel(screen: Screen, data: CancelData) -> None:
    idle = "has finished, so there is nothing to stop" if data.state == "completed" else "was not running"
    what = "was stopped" if data.cancelled else idle
    screen.line((data.run_id, STRONG), f" {what}.")
    screen.line(_trials(data.trials))


def show_status(screen: Screen, data: StatusData) -> None:
    state = "stopped early" if data.stopped_early else f"is {data.state}"
    outcome = "" if data.outcome is UNSET or data.outcome == "complete" else f" ({data.outcome})"
    screen.line((data.run_id, STRONG), f" {state}{outcome}.")
    screen.line(_trials(data.trials))
    screen.line(_cost(data))
    if data.seconds_left is not UNSET:
        screen.line(f"Time left: {_duration(data.seconds_left)}.")
    if data.failing_cases:
        screen.line(("Failed so far: ", BAD), ", ".join(data.failing_cases))
    if data.rows:
        screen.line()
        screen.table((row.label, (_trials(row.trials), QUIET)) for row in data.rows)
    if data.cases:
        screen.line()
        screen.table(
            (
                mark(None if case.status == "error" else case.ok),
                case.id,
                (f"{case.verdict} {case.passes}/{case.graded}{', critical' if case.critical else ''}", QUIET),
            )
            for case in data.cases
        )


def _trials(trials: TrialProgress) -> str:
    return (
        f"{count(trials.total, 'trial')}: {trials.graded:,} graded ({trials.passed:,} passed, "
        f"{trials.failed:,} failed), {trials.skipped:,} skipped, {trials.pending:,} pending."
    )


def _cost(data: StatusData) -> str:
    """An agent that reports no usage is not known to be free."""
    if data.cost_usd is None:
        return "Cost: unknown, since a model has no price or a runner did not say what it spent."
    if not data.model_calls and not data.cost_usd:
        return "Cost: no model call has been recorded."
    return f"Cost: {dollars(data.cost_usd)} in {count(data.model_calls, 'model call')}."


def _duration(seconds: int | None) -> str:
    if seconds is None:
        return "not known until a trial has ended"
    if seconds < 2 * _MINUTE:
        return f"about {seconds} s"
    return (
        f"about {round(seconds / _MINUTE)} min" if seconds < 2 * _HOUR else f"about {seconds / _HOUR:,.1f} h"
    )
