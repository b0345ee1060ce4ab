"""Reads one stored trial from its marker and artifacts. No suite is loaded, and no code runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.suggest import unknown
from evalctl.contract.words import count
from evalctl.conversation.transcript import TRANSCRIPT, Transcript
from evalctl.domain.events import CallerMessage, Event
from evalctl.files.store import UNREADABLE, read_json
from evalctl.runs.directory import RunDir, corrupt
from evalctl.runs.markers import MARKER, marked_outcome, read_marker
from evalctl.runs.upstream import UPSTREAM_FORMAT
from evalctl.scores.trial import Check, Grade, Status, TrialError
from evalctl.scores.usage import total_usage
from evalctl.suites.trial_view import ChangedPath, EarlierAttempt, EventRow, Finding, RunnerExit, TrialView

T = TypeVar("T")

_TEXTS = {
    "task": "task.txt",
    "patch": "workspace.patch",
    "output": "output.txt",
    "stderr": "runner.stderr.txt",
}
_REDO = "Resuming the run redoes that trial."


class _Diff(Struct):
    changed_paths: tuple[ChangedPath, ...]


class _UpstreamScore(Struct):
    status: Status
    scores: tuple[Check, ...]


def read_trial(run: RunDir, case: str, trial: int) -> TrialView:
    """Raises E_CASE_INVALID for a trial that the run does not have, and E_RUN_CORRUPT for a damaged one."""
    folder = trial_folder(run, case, trial)
    stored = _grade(run, folder)
    grade = stored or Grade(outcome="skipped")
    return TrialView(
        case=case,
        trial=trial,
        state="finished" if stored else "unfinished" if folder.is_dir() else "not_started",
        outcome=grade.outcome,
        status=grade.status,
        error=grade.error,
        checks=grade.checks,
        notes=grade.notes,
        earlier_attempts=_earlier_attempts(run.earlier_attempts(case, trial)),
        **(_conversation(folder, grade) if run.record.suite.kind == "domain" else _workspace(folder)),
    )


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
            raise corrupt(folder, "an artifact in it is missing, or was changed after grading", _REDO)
        return marker.grade
    if run.record.format_version == UPSTREAM_FORMAT:
        return _upstream_grade(folder)
    if run.finished and (folder / MARKER).exists():
        raise corrupt(folder / MARKER, "it is damaged", _REDO)
    return None


def _upstream_grade(folder: Path) -> Grade | None:
    """Upstream evalctl keeps the checks in score.json, and its earliest runs have no markers at all."""
    score = _stored(folder / "score.json", _UpstreamScore)
    if score is None:
        if marked_outcome(folder) is not None:
            raise _missing(folder / "score.json")
        return None
    runner = _stored(folder / "runner.json", RunnerExit) or RunnerExit()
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


def _conversation(folder: Path, grade: Grade) -> dict[str, Any]:
    transcript = _stored(folder / TRANSCRIPT, Transcript)
    if transcript is None:
        return {}
    return {
        "events": tuple(_event_rows(transcript.events, grade.checks)),
        "changes": transcript.changes,
        "ended_by": transcript.ended_by,
        "usage": total_usage(transcript.usage),
    }


def _event_rows(events: Sequence[Event], checks: Sequence[Check]) -> Iterator[EventRow]:
    found = defaultdict(list)
    for check in checks:
        for each in check.findings:
            found[each.get("event")].append(
                Finding(check=check.name, scorer=check.scorer, required=check.required, why=each["why"])
            )
    turn = 0
    for index, event in enumerate(events):
        turn += isinstance(event, CallerMessage)
        fields = structs.asdict(event)
        fields.pop("latency_ms", None)
        fields["type"] = event.__struct_config__.tag
        yield EventRow(index=index, turn=turn, findings=tuple(found[index]), **fields)


def _workspace(folder: Path) -> dict[str, Any]:
    diff = _stored(folder / "workspace-diff.json", _Diff)
    texts = {field: folder / file for field, file in _TEXTS.items()}
    return {
        "changed_paths": diff.changed_paths if diff else (),
        "runner": _stored(folder / "runner.json", RunnerExit),
        **{
            field: file.read_bytes().decode(errors="replace")
            for field, file in texts.items()
            if _is_own(file)
        },
    }


def _is_own(file: Path) -> bool:
    """A link could bring any file of this machine into a report that is then sent on."""
    return file.is_file() and not file.is_symlink()


def _stored(file: Path, shape: type[T]) -> T | None:
    try:
        return read_json(file, shape)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except UNREADABLE as error:
        raise corrupt(file, error, _REDO) from None


def _missing(file: Path) -> EvalctlError:
    return corrupt(file, "it is missing", _REDO)
