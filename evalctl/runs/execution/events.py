"""The file of `--events`: a JSON line for each trial, appended as it ends."""

import io
import os
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct, ValidationError

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice, bad_value
from evalctl.contract.words import count
from evalctl.files.store import UNREADABLE, decode_json, encode_line
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.attempts import count_earlier_attempts
from evalctl.runs.ledger import Ledger
from evalctl.runs.markers import read_marker
from evalctl.runs.progress import all_trials
from evalctl.scores.cases import Case
from evalctl.scores.trial import Outcome, TrialError

FLAG = "--events"
# How every line starts, since keys are sorted.
_LINE_START = b'{"attempt":'


class TrialEvent(Struct, frozen=True, kw_only=True):
    """One line of an events file: an attempt at a trial has ended. A trial's last line is what stands.

    `run_dir` is the run that holds the trial, which for a probe is one of its rounds. `nonce` tells that run
    from others of its name. `trial` and `attempt` count from 0. `failed_checks` are the required checks that
    the trial failed, and `why` is the first one's reason. `cost_usd` covers all of the trial's attempts so
    far, and is null when that is not known.
    """

    event: Literal["trial"]
    run_id: str
    run_dir: str
    nonce: str
    case: str
    trial: int
    attempt: int
    outcome: Outcome
    critical: bool
    failed_checks: tuple[str, ...]
    why: str
    error: TrialError | None
    cost_usd: float | None
    completed_ts: str

    @property
    def subject(self) -> tuple[str, str, str, int, int]:
        return self.run_id, self.nonce, self.case, self.trial, self.attempt


class EventLog:
    """Appends to an events file what it does not say yet. Making one checks the file, and writes nothing.

    `run_id` stands in the lines in place of each run's own.

    A line that cannot be written waits for the next, and never stops a trial.
    """

    def __init__(self, file: str, run_id: str | None = None) -> None:
        self._given, self._file, self._run_id = file, Path(file).absolute(), run_id
        self._told = {event.subject: event.outcome for event in _stored_events(file)}
        self._waiting: list[bytes] = []
        self._fault: OSError | None = None

    def create(self) -> None:
        """Before the first trial, so that a reader can open it, and a fault costs nothing."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.open("ab").close()

    def tell(self, run: RunDir, ledger: Ledger, case: Case, trial: int) -> None:
        event = self._event(run, ledger, case, trial)
        if event is not None and self._told.get(event.subject) != event.outcome:
            self._told[event.subject] = event.outcome
            self._waiting.append(encode_line(event) + b"\n")
            self._flush()

    def catch_up(self, run: RunDir, but: Container[tuple[str, int]] = ()) -> None:
        """Tell the stored trials that a crash, a failed write or a command with no such file left out."""
        with suppress(OSError):  # The first line reports it.
            self.create()
        ledger = Ledger(run.ledger, None)
        for case, trial in all_trials(run.record.cases, run.record.trials):
            if (case.id, trial) not in but:
                self.tell(run, ledger, case, trial)
        self._flush()

    @property
    def notices(self) -> list[Notice]:
        if not self._waiting:
            return []
        message = (
            f"{count(len(self._waiting), 'line')} could not be written to {self._given} "
            f"({getattr(self._fault, 'strerror', None)}). The trials are safe, and a resume with {FLAG} "
            "adds their lines."
        )
        return [Notice(Code.EVENTS_FAILED, message)]

    def _event(self, run: RunDir, ledger: Ledger, case: Case, trial: int) -> TrialEvent | None:
        if (marker := read_marker(run.trial_folder(case.id, trial))) is None:
            return None
        grade = marker.grade
        failed = [check for check in grade.checks if check.fails]
        return TrialEvent(
            event="trial",
            run_id=self._run_id or run.id,
            run_dir=str(run.path.absolute()),
            nonce=run.record.nonce,
            case=case.id,
            trial=trial,
            attempt=count_earlier_attempts(run, case, trial),
            outcome=grade.outcome,
            critical=case.critical,
            failed_checks=tuple(check.name for check in failed),
            why=failed[0].why if failed else "",
            error=grade.error,
            cost_usd=None if grade.usage_unknown else ledger.trial_costs.get((case.id, trial), 0.0),
            completed_ts=marker.completed_ts,
        )

    def _flush(self) -> None:
        try:
            if self._waiting:
                _append_whole(self._file, b"".join(self._waiting))
                self._waiting.clear()
        except OSError as fault:
            self._fault = fault


def _append_whole(file: Path, lines: bytes) -> None:
    """All of the lines or none. They start a line even after one that a power cut tore."""
    with io.FileIO(file, "a+") as out:
        size = out.seek(0, os.SEEK_END)
        if size and os.pread(out.fileno(), 1, size - 1) != b"\n":
            lines = b"\n" + lines
        written = 0
        try:
            while written < len(lines):
                written += out.write(lines[written:])
        except OSError:
            if written:
                out.truncate(size)
            raise


def _stored_events(given: str) -> Iterator[TrialEvent]:
    """Raises unless lines can be added to the file, and would spoil nothing in it."""
    if given == "-":
        raise bad_value(FLAG, "stdout holds only the answer.", "Name a file. `tail -f` follows it.")
    file = Path(given)
    existing = next(path for path in (file, *file.absolute().parents) if os.path.lexists(path))
    if existing is not file:
        if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
            raise bad_value(FLAG, f"no file can be made in {existing}.", "Name a path that you can write to.")
        return
    if not file.is_file():
        hint = "Name a file, which is created if need be. `tail -f` follows it."
        raise bad_value(FLAG, f"{given} is {'a directory' if file.is_dir() else 'not a regular file'}.", hint)
    if not os.access(file, os.R_OK | os.W_OK):
        raise bad_value(FLAG, f"{given} is not writable.", "Name a file that you can read and write.")
    yield from _read_events(file)


def _read_events(file: Path) -> Iterator[TrialEvent]:
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        for number, line in enumerate(text, 1):
            content = line.strip().encode()
            try:
                yield decode_json(content, TrialEvent)
            except UNREADABLE as error:
                if isinstance(error, ValidationError) or not _may_be_torn(content):
                    hint = "Name a new file, or one that only this flag has written."
                    raise bad_value(FLAG, f"{file}:{number} is not an event.", hint) from None


def _may_be_torn(line: bytes) -> bool:
    """A power cut leaves the start of a line, or zeros."""
    return _LINE_START.startswith(line.strip(b"\0")[: len(_LINE_START)])
