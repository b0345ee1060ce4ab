"""A service's answer as data, whether it came whole or as a stream."""

from typing import Any

import httpx
from httpx_sse import EventSource
from msgspec import Struct

from evalctl.conversation.agents.endpoint import RawAnswer
from evalctl.files.formats.json_reader import json_or_text

_EVENT_STREAM = "text/event-stream"
_JSON_LINES = ("application/x-ndjson", "application/ndjson", "application/jsonl", "application/x-jsonlines")


class AnswerPart(Struct, frozen=True):
    """One event of a stream, or all of any other answer. `data` is `text` as JSON, if it is JSON."""

    text: str
    data: Any
    event: str = "message"


class ServiceAnswer(Struct, frozen=True):
    """The answer to one request. `text` is its whole body, for an error to quote."""

    text: str
    parts: list[AnswerPart]
    is_stream: bool
    is_json: bool = False

    @property
    def data(self) -> Any:
        """That of the last part."""
        return self.parts[-1].data if self.parts else None


def read_answer(raw: RawAnswer) -> ServiceAnswer:
    if raw.media_type == _EVENT_STREAM:
        # Some services leave out the blank line after their last event.
        body = httpx.Response(200, headers={"content-type": _EVENT_STREAM}, text=f"{raw.text}\n\n")
        parts = [_part(each.data, each.event) for each in EventSource(body).iter_sse() if each.data]
        return ServiceAnswer(raw.text, parts, is_stream=True)
    if raw.media_type in _JSON_LINES:
        return ServiceAnswer(
            raw.text, [_part(line) for line in raw.text.split("\n") if line.strip()], is_stream=True
        )
    return ServiceAnswer(
        raw.text, [_part(raw.text)], is_stream=False, is_json=raw.media_type.endswith("json")
    )


def _part(text: str, event: str = "message") -> AnswerPart:
    return AnswerPart(text, json_or_text(text), event)
