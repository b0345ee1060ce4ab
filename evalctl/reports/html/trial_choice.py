"""Which trials a page holds. The work done does not grow with the run."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from markupsafe import Markup

from evalctl.contract.errors import EvalctlError
from evalctl.reports.html.baseline import BaselineTrials
from evalctl.reports.html.page import render_part
from evalctl.reports.html.trial import render_trial
from evalctl.reports.wording.trial_words import show_command
from evalctl.scores.cases import CaseResult
from evalctl.suites.results.trial_view import TrialView

TrialReader = Callable[[str, int], TrialView]

BUDGET_BYTES = 5_000_000
# So that a few giants cannot crowd out every other failure.
_SHARE_OF_ONE_TRIAL = 0.1
_MOST_TRIALS = 2500
# Past a case's first, a pass is seldom read, and takes as long to lay out as the trial took to run.
_MOST_FURTHER_PASSES, _MOST_PASSES_OF_A_CASE = 200, 10


def embed_trials(
    run: str, cases: Sequence[CaseResult], read: TrialReader, baselines: Mapping[str, BaselineTrials]
) -> dict[str, dict[int, Markup]]:
    """By case and trial, until the budget is spent. A case in `baselines` has its first failure compared."""
    pieces: dict[str, dict[int, Markup]] = defaultdict(dict)
    left, largest = BUDGET_BYTES, int(BUDGET_BYTES * _SHARE_OF_ONE_TRIAL)
    for case, trial in islice(_by_interest(cases), _MOST_TRIALS):
        command, is_first = show_command(run, case, trial), not pieces[case]
        try:
            view = read(case, trial)
        except (EvalctlError, OSError):
            piece = render_part("report/trial/damaged.html", trial=trial, command=command)
        else:
            baseline = baselines.get(case) if is_first and view.outcome == "failed" else None
            piece = render_trial(view, command, baseline, is_open=is_first)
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
    numbers = [t.trial for t in sorted(case.trials, key=lambda t: not t.flagged) if t.outcome == outcome]
    return numbers[:_MOST_PASSES_OF_A_CASE] if outcome == "passed" else numbers
