"""What every tracing system's record is read into."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Literal

from msgspec import Struct

from evalctl.conversation.recorded.steps import Malformed, Place
from evalctl.files.document import Keys

# A wrapper is a chain, an agent or a whole trace. A span of no kind only has its place in the tree.
Kind = Literal["model", "tool", "wrapper"] | None


class Payload(Struct, frozen=True):
    """A span's input or output as it was recorded, and where the record has it."""

    value: Any
    keys: Keys


class Span(Struct, kw_only=True, eq=False):
    """One timed piece of work. Its payloads are not read until its conversation is put together.

    Times are seconds since 1970, or 0. `name` and `call_id` are a tool's, and `response_id` a model's.
    `instructions` and `tools` are a model's system prompt and tool definitions, where they stand apart.
    """

    keys: Keys
    trace: str | None
    id: str | None
    parent: str | None = None
    conversation: str | None = None
    start: float = 0.0
    end: float = 0.0
    kind: Kind = None
    name: str = ""
    call_id: str | None = None
    response_id: str | None = None
    error: str | None = None
    input: Payload | None = None
    output: Payload | None = None
    instructions: Any = None
    tools: Any = None
    place: Place | None = None

    def fault(self, message: str, keys: Keys | None = None) -> Malformed:
        return Malformed(self.keys if keys is None else keys, message, self.place)


class SpanFormat(Struct, frozen=True):
    """A tracing system's export. `fits` goes by a record's outline, and `read` raises Malformed."""

    name: str
    fits: Callable[[dict[str, Any]], bool]
    read: Callable[[dict[str, Any], Keys], Iterator[Span]]


def payload(holder: dict[str, Any], keys: Keys, *names: str) -> Payload | None:
    """What the first of these keys holds."""
    name = next((name for name in names if holder.get(name) is not None), None)
    return None if name is None else Payload(holder[name], (*keys, name))


def field(record: dict[str, Any], name: str) -> Any:
    """A record's value under either spelling of a key.

    An API writes its keys in camel case, and its Python client in snake case.
    """
    return record[name] if name in record else record.get(_snake_case(name))


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", r"_\g<0>", name).lower()
