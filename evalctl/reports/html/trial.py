"""One trial as a piece of the page, cut to a size that can be read."""

from collections.abc import Sequence

from evalctl.reports.html.baseline import BaselineTrials, shared_events, went_alike
from evalctl.reports.html.page import render_part
from evalctl.reports.wording import call_words, trial_words
from evalctl.reports.wording.check_rows import check_rows, kept_rules
from evalctl.reports.wording.marked_text import marked_parts
from evalctl.suites.results.explanation import CallPair
from evalctl.suites.results.trial_view import EventRow, TrialView

# How much of one trial is shown. `text` and `line` are in characters, and `patch` in lines.
_LIMITS = {"events": 200, "text": 8000, "line": 1000, "patch": 1000, "rows": 60, "findings": 10}


class _Stretch:
    """The events of a trial from `start` up to `end`. The last stretch has all else that the trial left.

    `command` prints what is left out. A baseline's trial has none, since its id may come to name another run.
    """

    def __init__(self, view: TrialView, command: str | None, start: int = 0, end: int | None = None) -> None:
        shown = _events_to_show(view.events)
        self.view, self.command, self.is_last = view, command, end is None
        self.start, self.end = start, len(view.events) if end is None else end
        self.events = [event for event in shown if self.start <= event.index < self.end]
        self.placed, loose = trial_words.place_notes(view.notes, shown)
        self.loose = trial_words.unrepeated(loose, has_stderr=len(view.stderr or "") <= _LIMITS["text"])
        self.patch = list(trial_words.patch_lines(view.patch)) if self.is_last else []


def render_trial(view: TrialView, command: str, baseline: BaselineTrials | None, *, is_open: bool) -> str:
    """With `baseline`, one of its passes stands beside the trial from where the two part.

    A further pass of a case, which is not open, is spared the table of its calls.
    """
    old = baseline.passed_trial(view.case, view.trial) if baseline else None
    if old is None or went_alike(old, view):
        shared, fork = _Stretch(view, command), None
    else:
        parting = shared_events(old, view)
        shared = _Stretch(view, command, end=parting)
        fork = (_Stretch(old, None, start=parting), _Stretch(view, command, start=parting))
    return render_part(
        "report/trial/trial.html",
        view=view,
        checks=check_rows(view),
        kept_rules=kept_rules(view),
        calls=_calls_to_show(view.calls) if is_open or view.outcome != "passed" else [],
        baseline=baseline,
        old=old,
        shared=shared,
        fork=fork,
        open=is_open,
        command=command,
        most=_LIMITS,
        words=trial_words,
        call_words=call_words,
        marked_parts=marked_parts,
    )


def _events_to_show(events: Sequence[EventRow]) -> list[EventRow]:
    """Of a very long conversation: every violation, and then its start and its end."""
    ranked = sorted(events, key=lambda e: (not e.findings, min(e.index, len(events) - e.index)))
    return sorted(ranked[: _LIMITS["events"]], key=lambda event: event.index)


def _calls_to_show(calls: Sequence[CallPair]) -> list[CallPair]:
    """Of very many calls, those that can explain a failure."""
    ranked = sorted(range(len(calls)), key=lambda place: not call_words.is_suspect(calls[place]))
    return [calls[place] for place in sorted(ranked[: _LIMITS["rows"]])]
