"""A trial's attempts: how one ends, where the earlier ones go, and which of them were a second chance."""

import os
import shutil
from pathlib import Path

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.files.store import write_json
from evalctl.runs.directory import RunDir
from evalctl.runs.journal import discard_journal, is_stuck
from evalctl.runs.markers import MARKER, Marker, read_marker, write_marker
from evalctl.runs.suite import Graded
from evalctl.scores.cases import Case
from evalctl.scores.trial import Grade, TrialError

# An empty file, in the folder of an attempt during which the process died.
CRASH_FLAG = ".died"


def count_earlier_attempts(run: RunDir, case: Case, trial: int) -> int:
    if not os.access(run.attempts, os.F_OK):
        return 0
    folders = run.earlier_attempts(case.id, trial).glob("[0-9]*")
    return max((int(folder.name) + 1 for folder in folders if folder.name.isdecimal()), default=0)


def set_aside(run: RunDir, case: Case, trial: int) -> Path:
    earlier = run.earlier_attempts(case.id, trial)
    earlier.mkdir(parents=True, exist_ok=True)
    return run.trial_folder(case.id, trial).rename(earlier / str(count_earlier_attempts(run, case, trial)))


def end_attempt(run: RunDir, case: Case, trial: int, graded: Graded) -> Grade:
    """Mark the attempt in the trial's folder, and return the grade that stands.

    Only an interrupted attempt leaves its journal. After any other, the trial is either finished, or spoiled
    in a way that a replay would repeat. The marker comes last, so a resume redoes what a crash cut short.
    """
    folder, interrupted = run.trial_folder(case.id, trial), _interrupted_attempts(run, case, trial)
    failed = [
        each
        for each, marker in interrupted.items()
        if marker.grade.outcome == "failed" and marker.is_intact(each)
    ]
    if failed and not graded.never_rerolled and graded.grade.outcome != "failed":
        return _put_back(run, case, trial, failed[-1], interrupted[failed[-1]])
    if not graded.interrupted:
        discard_journal(run.journal(case.id, trial))
    if graded.never_rerolled and not (graded.interrupted or graded.grade.needs_new_attempt):
        for earlier, marker in interrupted.items():  # Each holds only the start of this conversation.
            for artifact in marker.artifacts.values():
                (earlier / artifact.file).unlink(missing_ok=True)
    write_marker(folder, case.id, trial, graded)
    return graded.grade


def mark_lost(run: RunDir, case: Case, trial: int, folder: Path, number: int, cause: TrialError) -> None:
    """Mark an attempt that vanished with its process. `number` is that of the last attempt to vanish."""
    journal = run.journal(case.id, trial)
    if stuck := is_stuck(journal, number):
        discard_journal(journal)
    skipped = Graded(Grade(outcome="skipped", error=cause), {}, interrupted=not stuck)
    write_marker(folder, case.id, trial, skipped)


def count_retried_trials(run: RunDir) -> int:
    """Trials with an earlier attempt that ended, or that may have crashed its process.

    One that was only interrupted does not count if the trial's own attempt replayed it.
    """
    ended = {file.parent for name in (MARKER, CRASH_FLAG) for file in run.attempts.glob(f"*/*/{name}")}
    return len({folder.parent for folder in ended if not _was_replayed(run, folder)})


def _was_replayed(run: RunDir, earlier: Path) -> bool:
    marker, latest = read_marker(earlier), read_marker(run.cases / earlier.parent.name)
    if marker and marker.grade.error and marker.grade.error.code == Code.AGENT_TIMEOUT:
        return False  # The model itself may have been slow, and then that reply was a second chance.
    was_interrupted = marker.interrupted if marker else not (earlier / MARKER).exists()
    return was_interrupted and latest is not None and latest.never_rerolled


def _interrupted_attempts(run: RunDir, case: Case, trial: int) -> dict[Path, Marker]:
    numbers = range(count_earlier_attempts(run, case, trial))
    folders = (run.earlier_attempts(case.id, trial) / str(number) for number in numbers)
    return {each: marker for each in folders if (marker := read_marker(each)) and marker.interrupted}


def _put_back(run: RunDir, case: Case, trial: int, earlier: Path, marker: Marker) -> Grade:
    """An attempt broke a rule before it was stopped, and its replay went otherwise. The failure stands."""
    discard_journal(run.journal(case.id, trial))
    set_aside(run, case, trial)
    folder = shutil.copytree(earlier, run.trial_folder(case.id, trial))
    write_json(folder / MARKER, structs.replace(marker, interrupted=False, never_rerolled=False))
    return marker.grade
