"""Trials that were in progress each time that the process died.

An agent that runs in this process can take it down, as by a segmentation fault. Were its trial always the
first to be resumed, it would take its neighbours with it for ever. So a suspect goes last, then alone, and
at last is skipped, which lets the run end.
"""

from collections.abc import Sequence

from evalctl.contract.codes import Code
from evalctl.runs.directory import RunDir
from evalctl.runs.markers import MARKER, write_marker
from evalctl.runs.suite import Graded
from evalctl.scores.cases import Case
from evalctl.scores.trial import Grade, TrialError

# By how many of a trial's attempts were cut short.
_LAST, _ALONE, _SKIPPED = 2, 3, 4


def after_a_crash(
    run: RunDir, owed: Sequence[tuple[Case, int]], may_skip: bool
) -> tuple[list[tuple[Case, int]], list[tuple[Case, int]]]:
    """The trials to attempt together, and those to attempt after them, one at a time.

    `may_skip` says that the next resume attempts a skipped trial again.
    """
    together, alone = [], []
    counted = ((_times_cut_short(run, *each), each) for each in owed)
    for times, (case, trial) in sorted(counted, key=lambda pair: max(pair[0], _LAST - 1)):
        folder = run.trial_folder(case.id, trial)
        if times < _ALONE:
            together.append((case, trial))
        elif times < _SKIPPED or not may_skip or not folder.is_dir() or (folder / MARKER).exists():
            alone.append((case, trial))
        else:
            message = (
                f"evalctl's process ended {times} times during this trial. The agent may be crashing it."
            )
            grade = Grade(outcome="skipped", error=TrialError(Code.AGENT_FAILED, message))
            write_marker(folder, case.id, trial, Graded(grade, {}))
    return together, alone


def _times_cut_short(run: RunDir, case: Case, trial: int) -> int:
    folders = (run.trial_folder(case.id, trial), *run.earlier_attempts(case.id, trial).glob("[0-9]*"))
    return sum(folder.is_dir() and not (folder / MARKER).exists() for folder in folders)
