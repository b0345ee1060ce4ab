"""What a model's messages are read into, whichever way they are written: words, calls and results."""

import json
from collections.abc import Callable, Iterable
from typing import Any, Literal

from msgspec import Struct

from evalctl.files.document import Keys
from evalctl.models.wire import make_call

CallId = str | int | None


class Said(Struct, frozen=True):
    """The words of one message. `beside_calls` says that the message also calls tools."""

    role: Literal["system", "user", "assistant"]
    text: str
    beside_calls: bool = False


class Called(Struct, frozen=True):
    """A tool call. `same_batch` says that its message has a call just before it."""

    id: CallId
    tool: str
    args: Any
    same_batch: bool = False


class Answered(Struct, frozen=True):
    """The result of the call with this id. `keys` are where the record has it."""

    id: CallId
    text: str
    keys: Keys
    failed: bool = False

    def answers(self, call: CallId) -> bool:
        return None in (self.id, call) or self.id == call


Entry = Said | Called | Answered
# Reads one typed part of a message, at these keys. Words come back as text, since a part has no role.
PartReader = Callable[[dict[str, Any], Keys], Iterable[str | Called | Answered]]


def called(id: CallId, tool: str, arguments: Any) -> Called:
    """A call, from its parts as a format has them. The arguments may be JSON text."""
    return Called(id, tool, make_call("-", tool, arguments).arguments)


def result_text(content: Any) -> str:
    match content:
        case str():
            return content
        case [{"type": "text" | "input_text", "text": str()}, *_]:
            return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return json.dumps(content, ensure_ascii=False)


def passed_over(*kinds: str) -> dict[str, PartReader]:
    """The readers of parts that hold neither a call nor a word that was said."""
    return dict.fromkeys(kinds, lambda part, keys: ())


def is_callers(entry: Entry) -> bool:
    return isinstance(entry, Said) and entry.role == "user"


def is_agents(entry: Entry) -> bool:
    return isinstance(entry, Called) or (isinstance(entry, Said) and entry.role == "assistant")


def without_system_prompt(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if not (isinstance(entry, Said) and entry.role == "system")]


def system_prompt(entries: Iterable[Entry]) -> str | None:
    texts = (entry.text for entry in entries if isinstance(entry, Said) and entry.role == "system")
    return "\n".join(texts) or None
