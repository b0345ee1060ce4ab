"""Conversations as text, with a line for each message.

Help desks and chat apps each export people's chats in a layout of their own, which is found here by its keys.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from evalctl.conversation.recorded.formats.messages.payloads import parsed
from evalctl.conversation.recorded.steps import RecordedCall, RecordedStep
from evalctl.domain.events import CallerMessage
from evalctl.domain.world.values import as_text, leaves

# Keys are compared in lower case, without underscores.
_SPEAKERS = ("role", "speaker", "from", "author", "sender", "participant", "user", "name")
_TEXTS = ("content", "text", "message", "body", "utterance", "value", "parts")
_THREADS = ("conversationid", "sessionid", "chatid", "threadid", "ticketid", "callid", "dialogueid")
_TURNS = ("messages", "turns", "transcript", "conversation", "dialogue", "dialog", "chat", "original")
_OF_A_CALL = re.compile("tool|function", re.IGNORECASE)
# This many characters of other fields are sent with the shortest of chats. They may name its order.
_FEW_FIELDS = 500


class ChatText(Struct, frozen=True):
    """One conversation. `left_out` counts the characters of metadata that would have outweighed its turns."""

    text: str
    left_out: int = 0


def chat_text(steps: Sequence[RecordedStep]) -> ChatText:
    """The text of a conversation in one of the recorded formats."""
    lines = []
    for step in steps:
        if not isinstance(step, RecordedCall):
            lines.append(f"{'user' if isinstance(step, CallerMessage) else 'assistant'}: {step.text}")
            continue
        lines.append(f"assistant calls {step.tool}: {_words(step.args)}")
        if step.answer is not None:
            result = parsed(step.answer)
            shown = "; ".join(_fields(result)) if isinstance(result, dict | list) else as_text(result)
            lines.append(f"{step.tool} {'fails' if step.failed is True else 'returns'}: {shown}")
    return ChatText("\n".join(lines))


def conversations(log: Any) -> Iterator[ChatText]:
    """Each conversation in a log, wherever it is nested. A few fields beside its messages come along."""
    if isinstance(log, list):
        if _are_messages(log):
            yield from (_rendered([], thread) for thread in _threads(log))
        else:
            yield from (text for item in log for text in conversations(item))
    elif isinstance(log, dict):
        if (key := _turns_key(log)) is None:
            yield from (text for item in log.values() for text in conversations(item))
            return
        about = [*_fields({name: item for name, item in log.items() if name != key})]
        turns = log[key]
        yield from (
            _rendered(about, each) for each in ([[turns]] if isinstance(turns, str) else _threads(turns))
        )


def _key(record: Any, names: tuple[str, ...]) -> str | None:
    if not isinstance(record, dict):
        return None
    keys = {key.lower().replace("_", ""): key for key, value in record.items() if value is not None}
    return next((keys[name] for name in names if name in keys), None)


def _turns_key(record: dict[str, Any]) -> str | None:
    named = _key(record, _TURNS)
    turns = None if named is None else record[named]
    if isinstance(turns, str) and "\n" in turns.strip():
        return named
    if isinstance(turns, list) and turns and all(map(_is_plain_turn, turns)):
        return named
    keys = [key for key, item in record.items() if isinstance(item, list) and _are_messages(item)]
    return named if named in keys else next(iter(keys), None)


def _is_plain_turn(turn: Any) -> bool:
    """A line of text, or a speaker and a line."""
    return isinstance(turn, str) or (isinstance(turn, list) and all(isinstance(part, str) for part in turn))


def _are_messages(items: list[Any]) -> bool:
    """Joins and other events may stand among them. A record with turns of its own is a conversation."""
    if not any(_key(item, _TEXTS) for item in items):
        return False
    return not any(
        _turns_key(item) not in (None, _key(item, _TEXTS)) for item in items if isinstance(item, dict)
    )


def _threads(messages: list[Any]) -> list[list[Any]]:
    threads: dict[str, list[Any]] = {}
    thread = next((as_text(each[key]) for each in messages if (key := _key(each, _THREADS))), "")
    for message in messages:
        thread = as_text(message[key]) if (key := _key(message, _THREADS)) else thread
        threads.setdefault(thread, []).append(message)
    return list(threads.values())


def _rendered(about: list[str], messages: list[Any]) -> ChatText:
    whole = "\n".join([*about, *map(_line, messages)])
    turns = "\n".join(filter(None, (_line(_bare(message)) for message in messages)))
    metadata = len(whole) - len(turns)
    return ChatText(turns, metadata) if metadata > max(len(turns), _FEW_FIELDS) else ChatText(whole)


def _bare(message: Any) -> Any:
    """Its speaker, its words and its tool calls."""
    if not isinstance(message, dict):
        return message
    kept = (_key(message, _SPEAKERS), _key(message, _TEXTS))
    bare = {key: item for key, item in message.items() if key in kept or _OF_A_CALL.search(key)}
    if kept[0] is not None and isinstance(speaker := bare[kept[0]], dict):
        bare[kept[0]] = {
            key: item for key, item in speaker.items() if key.lower() in ("name", "role", "type")
        }
    return bare


def _line(message: Any) -> str:
    if not isinstance(message, dict):
        return ": ".join(as_text(part) for _, part in leaves(message))
    speaker, text = _key(message, _SPEAKERS), _key(message, _TEXTS)
    rest = "; ".join(_fields({key: item for key, item in message.items() if key not in (speaker, text)}))
    said = ": ".join(_words(message[key]) for key in (speaker, text) if key is not None)
    return f"{said} [{rest}]" if rest else said


def _words(value: Any) -> str:
    """Text, or the parts that an API splits it into."""
    if isinstance(value, list):
        return " ".join(map(_words, value))
    if not isinstance(value, dict):
        return as_text(value)
    is_text = isinstance(value.get("text"), str) and value.keys() <= {"type", "text"}
    return value["text"] if is_text else "; ".join(_fields(value))


def _fields(record: dict[str, Any] | list[Any]) -> list[str]:
    """Strings are not escaped and keep their names, since the scrubber reads both."""
    found = ((".".join(map(str, keys)), as_text(value)) for keys, value in leaves(record))
    return sorted(f"{name}: {text}" for name, text in found if text)
