"""The conversations in files of any recorded format, read without holding a file in memory."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.errors import EvalctlError, Problem, invalid, storage_failed
from evalctl.conversation.recorded.formats.message_list import (
    CONVERSATION_KEYS,
    list_key,
    own_id,
)
from evalctl.conversation.recorded.formats.messages.reading import is_message
from evalctl.conversation.recorded.joining.groups import read_group
from evalctl.conversation.recorded.joining.store import LoneMessage, PieceStore
from evalctl.conversation.recorded.reader import format_of, holds_spans, read_spans, read_whole, webhook_event
from evalctl.conversation.recorded.reports import require_whole_report
from evalctl.conversation.recorded.steps import ConversationLog, Malformed, Place, Reading
from evalctl.domain.world.values import maps
from evalctl.files.document import Keys, spell_path
from evalctl.files.formats.json_records import JsonRecord, read_records
from evalctl.files.hashing import short_hash
from evalctl.files.limits import MAX_ROW_PROBLEMS

_NOTHING_FOUND = (
    "No conversation was found. Spans hold one only if a model's calls were recorded with their messages."
)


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


def read_conversations(files: Sequence[str], *, skip_unreadable: bool = False) -> Iterator[FoundConversation]:
    """Yields conversations until a record cannot be read, and then raises one error for all such records.

    Those that are spread over records come last, once every file has been read. With `skip_unreadable`, a
    conversation that cannot be read is yielded with no steps. A record that may be a piece of any other
    conversation is still an error.
    """
    try:
        with closing(PieceStore()) as store:
            yield from _FileReader(store, skip_unreadable).read(files)
    except sqlite3.OperationalError as error:
        raise storage_failed(
            OSError(f"the spans cannot be sorted in the temporary directory ({error})")
        ) from None


class _FileReader:
    """One reading of some files, which gathers the problems of all their records."""

    def __init__(self, store: PieceStore, skip_unreadable: bool) -> None:
        self._store, self._skip_unreadable = store, skip_unreadable
        # The records that were skipped and are in no known format, which may be broken spans.
        self._strays: list[Problem] = []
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
        if not self._store.is_empty():
            self._problems += self._strays
        elif not self._problems:
            yield from (_skipped(each, f"{Path(each.file).stem}-line-{each.line}") for each in self._strays)
        # With a record missing, the rest of its conversation would be refused for the wrong reason.
        for group in () if self._problems else self._store.groups():
            try:
                if (reading := read_group(group)) is not None:
                    yield _found(reading, group.id, group.pieces[0].place)
            except Malformed as fault:
                yield from self._unreadable(_problem(fault, group.pieces[0].place), group.id)

    def _file(self, file: str) -> Iterator[FoundConversation]:
        try:
            yield from self._records(file)
        except EvalctlError as error:
            self._problems = list(dict.fromkeys([*self._problems, *error.problems]))
        self._stop_if_too_many()

    def _records(self, file: str) -> Iterator[FoundConversation]:
        number, unknown, stem = 0, list[Problem](), Path(file).stem
        self._thread = f"{file}\0{stem}-1"
        on_bad_line = self._strays.append if self._skip_unreadable else None
        for number, record in enumerate(read_records(Path(file), file, on_bad_line), 1):
            place, position = Place(file, record.line), f"{stem}-{number}"
            try:
                yield from self._record(record, place, position)
            except Malformed as fault:
                yield from self._bad_record(record.value, _problem(fault, place), position, unknown)
        if number == 0:
            self._problems.append(Problem(file, None, "", "The file holds no records."))
        # A file with nothing in a known format may hold any number of conversations.
        (self._problems if len(unknown) == number else self._strays).extend(unknown)

    def _bad_record(
        self, value: Any, problem: Problem, id: str, unknown: list[Problem]
    ) -> list[FoundConversation]:
        """Skips a record only if it is one whole conversation. One in no known format goes to `unknown`."""
        if self._skip_unreadable and (holds_spans(value) or _holds_records(value)):
            self._problems.append(problem)
        elif self._skip_unreadable and not (webhook_event(value) or format_of(value)):
            unknown.append(problem)
        else:
            return self._unreadable(problem, id)
        return []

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
        found, log = _found(reading, reading.id or position, place), reading.log
        if format is not None and format.event is not None:
            require_whole_report(value, reading, keys)
            # A platform may report the end of one call twice.
            if (report := short_hash([found.id, log])) in self._reported:
                return
            self._reported.add(report)
        yield found

    def _unreadable(self, problem: Problem, id: str) -> list[FoundConversation]:
        if self._skip_unreadable:
            return [_skipped(problem, id)]
        self._problems.append(problem)
        self._stop_if_too_many()
        return []

    def _stop_if_too_many(self) -> None:
        if len(self._problems) >= MAX_ROW_PROBLEMS:
            raise self._error() from None

    def _error(self) -> EvalctlError:
        return invalid(
            sorted(self._problems, key=lambda each: (each.file, each.line or 0))[:MAX_ROW_PROBLEMS]
        )


def _holds_records(value: Any) -> bool:
    """Whether it wraps conversations, as a page of an export does, and so cannot count as one."""
    lists = (
        each for _, fields in maps({"record": value}) for each in fields.values() if isinstance(each, list)
    )
    return any(sum(map(_is_conversation, each)) > 1 for each in lists)


def _is_conversation(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(each, dict) and is_message(each) for each in value)
    is_other = not isinstance(value, dict) or (is_message(value) and list_key(value) is None)
    return not is_other and bool(format_of(value) or webhook_event(value))


def _found(reading: Reading, id: str, place: Place) -> FoundConversation:
    return FoundConversation(
        id=id,
        file=place.file,
        line=place.line,
        started=reading.started,
        system_prompt=reading.system_prompt,
        log=reading.log,
    )


def _problem(fault: Malformed, place: Place) -> Problem:
    at = fault.place or place
    return Problem(at.file, at.line, spell_path(fault.keys), fault.message)


def _skipped(problem: Problem, id: str) -> FoundConversation:
    log = ConversationLog((), unreadable=str(problem))
    return FoundConversation(id=id, file=problem.file, line=problem.line or 1, log=log)
