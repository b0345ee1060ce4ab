"""Which trials a page holds, and each one as a piece of it. The work done does not grow with the run."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from markupsafe import Markup

from evalctl.contract.errors import EvalctlError
from evalctl.reports.html.page import render_part
from evalctl.reports.wording import trial_words
from evalctl.reports.wording.marked_text import marked_parts
from evalctl.scores.cases import CaseResult
from evalctl.suites.trial_view import EventRow, TrialView

TrialReader = Callable[[str, int], TrialView]

BUDGET_BYTES = 5_000_000
# So that a few giants cannot crowd out every other failure.
_SHARE_OF_ONE_TRIAL = 0.1
_MOST_TRIALS = 2500
# Past a case's first, a pass is seldom read, and takes as long to lay out as the trial took to run.
_MOST_FURTHER_PASSES = 200
# How much of one trial is shown. `text` and `line` are in characters, and `patch` in lines.
_LIMITS = {"events": 200, "text": 8000, "line": 1000, "patch": 1000, "rows": 60, "findings": 10}


def embed_trials(run: str, cases: Sequence[CaseResult], read: TrialReader) -> dict[str, dict[int, Markup]]:
    """By case and trial, until the budget is spent."""
    pieces: dict[str, dict[int, Markup]] = defaultdict(dict)
    left, largest = BUDGET_BYTES, int(BUDGET_BYTES * _SHARE_OF_ONE_TRIAL)
    for case, trial in islice(_by_interest(cases), _MOST_TRIALS):
        piece = _render(run, case, trial, read, is_first=not pieces[case])
        size = len(piece.encode())
        # A giant is charged though it is left out, which bounds the reading too.
        if (left := left - min(size, largest)) < 0:
            break
        if size <= largest:
            pieces[case][trial] = Markup(piece)
    return pieces


def _by_interest(cases: Sequence[CaseResult]) -> Iterator[tuple[str, int]]:
    """Failures, then skipped trials, then passes. Of each, one for every case before a second for any."""
    for outcome in ("failed", "skipped", "passed"):
        queues = [(case.id, _numbers(case, outcome)) for case in cases]
        yield from ((case, trials[0]) for case, trials in queues if trials)
        rounds = range(1, max((len(trials) for _, trials in queues), default=0))
        further = ((case, trials[n]) for n in rounds for case, trials in queues if n < len(trials))
        yield from islice(further, _MOST_FURTHER_PASSES if outcome == "passed" else None)


def _numbers(case: CaseResult, outcome: str) -> list[int]:
    """Those that a judge has flagged come first."""
    return [t.trial for t in sorted(case.trials, key=lambda t: not t.flagged) if t.outcome == outcome]


def _render(run: str, case: str, trial: int, read: TrialReader, *, is_first: bool) -> str:
    command = trial_words.show_command(run, case, trial)
    try:
        view = read(case, trial)
    except (EvalctlError, OSError):
        return render_part("report/damaged.html", trial=trial, command=command)
    events = _events_to_show(view.events)
    placed, loose = trial_words.place_notes(view.notes, events)
    return render_part(
        "report/trial.html",
        view=view,
        events=events,
        placed=placed,
        loose=trial_words.unrepeated(loose, has_stderr=len(view.stderr or "") <= _LIMITS["text"]),
        patch=list(trial_words.patch_lines(view.patch)),
        open=is_first,
        command=command,
        most=_LIMITS,
        words=trial_words,
        marked_parts=marked_parts,
    )


def _events_to_show(events: Sequence[EventRow]) -> list[EventRow]:
    """Of a very long conversation: every violation, and then its start and its end."""
    ranked = sorted(events, key=lambda e: (not e.findings, min(e.index, len(events) - e.index)))
    return sorted(ranked[: _LIMITS["events"]], key=lambda event: event.index)
