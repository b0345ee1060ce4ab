"""A file of conversations that were recorded elsewhere. Only one record at a time is held as data."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.contract.suggest import nearest, suggestion
from evalctl.conversation.recorded.formats.openai import RecordedMessage, read_steps
from evalctl.conversation.recorded.reader import read_conversation
from evalctl.conversation.recorded.steps import Malformed, RecordedStep
from evalctl.domain.events import AgentMessage
from evalctl.domain.load import Domain
from evalctl.domain.spec.fields import Count
from evalctl.domain.world.clock import parse_time
from evalctl.domain.world.values import is_index
from evalctl.files.document import spell_path
from evalctl.files.formats.json_records import JsonRecord, parse_records
from evalctl.files.hashing import short_hash
from evalctl.files.limits import MAX_ROW_PROBLEMS
from evalctl.files.shape import flaws
from evalctl.files.text import read_text, unusable

# How tau-bench's `react` and `act` strategies write a step, as text that only their own parser can read.
_ACTION_AS_TEXT = re.compile(r'Action:\s*\{\s*"name"')


class _TauBenchInfo(Struct, frozen=True):
    """What a tau-bench record says of how its episode ended."""

    reward_info: Any = None
    error: Any = None


class _RecordHead(Struct, frozen=True):
    """The fields that a record has in any format."""

    task_id: str | int
    trial: Count = 0
    now: str | None = None


class _PlainRecord(_RecordHead, frozen=True, kw_only=True):
    """A recorded conversation, as a list of OpenAI-style messages."""

    messages: list[RecordedMessage]


class _TranscriptRecord(_RecordHead, frozen=True, kw_only=True):
    """A recorded conversation, in any format of the conversation reader."""

    transcript: Any


class _TauBenchRecord(_RecordHead, frozen=True, kw_only=True):
    """A recorded conversation, as tau-bench writes it."""

    traj: list[RecordedMessage]
    info: _TauBenchInfo | None = None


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
        self._text = read_text(Path(file), file)
        self._tasks = {task.id: task for task in domain.tasks}
        self.hashes: dict[tuple[str, int], str] = {}
        self._places: dict[tuple[str, int], JsonRecord] = {}
        self._problems: list[Problem] = []
        self._unknown: str | None = None
        self._check_all()

    def __iter__(self) -> Iterator[RecordedConversation]:
        return (_conversation(record.value) for record in self._records())

    def _records(self) -> Iterator[JsonRecord]:
        for record in parse_records(self._text, self.file):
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
    """Of tau-bench's `reward_info`, only its presence is looked at: an episode that ended has one."""
    record: _PlainRecord | _TranscriptRecord | _TauBenchRecord = msgspec.convert(value, _shape(value))
    head: dict[str, Any] = {"case": str(record.task_id), "trial": record.trial, "now": record.now}
    if isinstance(record, _PlainRecord):
        steps = read_steps(("messages",), record.messages, delivers_beside_calls=True)
        return RecordedConversation(**head, steps=steps)
    if isinstance(record, _TranscriptRecord):
        log = read_conversation(record.transcript, "transcript")
        if log.failure is None and not any(isinstance(step, AgentMessage) for step in log.steps):
            raise Malformed(("transcript",), "The agent says nothing in it, so there is no agent to grade.")
        return RecordedConversation(**head, steps=log.steps, ran_out=log.ran_out, crash=log.failure)
    if "messages" in value:
        raise Malformed((), 'A record takes "messages" or "traj", and not both.')
    info = record.info or _TauBenchInfo()
    if info.error is not None and not record.traj:
        return RecordedConversation(**head, steps=(), crash=str(info.error))
    steps = read_steps(("traj",), record.traj, delivers_beside_calls=False)
    if any(isinstance(step, AgentMessage) and _ACTION_AS_TEXT.search(step.text) for step in steps):
        message = "The agent's actions are written as text. Only the tool-calling strategy can be replayed."
        raise Malformed(("traj",), message)
    return RecordedConversation(**head, steps=steps, ran_out=info.reward_info is None)
