"""One session, from its opening to its stored trial."""

import threading
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import UNSET, Struct, structs

from evalctl.contract.stderr import print_to_stderr
from evalctl.contract.words import clip
from evalctl.conversation.recorded.steps import ConversationLog, RecordedCall, RecordedStep, Speech
from evalctl.conversation.serving.addresses import WorldAddress
from evalctl.conversation.serving.sessions.ending import SessionEnd, transcript_of
from evalctl.conversation.suite import graded_transcript
from evalctl.conversation.trials.live import LiveTrial
from evalctl.conversation.trials.transcript import TRANSCRIPT, Transcript
from evalctl.domain.episode import Episode
from evalctl.domain.events import calls_in
from evalctl.domain.load import Domain
from evalctl.files.store import write_json
from evalctl.runs.execution.growing import GrowingRun
from evalctl.runs.suite import Graded
from evalctl.scores.trial import Grade, Outcome, TrialError

# What was reported of a conversation, if its words could not go into the transcript.
UNREAD = "unread.json"

_PASSED_OVER = (
    "The session saw no call, and one at the fixed URL went to another session. "
    "Give the agent the session's own `url`, or hold one conversation at a time."
)


class Refused(Exception):
    """The error for a request that cannot be granted, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status, self.message = status, message


class FailedCheck(Struct, frozen=True):
    """A check that failed a session, with its first finding."""

    check: str
    why: str
    words: str


class SessionResult(Struct, frozen=True, kw_only=True):
    """How a session was graded, and which trial of the run it became."""

    session_id: str
    task: str
    trial: int
    outcome: Outcome
    failed: tuple[FailedCheck, ...]
    error: TrialError | None


def result_of(session_id: str, task: str, trial: int, grade: Grade) -> SessionResult:
    failed = tuple(FailedCheck(check.name, check.why, check.title) for check in grade.checks if check.fails)
    return SessionResult(
        session_id=session_id, task=task, trial=trial, outcome=grade.outcome, failed=failed, error=grade.error
    )


class DrivenSession:
    """A trial whose conversation happens elsewhere. Only `store` may be called off the server's thread.

    It `is_counted` once the run waits for it, and `is_in_use` once its conversation has begun. `end` is the
    first report of its end, which is the one that counts. `doubt` says why its calls may not be all its own,
    or all that it made. `may_be_shared` says that some came with no id, at a URL that others use too.
    It `was_passed_over` if such a call went to another session while this one was waiting.
    """

    def __init__(self, id: str, live: LiveTrial, domain: Domain) -> None:
        self.id, self.live, self.task, self._domain = id, live, live.episode.task.id, domain
        self.call_id: str | None = None
        self.address: WorldAddress | None = None  # Unless it is at the fixed URL.
        self.is_counted = self.is_in_use = self.is_at_fixed_url = False
        self.may_be_shared = self.was_passed_over = False
        self.doubt: str | None = None
        self.end: SessionEnd | None = None
        self._result: SessionResult | None = None
        self._steps: list[RecordedStep] = []
        self._calls_noted = self.characters = 0
        self._storing = threading.Lock()

    @property
    def is_untouched(self) -> bool:
        return not (self.live.episode.events or self._steps or self.doubt or self.live.fault)

    def add_message(self, message: Speech) -> None:
        """It comes after every call that the world has seen so far."""
        self._note_calls()
        self._steps.append(message)
        self.characters += len(message.text)

    def close(self, end: SessionEnd) -> None:
        self.live.close()
        if self.was_passed_over and not self.is_in_use:
            self.doubt = self.doubt or _PASSED_OVER
        if end.log is None and self._steps:
            self._note_calls()
            end = structs.replace(end, log=ConversationLog(tuple(self._steps), lists_calls=True))
        self.end = structs.replace(end, doubt=self.doubt or end.doubt, may_be_shared=self.may_be_shared)

    def store(self, run: GrowingRun) -> SessionResult:
        """Grade it into the run, once. If the disk refuses, it can be tried again."""
        assert self.end is not None
        with self._storing:
            if self._result is None:
                transcript, episode = transcript_of(self._domain, self.live, self.end)
                transcript = structs.replace(transcript, session_id=self.id, call_id=self.call_id or UNSET)
                lacks_words = transcript.unknown and transcript.unknown.what == "words"
                unread = self.end.sent if lacks_words else None
                trial, graded = run.add(self.task, partial(_write, transcript, episode, unread))
                self._result = result_of(self.id, self.task, trial, graded.grade)
                print_to_stderr(_line(self._result))
        return self._result

    def _note_calls(self) -> None:
        calls = calls_in(self.live.episode.events)
        self._steps += [RecordedCall(call.tool, call.args) for call in calls[self._calls_noted :]]
        self._calls_noted = len(calls)


def _write(transcript: Transcript, episode: Episode, unread: Any, folder: Path, trial: int) -> Graded:
    transcript = structs.replace(transcript, trial=trial)
    if unread:
        write_json(folder / UNREAD, unread, durable=True)
    write_json(folder / TRANSCRIPT, transcript, durable=True)
    return graded_transcript(episode, transcript)


def _line(result: SessionResult) -> str:
    why = next((f"{each.words}: {each.why}" for each in result.failed), result.error and result.error.message)
    return f"{result.task}#{result.trial} {result.outcome}." + (f" {clip(why, 300)}" if why else "")
