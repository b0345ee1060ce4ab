"""A file of conversations that were recorded elsewhere. Only one record at a time is held as data."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import UNSET, Struct, structs

from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.contract.suggest import nearest, suggestion
from evalctl.conversation.recorded.formats.message_list import RECORD, read_steps
from evalctl.conversation.recorded.reader import read_conversation
from evalctl.conversation.recorded.steps import ConversationLog, Malformed, RecordedCall, RecordedStep, shaped
from evalctl.domain.events import AgentMessage
from evalctl.domain.load import Domain
from evalctl.domain.spec.fields import Count
from evalctl.domain.world.clock import parse_time
from evalctl.domain.world.values import is_index
from evalctl.files.document import spell_path
from evalctl.files.formats.json_records import JsonRecord, read_records
from evalctl.files.hashing import short_hash
from evalctl.files.limits import MAX_ROW_PROBLEMS
from evalctl.files.shape import flaws
from evalctl.files.text import unusable


class _RecordHead(Struct, frozen=True):
    """The fields that a record has in any format."""

    task_id: str | int
    trial: Count = 0
    now: str | None = None


class _PlainRecord(_RecordHead, frozen=True, kw_only=True):
    """A recorded conversation, as a list of messages."""

    messages: list[Any]


class _TranscriptRecord(_RecordHead, frozen=True, kw_only=True):
    """A recorded conversation, in any format of the conversation reader."""

    transcript: Any


class _TauBenchRecord(_RecordHead, frozen=True, kw_only=True):
    """A recorded conversation, as tau-bench writes it."""

    traj: list[Any]


class RecordedConversation(Struct, frozen=True, kw_only=True):
    """All that grading takes from a record. `crash` is the error that its harness stopped on."""

    case: str
    trial: int
    now: str | None
    steps: tuple[RecordedStep, ...]
    ran_out: bool = False
    crash: str | None = None


class Recording:
    """A file of recorded conversations.

    Making one checks every record. `hashes` has one for each conversation, by case and trial.
    """

    def __init__(self, file: str, domain: Domain, max_trials: int) -> None:
        self.file, self._domain, self._max_trials = file, domain, max_trials
        self._tasks = {task.id: task for task in domain.tasks}
        self.hashes: dict[tuple[str, int], str] = {}
        self._places: dict[tuple[str, int], JsonRecord] = {}
        self._problems: list[Problem] = []
        self._unknown: str | None = None
        self._check_all()

    def __iter__(self) -> Iterator[RecordedConversation]:
        """Reads the file again, which must still hold what was checked."""
        owed = dict(self.hashes)
        with suppress(Malformed):
            for record in self._records():
                conversation = _conversation(record.value)
                if owed.pop((conversation.case, conversation.trial), None) != short_hash(conversation):
                    break
                yield conversation
            else:
                if not owed:
                    return
        raise unusable(self.file, "The file changed while it was being read. Import it when it is complete.")

    def _records(self) -> Iterator[JsonRecord]:
        for record in read_records(Path(self.file), self.file):
            if isinstance(record.value, dict):
                _restore_whole_numbers(record.value)
            yield record

    def _check_all(self) -> None:
        try:
            for record in self._records():
                self._check(record)
                if len(self._problems) >= MAX_ROW_PROBLEMS:
                    break
        except EvalctlError as error:
            self._problems += error.problems
        if self._problems:
            problems = sorted(self._problems, key=lambda problem: problem.line or 0)
            close = self._unknown and nearest(self._unknown, self._tasks)
            raise invalid(problems[:MAX_ROW_PROBLEMS]).amend(did_you_mean=close)
        if not self.hashes:
            raise unusable(self.file, "The file holds no records, so there is nothing to grade.")

    def _check(self, record: JsonRecord) -> None:
        if not (found := flaws(record.value, _shape(record.value))):
            try:
                self._admit(_conversation(record.value), record)
            except Malformed as fault:
                found = [(fault.keys, fault.message)]
        self._problems += [
            Problem(self.file, record.line, spell_path((*record.keys, *keys)), why) for keys, why in found
        ]

    def _admit(self, conversation: RecordedConversation, record: JsonRecord) -> None:
        case, trial = conversation.case, conversation.trial
        if case not in self._tasks:
            self._unknown = self._unknown or case
            message = f'{self._domain.name} has no task "{case}".{suggestion(case, self._tasks)}'
            raise Malformed(("task_id",), message)
        if trial >= self._max_trials:
            raise Malformed(("trial",), f"Trials count from 0, and can go up to {self._max_trials - 1}.")
        if first := self._places.get((case, trial)):
            place = f"at {spell_path(first.keys)}" if first.keys else f"on line {first.line}"
            message = f'Trial {trial} of "{case}" is also {place}. Give each record of a task its own trial.'
            raise Malformed(("trial",), message)
        if self._domain.compiled.clock(self._tasks[case]) == "now" and not parse_time(conversation.now or ""):
            message = "The task has `clock: now`, so the record needs its time, such as 2026-11-02T09:00."
            raise Malformed(("now",), message)
        self._places[case, trial] = JsonRecord(record.line, record.keys, None)
        self.hashes[case, trial] = short_hash(conversation)


def _restore_whole_numbers(record: dict[str, Any]) -> None:
    """A data frame writes 3 as 3.0, and a spreadsheet as "3"."""
    for key in ("task_id", "trial"):
        if isinstance(number := record.get(key), float) and number.is_integer():
            record[key] = int(number)
    if isinstance(trial := record.get("trial"), str) and is_index(trial):
        record["trial"] = int(trial)


def _shape(value: Any) -> type[_PlainRecord | _TranscriptRecord | _TauBenchRecord]:
    keys = value if isinstance(value, dict) else ()
    if "traj" in keys:
        return _TauBenchRecord
    return _TranscriptRecord if "transcript" in keys and "messages" not in keys else _PlainRecord


def _conversation(value: Any) -> RecordedConversation:
    record: _PlainRecord | _TranscriptRecord | _TauBenchRecord = shaped(value, _shape(value))
    if isinstance(record, _PlainRecord):
        log = ConversationLog(read_steps(record.messages, ("messages",)))
    elif isinstance(record, _TranscriptRecord):
        log = read_conversation(record.transcript, "transcript")
        if log.failure is None and not any(isinstance(step, AgentMessage) for step in log.steps):
            raise Malformed(("transcript",), "The agent says nothing in it, so there is no agent to grade.")
    else:
        log = RECORD.read(value).log_with_agent()
    # The world decides whether a call fails, so the recorded mark is no part of what is graded or hashed.
    steps = [
        structs.replace(step, failed=UNSET) if isinstance(step, RecordedCall) else step for step in log.steps
    ]
    return RecordedConversation(
        case=str(record.task_id),
        trial=record.trial,
        now=record.now,
        steps=tuple(steps),
        ran_out=log.ran_out,
        crash=log.failure,
    )
