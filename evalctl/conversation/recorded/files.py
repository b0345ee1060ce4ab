"""The conversations in files of any recorded format."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from evalctl.contract.errors import Problem, invalid
from evalctl.conversation.recorded.reader import read_conversation
from evalctl.conversation.recorded.steps import ConversationLog, Malformed
from evalctl.files.document import spell_path
from evalctl.files.formats.json_records import parse_records
from evalctl.files.limits import MAX_ROW_PROBLEMS
from evalctl.files.text import read_text


class FoundConversation(Struct, frozen=True, kw_only=True):
    """One conversation, and where its first record is.

    `id` is the trace's own, or else is made of the file's name and the record's position. Two conversations
    can have the same one. `started` is an ISO time. It and `system_prompt` are None unless they were recorded.
    """

    id: str
    file: str
    line: int
    started: str | None = None
    system_prompt: str | None = None
    log: ConversationLog


def read_conversations(files: Sequence[str]) -> Iterator[FoundConversation]:
    """Yields what can be read, and then raises one error for the records that cannot."""
    problems: list[Problem] = []
    for file in files:
        for number, record in enumerate(parse_records(read_text(Path(file), file), file), 1):
            value = record.value
            key = next((k for k in ("messages", "traj") if isinstance(value, dict) and k in value), None)
            try:
                log = read_conversation(value[key], key) if key else read_conversation(value)
            except Malformed as fault:
                path = spell_path((*record.keys, *fault.keys))
                problems.append(Problem(file, record.line, path, fault.message))
                continue
            name = value.get("conversation_id") if isinstance(value, dict) else None
            yield FoundConversation(
                id=name or f"{Path(file).stem}-{number}", file=file, line=record.line, log=log
            )
    if problems:
        raise invalid(problems[:MAX_ROW_PROBLEMS])
