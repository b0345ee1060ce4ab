"""Trials that were in progress each time that the process died.

An agent that runs in this process can take it down, as by a segmentation fault. Were its trial always the
first to be resumed, it would take its neighbours with it for ever. So a suspect goes last, then alone, and
at last is skipped, which lets the run end. An orderly stop, as after Ctrl-C, counts against no trial.
"""

from collections import Counter
from collections.abc import Sequence

from evalctl.contract.codes import Code
from evalctl.runs.directory import RunDir
from evalctl.runs.markers import MARKER, mark_skipped
from evalctl.runs.trials import Owed, set_aside
from evalctl.scores.trial import TrialError

# An empty file, in the folder of an attempt during which the process died.
DIED = ".died"
# By how many of a trial's attempts have one.
_LAST, _ALONE, _SKIPPED = 2, 3, 4


def line_up(
    run: RunDir, owed: Sequence[Owed], *, has_died: bool, may_skip: bool
) -> tuple[list[Owed], list[Owed]]:
    """The trials to attempt together, and those to attempt after them, one at a time.

    `has_died` is of the run's last process. `may_skip` says that a resume attempts a skipped trial again.
    """
    cut_short = _clear_away(run, owed, has_died)
    deaths = Counter(note.parents[1].name for note in run.attempts.glob(f"*/*/{DIED}"))
    together, last, alone = list[Owed](), list[Owed](), list[Owed]()
    for case, trial in owed:
        folder = run.trial_folder(case.id, trial)
        times = deaths[folder.name]
        if times >= _SKIPPED and may_skip and has_died and folder.name in cut_short:
            folder.mkdir()
            mark_skipped(folder, case.id, trial, _crashes(times))
        else:
            (together if times < _LAST else last if times < _ALONE else alone).append((case, trial))
    return together + last, alone


def _clear_away(run: RunDir, owed: Sequence[Owed], has_died: bool) -> set[str]:
    """Sets aside what the last process cut short, or a later death would be held against it too."""
    names = set()
    for case, trial in owed:
        folder = run.trial_folder(case.id, trial)
        if folder.is_dir() and not (folder / MARKER).exists():
            if has_died:
                (folder / DIED).touch()
            set_aside(run, case, trial)
            names.add(folder.name)
    return names


def _crashes(times: int) -> TrialError:
    message = f"evalctl's process ended {times} times during this trial. The agent may be crashing it."
    return TrialError(Code.AGENT_FAILED, message)
