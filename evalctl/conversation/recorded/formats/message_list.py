"""A whole conversation as one list of messages: bare, in a record, or in a record of tau-bench's."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from msgspec import UNSET, Struct, structs

from evalctl.conversation.callers.prompt import STOP
from evalctl.conversation.recorded.entries import Answered, Called, CallId, Entry, Said, system_prompt
from evalctl.conversation.recorded.formats.messages.payloads import read_reply
from evalctl.conversation.recorded.formats.messages.reading import (
    NAMES_CALLS,
    read_instructions,
    read_messages,
)
from evalctl.conversation.recorded.steps import (
    ConversationLog,
    Format,
    Malformed,
    Reading,
    RecordedCall,
    RecordedStep,
    as_id,
    shaped,
)
from evalctl.conversation.recorded.times import iso_time
from evalctl.domain.events import AgentMessage, CallerMessage
from evalctl.domain.world.values import leaves
from evalctl.files.document import Keys

CONVERSATION_KEYS = ("conversation_id", "thread_id", "session_id", "call_id", "chat_id")
NO_EARLIER_CALL = "This result answers no earlier call. Check its tool_call_id."

_LIST_KEYS = ("traj", "messages", "input", "items")
_REPLY_KEYS = ("output", "response", "outputs", "completion", "reply")
_TIME_KEYS = ("now", "started_at", "start_time", "timestamp", "created_at")
# How tau-bench's `react` and `act` strategies write a step, as text that only their own parser can read.
_ACTION_AS_TEXT = re.compile(r'Action:\s*\{\s*"name"')


class _TauBenchInfo(Struct, frozen=True):
    """What a tau-bench record says of how its episode ended."""

    reward_info: Any = None
    error: Any = None


class _TauBenchRecord(Struct, frozen=True):
    """A recorded conversation, as tau-bench writes it."""

    traj: list[Any]
    info: _TauBenchInfo | None = None


def read_steps(messages: Any, keys: Keys) -> tuple[RecordedStep, ...]:
    """The steps of a list of messages. `keys` are where the record has its messages. Raises Malformed."""
    return _read_list(messages, keys).log_with_agent().steps


def steps_of(entries: Sequence[Entry]) -> tuple[RecordedStep, ...]:
    """Gives each call its result. Raises Malformed."""
    steps: list[RecordedStep] = []
    # Each call that has no result yet, the latest message's first: its id, and where it is in `steps`.
    # Real logs reuse ids.
    waiting: list[tuple[CallId, int]] = []
    in_batch = 0
    # For each result, how many steps came before it.
    results_at: list[int] = []
    for entry in entries:
        if isinstance(entry, Said):
            steps += filter(None, [speech_of(entry)])
        elif isinstance(entry, Called):
            in_batch = in_batch + 1 if entry.same_batch else 0
            waiting.insert(in_batch, (entry.id, len(steps)))
            steps.append(RecordedCall(entry.tool, entry.args, same_batch=entry.same_batch or UNSET))
        else:
            index = _answered(entry, waiting)
            steps[index] = structs.replace(steps[index], answer=entry.text, failed=entry.failed or UNSET)
            results_at.append(len(steps))
            _join_batch(steps, index, results_at[bisect_right(results_at, index)])
    return tuple(steps)


def speech_of(said: Said) -> RecordedStep | None:
    if said.role == "user" and (text := said.text.replace(STOP, "").strip()):
        return CallerMessage(text)
    return AgentMessage(said.text) if said.role == "assistant" else None


def list_key(record: Any) -> str | None:
    """Where a record has its messages."""
    return next(
        (key for key in _LIST_KEYS if isinstance(record, dict) and isinstance(record.get(key), list)), None
    )


def own_id(record: dict[str, Any], names: Sequence[str]) -> str | None:
    """The first of these ids that the record or its `metadata` has, in snake case or camel case."""
    holders = [record, *([record["metadata"]] if isinstance(record.get("metadata"), dict) else [])]
    spellings = (key for name in names for key in (name, name.replace("_id", "Id")))
    return next(filter(None, (as_id(holder.get(key)) for key in spellings for holder in holders)), None)


def own_time(record: dict[str, Any]) -> str | None:
    return next(filter(None, (iso_time(record[key]) for key in _TIME_KEYS if key in record)), None)


def _answered(result: Answered, waiting: list[tuple[CallId, int]]) -> int:
    found = next((each for each in waiting if result.answers(each[0])), None)
    if found is None:
        raise Malformed(result.keys, NO_EARLIER_CALL)
    waiting.remove(found)
    return found[1]


def _join_batch(steps: list[RecordedStep], first: int, next_result: int) -> None:
    """Some logs give each call of one reply a message of its own, and only then list the results."""
    for index in range(first + 1, next_result):
        if isinstance(step := steps[index], RecordedCall):
            steps[index] = structs.replace(step, same_batch=True)


def _reading(entries: list[Entry], messages: list[Any], keys: Keys) -> Reading:
    log = ConversationLog(steps_of(entries))
    has_turn = any(isinstance(each, dict) and each.get("role") == "assistant" for each in messages)
    return Reading(
        log, system_prompt=system_prompt(entries), agentless=None if log.has_agent or has_turn else keys
    )


def _read_list(messages: Any, keys: Keys = ()) -> Reading:
    return _reading(read_messages(messages, keys), messages, keys)


def _read_tau_bench(value: dict[str, Any]) -> Reading:
    """Of `reward_info`, only its presence is looked at: an episode that ended has one."""
    if "messages" in value:
        raise Malformed((), 'A record takes "messages" or "traj", and not both.')
    record = shaped(value, _TauBenchRecord)
    info = record.info or _TauBenchInfo()
    if info.error is not None and not record.traj:
        return Reading(ConversationLog((), failure=str(info.error)))
    entries = read_messages(record.traj, ("traj",))
    delivered = [entry for entry in entries if not (isinstance(entry, Said) and entry.beside_calls)]
    reading = _reading(delivered, record.traj, ("traj",))
    if any(
        isinstance(step, AgentMessage) and _ACTION_AS_TEXT.search(step.text) for step in reading.log.steps
    ):
        message = "The agent's actions are written as text. Only the tool-calling strategy can be replayed."
        raise Malformed(("traj",), message)
    return structs.replace(reading, log=ConversationLog(reading.log.steps, ran_out=info.reward_info is None))


def _has_text(value: Any) -> bool:
    return any(isinstance(leaf, str) and leaf for _, leaf in leaves(value))


def _read_request(record: dict[str, Any], key: str) -> Reading:
    """A log of the last request has the last reply beside the messages."""
    entries = read_instructions(record.get("system") or record.get("instructions"))
    entries += read_messages(record[key], (key,))
    if not (entries and isinstance(last := entries[-1], Said) and last.role == "assistant"):
        if record.get("choices"):
            entries += read_reply({"choices": record["choices"]}, ())
        elif name := next((name for name in _REPLY_KEYS if _has_text(record.get(name))), None):
            entries += read_reply(record[name], (name,))
    calls = sum(isinstance(entry, Called) for entry in entries)
    for name, listed in record.items():
        if isinstance(listed, list) and len(listed) > calls and NAMES_CALLS.search(name):
            raise Malformed((name,), "This may hold calls that the messages lack. Put each in its message.")
    return _reading(entries, record[key], (key,))


def _read_record(record: dict[str, Any]) -> Reading:
    key = list_key(record) or "messages"
    reading = _read_tau_bench(record) if "traj" in record else _read_request(record, key)
    id = own_id(record, (*CONVERSATION_KEYS, "id", "trace_id"))
    return structs.replace(reading, id=id, started=own_time(record))


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and ("traj" in value or list_key(value) is not None)


LIST = Format("a list of messages", lambda value: isinstance(value, list), _read_list)
RECORD = Format('a record with "messages"', _is_record, _read_record)
