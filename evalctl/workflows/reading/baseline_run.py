"""Finds the very run that another was compared with. An id proves nothing, since ids are used again."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from evalctl.contract.errors import EvalctlError
from evalctl.reports.html.baseline import BaselineTrials
from evalctl.runs.directory import RUNS_ROOT, RunDir
from evalctl.runs.markers import marked_outcome
from evalctl.runs.names import is_safe_id
from evalctl.suites.results.trial_view import TrialView
from evalctl.workflows.reading.trial_view import read_trial


def baseline_trials(run: RunDir) -> BaselineTrials | None:
    """None if the run had no baseline. It is looked for where it was, beside the run, and among the runs."""
    if (baseline := run.record.baseline) is None:
        return None
    id, origin = baseline.run_id, baseline.origin
    if not origin.nonce:
        return BaselineTrials(id, absence="unidentified")
    places = [Path(origin.path)] if origin.path else []
    places += [run.path.parent / id, RUNS_ROOT / id] if is_safe_id(id) else []
    nonces = {place: nonce for place in places if (nonce := _nonce_at(place)) is not None}
    if found := next((place for place, nonce in nonces.items() if nonce == origin.nonce), None):
        return BaselineTrials(id, passed_trial=partial(_passed_trial, RunDir(found)), folder=found.absolute())
    return BaselineTrials(id, absence="replaced" if nonces else "missing")


def _nonce_at(place: Path) -> str | None:
    with suppress(EvalctlError, OSError):
        return RunDir(place).record.nonce
    return None


def _passed_trial(run: RunDir, case: str, preferred: int) -> TrialView | None:
    """The trial of that number if it passed, or else the first that did. None if none can be read."""
    for trial in sorted(range(run.record.trials), key=lambda trial: trial != preferred):
        with suppress(EvalctlError, OSError, KeyError):
            if marked_outcome(run.trial_folder(case, trial)) == "passed":
                return read_trial(run, case, trial)
    return None
