"""The quarantine for trials that were in progress each time that the process died.

An agent that runs in this process can take it down, as by a segmentation fault. Were its trial always the
first to be resumed, it would take its neighbours with it for ever. So such a trial goes last, then runs
alone, and at last is skipped, which lets the run end. An orderly stop, as after Ctrl-C, counts against no
trial.
"""

from collections import Counter
from collections.abc import Sequence

from evalctl.contract.codes import Code
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.attempts import CRASH_FLAG, count_earlier_attempts, mark_lost, set_aside
from evalctl.runs.execution.trial_queue import PendingTrial
from evalctl.runs.markers import MARKER
from evalctl.scores.trial import TrialError

# By how many of a trial's attempts have a CRASH_FLAG.
_LAST, _ISOLATED, _SKIPPED = 2, 3, 4


def order_after_crashes(
    run: RunDir, pending: Sequence[PendingTrial], *, crashed: bool, may_skip: bool
) -> tuple[list[PendingTrial], list[PendingTrial]]:
    """The trials to attempt together, and those to attempt after them, one at a time.

    `crashed` is of the run's last process. `may_skip` says that a resume attempts a skipped trial again.
    """
    cut_short = _set_aside_unfinished(run, pending, crashed)
    crashes = Counter(flag.parents[1].name for flag in run.attempts.glob(f"*/*/{CRASH_FLAG}"))
    together, last, isolated = list[PendingTrial](), list[PendingTrial](), list[PendingTrial]()
    for case, trial in pending:
        folder = run.trial_folder(case.id, trial)
        times = crashes[folder.name]
        if times >= _SKIPPED and may_skip and crashed and folder.name in cut_short:
            folder.mkdir()
            cause = f"evalctl's process ended {times} times during this trial. The agent may be crashing it."
            number = count_earlier_attempts(run, case, trial) - 1
            mark_lost(run, case, trial, folder, number, TrialError(Code.AGENT_FAILED, cause))
        else:
            (together if times < _LAST else last if times < _ISOLATED else isolated).append((case, trial))
    return together + last, isolated


def _set_aside_unfinished(run: RunDir, pending: Sequence[PendingTrial], crashed: bool) -> set[str]:
    """Sets aside what the last process cut short, or a later death would be held against it too."""
    names = set()
    for case, trial in pending:
        folder = run.trial_folder(case.id, trial)
        if folder.is_dir() and not (folder / MARKER).exists():
            if crashed:
                (folder / CRASH_FLAG).touch()
            set_aside(run, case, trial)
            names.add(folder.name)
    return names
