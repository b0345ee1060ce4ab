"""The conversations in files of any recorded format, read without holding a file in memory."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.errors import EvalctlError, Problem, invalid, storage_failed
from evalctl.conversation.recorded.entries import system_prompt
from evalctl.conversation.recorded.formats.message_list import (
    CONVERSATION_KEYS,
    list_key,
    own_id,
    own_time,
    steps_of,
)
from evalctl.conversation.recorded.formats.messages.reading import is_message, read_message
from evalctl.conversation.recorded.joining.conversation import join_spans
from evalctl.conversation.recorded.joining.store import LoneMessage, PieceStore
from evalctl.conversation.recorded.reader import format_of, holds_spans, read_spans, read_whole, webhook_event
from evalctl.conversation.recorded.steps import ConversationLog, Malformed, Place, Reading, RecordedCall
from evalctl.domain.events import CallerMessage
from evalctl.files.document import Keys, spell_path
from evalctl.files.formats.json_records import JsonRecord, read_records
from evalctl.files.hashing import short_hash
from evalctl.files.limits import MAX_ROW_PROBLEMS

_NOTHING_FOUND = (
    "No conversation was found. Spans hold one only if a model's calls were recorded with their messages."
)
_NO_AGENT = "The agent says and does nothing in it, so there is no agent to grade."
_NO_CALLS = "This report has the words alone, so the agent's calls are not known. Export the whole call."


class FoundConversation(Struct, frozen=True, kw_only=True):
    """One conversation, and where its first record is.

    `id` is the trace's own, or else is made of the file's name and the record's position. Two conversations
    can have the same one. `started` is an ISO time. It and `system_prompt` are None unless recorded.
    """

    id: str
    file: str
    line: int
    started: str | None = None
    system_prompt: str | None = None
    log: ConversationLog


def read_conversations(files: Sequence[str]) -> Iterator[FoundConversation]:
    """Yields conversations until a record cannot be read, and then raises one error for all such records.

    Those that are spread over records come last, once every file has been read.
    """
    try:
        with closing(PieceStore()) as store:
            yield from _Files(store).read(files)
    except sqlite3.OperationalError as error:
        raise storage_failed(
            OSError(f"the spans cannot be sorted in the temporary directory ({error})")
        ) from None


class _Files:
    """One reading of some files."""

    def __init__(self, store: PieceStore) -> None:
        self._store = store
        self._problems: list[Problem] = []
        self._reported: set[str] = set()
        # The conversation of the last lone message, which is that of the next unless it names another.
        self._thread = ""

    def read(self, files: Sequence[str]) -> Iterator[FoundConversation]:
        is_empty = True
        for found in self._all(files):
            is_empty = False
            if not self._problems:
                yield found
        if self._problems:
            raise self._error()
        if is_empty:
            raise invalid([Problem(file, None, "", _NOTHING_FOUND) for file in files[:MAX_ROW_PROBLEMS]])

    def _all(self, files: Sequence[str]) -> Iterator[FoundConversation]:
        for file in files:
            yield from self._file(file)
        # With a record missing, the rest of its conversation would be refused for the wrong reason.
        for id, pieces in () if self._problems else self._store.groups():
            first = pieces[0]
            with self._noting(first.place):
                reading = _of_messages(pieces) if isinstance(first, LoneMessage) else join_spans(pieces)
                if reading is not None:
                    yield _found(
                        reading,
                        id.rpartition("\0")[2],
                        first.place,
                        () if isinstance(first, LoneMessage) else first.keys,
                    )

    def _file(self, file: str) -> Iterator[FoundConversation]:
        number, stem = 0, Path(file).stem
        self._thread = f"{file}\0{stem}-1"
        try:
            for number, record in enumerate(read_records(Path(file), file), 1):
                with self._noting(place := Place(file, record.line)):
                    yield from self._record(record, place, f"{stem}-{number}")
        except EvalctlError as error:
            self._problems = list(dict.fromkeys([*self._problems, *error.problems]))
        else:
            if number == 0:
                self._problems.append(Problem(file, None, "", "The file holds no records."))
        if len(self._problems) >= MAX_ROW_PROBLEMS:
            raise self._error()

    def _record(self, record: JsonRecord, place: Place, position: str) -> Iterator[FoundConversation]:
        value, keys = record.value, record.keys
        if isinstance(value, dict) and is_message(value) and list_key(value) is None:
            # The `call_id` of a Responses item is that of its tool call.
            names = [key for key in CONVERSATION_KEYS if key != "call_id" or "role" in value]
            self._thread = own_id(value, names) or self._thread
            self._store.add_message(LoneMessage(value, keys, place), self._thread)
        elif holds_spans(value):
            for span in read_spans(value, keys):
                span.place, span.trace = place, span.trace or f"{place.file}\0{position}"
                self._store.add_span(span)
        elif (event := webhook_event(value)) is None:
            yield from self._whole(value, keys, place, position)
        elif event.is_end:
            yield from self._whole(value[event.key], (*keys, event.key), place, position)

    def _whole(self, value: Any, keys: Keys, place: Place, position: str) -> Iterator[FoundConversation]:
        reading, format = read_whole(value, keys), format_of(value)
        found = _found(reading, reading.id or position, place, keys)
        if format is not None and format.event is not None:
            log = reading.log
            if (
                log.steps
                and not log.lists_calls
                and not any(isinstance(step, RecordedCall) for step in log.steps)
            ):
                raise Malformed(keys, _NO_CALLS)
            # A platform may report the end of one call twice.
            if (report := short_hash([found.id, log])) in self._reported:
                return
            self._reported.add(report)
        yield found

    @contextmanager
    def _noting(self, place: Place) -> Iterator[None]:
        try:
            yield
        except Malformed as fault:
            at = fault.place or place
            self._problems.append(Problem(at.file, at.line, spell_path(fault.keys), fault.message))
            if len(self._problems) >= MAX_ROW_PROBLEMS:
                raise self._error() from None

    def _error(self) -> EvalctlError:
        return invalid(
            sorted(self._problems, key=lambda each: (each.file, each.line or 0))[:MAX_ROW_PROBLEMS]
        )


def _of_messages(messages: list[LoneMessage]) -> Reading:
    """Each message's keys start with its number here, so that a fault can be traced to its line."""
    try:
        entries = [
            entry for index, each in enumerate(messages) for entry in read_message(each.value, (index,))
        ]
        log = ConversationLog(steps_of(entries))
    except Malformed as fault:
        message = messages[int(fault.keys[0])]
        raise Malformed((*message.keys, *fault.keys[1:]), fault.message, message.place) from None
    return Reading(log, None, own_time(messages[0].value), system_prompt(entries))


def _found(reading: Reading, id: str, place: Place, keys: Keys) -> FoundConversation:
    log = reading.log
    if log.failure is None and all(isinstance(step, CallerMessage) for step in log.steps):
        raise Malformed(keys, _NO_AGENT)
    return FoundConversation(
        id=id,
        file=place.file,
        line=place.line,
        started=reading.started,
        system_prompt=reading.system_prompt,
        log=log,
    )
