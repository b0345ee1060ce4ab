"""A conversation from production, as a run stores it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from msgspec import Struct, structs

from evalctl.contract.words import clip, printable
from evalctl.conversation.recorded.files import FoundConversation, read_conversations
from evalctl.conversation.recorded.steps import ConversationLog, RecordedCall
from evalctl.domain.world.clock import parse_time, spell_time
from evalctl.files.formats import json_reader
from evalctl.files.hashing import short_hash

TRACE = "trace.json"

_LONGEST_ID = 200
_SHARES_ID = "Another record has its id, and was graded apart. Export one record for each conversation."
# As evalctl's own system prompt states them.
_STATED_TIME = re.compile(r"The current date and time is (\S+), a \w+day\.")
_STATED_CONTEXT = re.compile(r"<context>\n(.*)\n</context>\s*\Z", re.DOTALL)


class Trace(Struct, frozen=True, kw_only=True):
    """One recorded conversation. `now` is the wall-clock time of its start.

    `now` and `system_prompt` are None unless they were recorded.
    """

    id: str
    file: str
    line: int
    now: str | None
    system_prompt: str | None
    log: ConversationLog

    @property
    def calls(self) -> list[RecordedCall]:
        return [step for step in self.log.steps if isinstance(step, RecordedCall)]

    @property
    def context(self) -> Any:
        """What the prompt gives as the context, if it is written as evalctl writes it."""
        if (found := _STATED_CONTEXT.search(self.system_prompt or "")) is None:
            return None
        with suppress(ValueError):
            return json_reader.loads(found[1])
        return found[1]

    def digest(self) -> str:
        """Covers all that a grade rests on."""
        return short_hash([self.now, self.system_prompt, self.log])


class TraceReader:
    """The traces of some files, each under an id of its own.

    Exports overlap, so a conversation that comes again is left out. One that only shares an id has its digest
    added to that id. `digests` has those of the traces so far, and `files_with_calls` the files that have
    shown a tool call.
    """

    def __init__(self, files: Sequence[str], timezone: str | None, *, skip_unreadable: bool = False) -> None:
        self._skip_unreadable = skip_unreadable
        self._files, self._zone = files, ZoneInfo(timezone) if timezone else None
        self.digests: dict[str, str] = {}
        self.files_with_calls: set[str] = set()

    def __iter__(self) -> Iterator[Trace]:
        for found in read_conversations(self._files, skip_unreadable=self._skip_unreadable):
            name = clip(printable(found.id.strip()), _LONGEST_ID)
            digest = (trace := self._trace(found, name)).digest()
            if self.digests.get(name, digest) != digest:
                log = structs.replace(found.log, maybe_partial=_SHARES_ID)
                trace = self._trace(structs.replace(found, log=log), f"{name}-{digest}")
            if trace.calls:
                self.files_with_calls.add(trace.file)
            if trace.id not in self.digests:
                self.digests[trace.id] = digest
                yield trace

    def completed(self, trace: Trace) -> Trace:
        """Once all are read. A file that shows a call in one conversation would show those of the others."""
        if trace.file not in self.files_with_calls:
            return trace
        return structs.replace(trace, log=structs.replace(trace.log, lists_calls=True))

    def _trace(self, found: FoundConversation, id: str) -> Trace:
        stated = _STATED_TIME.search(found.system_prompt or "")
        return Trace(
            id=id,
            file=found.file,
            line=found.line,
            now=stated[1] if stated and parse_time(stated[1]) else self._wall_clock(found.started),
            system_prompt=found.system_prompt,
            log=found.log,
        )

    def _wall_clock(self, started: str | None) -> str | None:
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(started or "")
            if self._zone is not None and moment.tzinfo is not None:
                moment = moment.astimezone(self._zone)
            now = spell_time(moment.replace(tzinfo=None))
            return now if parse_time(now) else None
        return None
