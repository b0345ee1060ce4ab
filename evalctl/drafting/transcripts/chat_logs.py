"""JSON and JSON Lines chat logs, as text with a line for each message."""

from collections.abc import Iterator
from typing import Any

from evalctl.domain.world.values import as_text, leaves

# Keys are compared in lower case, without underscores.
_SPEAKERS = ("role", "speaker", "from", "author", "sender", "participant", "user", "name")
_TEXTS = ("content", "text", "message", "body", "utterance", "value", "parts")
_THREADS = ("conversationid", "sessionid", "chatid", "threadid", "ticketid", "callid", "dialogueid")
_TURNS = ("messages", "turns", "transcript", "conversation", "dialogue", "dialog", "chat", "original")


def conversations(log: Any) -> Iterator[str]:
    """Each conversation in a log, wherever it is nested. The fields beside its messages come along."""
    if isinstance(log, list):
        if _are_messages(log):
            yield from map(_rendered, _threads(log))
        else:
            yield from (text for item in log for text in conversations(item))
    elif isinstance(log, dict):
        if (key := _turns_key(log)) is None:
            yield from (text for item in log.values() for text in conversations(item))
            return
        about = [*_fields({name: item for name, item in log.items() if name != key})]
        turns = log[key]
        for text in [turns] if isinstance(turns, str) else map(_rendered, _threads(turns)):
            yield "\n".join([*about, text])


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


def _rendered(messages: list[Any]) -> str:
    return "\n".join(map(_line, messages))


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


def _fields(record: dict[str, Any]) -> list[str]:
    """Strings are not escaped and keep their names, since the scrubber reads both."""
    found = ((".".join(map(str, keys)), as_text(value)) for keys, value in leaves(record))
    return sorted(f"{name}: {text}" for name, text in found if text)
