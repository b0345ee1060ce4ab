"""Reads one stored trial from its marker and artifacts. No suite is loaded, and no code runs."""

from pathlib import Path

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import bad_value
from evalctl.contract.suggest import unknown
from evalctl.contract.words import count
from evalctl.runs.directory import RunDir, corrupt
from evalctl.runs.markers import MARKER, marked_outcome, read_marker
from evalctl.runs.upstream import UPSTREAM_FORMAT
from evalctl.scores.trial import Check, Grade, Status, TrialError
from evalctl.suites.results.trial_view import REDO_HINT, EarlierAttempt, RunnerExit, TrialView, read_artifact
from evalctl.workflows.kinds import kind_named


class _UpstreamScore(Struct):
    """The score.json of a trial that upstream evalctl graded."""

    status: Status
    scores: tuple[Check, ...]


def read_trial(run: RunDir, case: str, trial: int) -> TrialView:
    """Raises E_CASE_INVALID for a trial that the run does not have, and E_RUN_CORRUPT for a damaged one."""
    folder = trial_folder(run, case, trial)
    stored = _grade(run, folder)
    grade = stored or Grade(outcome="skipped")
    view = TrialView(
        case=case,
        trial=trial,
        state="finished" if stored else "unfinished" if folder.is_dir() else "not_started",
        outcome=grade.outcome,
        status=grade.status,
        error=grade.error,
        checks=grade.checks,
        notes=grade.notes,
        judgments=grade.judgments,
        undecided=grade.undecided,
        earlier_attempts=_earlier_attempts(run.earlier_attempts(case, trial)),
    )
    return kind_named(run.record.suite.kind).with_artifacts(view, folder)


def trial_folder(run: RunDir, case: str, trial: int) -> Path:
    record = run.record
    try:
        folder = run.trial_folder(case, trial)
    except KeyError:
        message = f'Run "{run.id}" has no case "{case}".'
        raise unknown(Code.CASE_INVALID, message, case, (each.id for each in record.cases)) from None
    if not 0 <= trial < record.trials:
        message = f'run "{run.id}" has {count(record.trials, "trial")} of each case, and no trial {trial}.'
        raise bad_value("--trial", message, f"Trials count from 0, so the last is {record.trials - 1}.")
    return folder


def _grade(run: RunDir, folder: Path) -> Grade | None:
    if marker := read_marker(folder):
        if not marker.is_intact(folder):
            raise corrupt(folder, "an artifact in it is missing, or was changed after grading", REDO_HINT)
        return marker.grade
    if run.record.format_version == UPSTREAM_FORMAT:
        return _upstream_grade(folder)
    if run.finished and (folder / MARKER).exists():
        raise corrupt(folder / MARKER, "it is damaged", REDO_HINT)
    return None


def _upstream_grade(folder: Path) -> Grade | None:
    """Upstream evalctl keeps the checks in score.json, and its earliest runs have no markers at all."""
    score = read_artifact(folder / "score.json", _UpstreamScore)
    if score is None:
        if marked_outcome(folder) is not None:
            raise corrupt(folder / "score.json", "it is missing", REDO_HINT)
        return None
    runner = read_artifact(folder / "runner.json", RunnerExit) or RunnerExit()
    if runner.spawn_failed:
        error = TrialError(Code.RUNNER_FAILED.value, Code.RUNNER_FAILED.meaning)
        return Grade(outcome="skipped", checks=score.scores, error=error)
    return Grade(
        outcome="passed" if score.status == "pass" else "failed",
        checks=score.scores,
        error=TrialError(Code.RUNNER_TIMEOUT.value, Code.RUNNER_TIMEOUT.meaning)
        if runner.timed_out
        else None,
        errored=score.status == "error",
    )


def _earlier_attempts(folder: Path) -> tuple[EarlierAttempt, ...]:
    numbers = sorted(int(each.name) for each in folder.glob("[0-9]*") if each.name.isdecimal())
    markers = {number: read_marker(folder / str(number)) for number in numbers}
    return tuple(
        EarlierAttempt(
            attempt=number,
            outcome=marker.grade.outcome if marker else None,
            error=marker.grade.error if marker else None,
        )
        for number, marker in markers.items()
    )
