"""Any JSON API, as the file's `request` and `reply` describe it."""

from typing import Any

from evalctl.conversation.agents.deployed.answer import AnswerPart, ServiceAnswer
from evalctl.conversation.agents.deployed.client import TrialClient
from evalctl.conversation.agents.deployed.format import Stream
from evalctl.conversation.agents.deployed.paths import value_at, values_at
from evalctl.conversation.agents.deployed.templates import fill

_WHOLE = "."
_END_OF_STREAM = "[DONE]"


class ChatProtocol:
    """A conversation with a service that has an API of its own."""

    def __init__(self, client: TrialClient) -> None:
        self._client = client

    async def turn(self, message: str) -> str:
        client = self._client
        answer = await client.post(fill(client.spec.request, client.names))
        text = text_at(client, answer, client.spec.reply or _WHOLE)
        client.take_session(answer, client.spec.session)
        return text


def text_at(client: TrialClient, answer: ServiceAnswer, path: str) -> str:
    """What the agent says, at a path in its answer.

    Null there is silence. A path that leads nowhere is a failure, since the agent may have spoken.
    """
    if answer.is_stream:
        return _streamed_text(client, answer, path)
    if path == _WHOLE and not answer.is_json:
        return answer.text
    texts = _texts(answer.data, path)
    if texts is None:
        raise client.failure(f"answered with no text at `{path}`", answer.text)
    return "\n\n".join(texts)


def _streamed_text(client: TrialClient, answer: ServiceAnswer, path: str) -> str:
    stream = client.spec.stream or Stream()
    for part in answer.parts:
        if _is_error(part):
            raise client.failure("sent an error in its stream", part.text)
    counted = (part for part in answer.parts if _counts(part, stream))
    pieces = ["".join(texts) for part in counted if (texts := _texts(_content(part, path), path))]
    if not pieces:
        raise client.failure(f"streamed no event with text at `{path}`", answer.text)
    return pieces[-1] if stream.take == "last" else "".join(pieces)


def _is_error(part: AnswerPart) -> bool:
    named = (part.event, value_at(part.data, "type"), value_at(part.data, "event"))
    return "error" in named or bool(value_at(part.data, "error"))


def _counts(part: AnswerPart, stream: Stream) -> bool:
    has_values = all(value_at(part.data, path) == wanted for path, wanted in stream.where.items())
    return has_values and stream.event in (None, part.event) and part.text != _END_OF_STREAM


def _content(part: AnswerPart, path: str) -> Any:
    """A bare word such as `42` is not taken for the JSON that it looks like."""
    return part.text if path == _WHOLE and not isinstance(part.data, str | dict) else part.data


def _texts(data: Any, path: str) -> list[str] | None:
    found = values_at(data, path)
    if found is None or not all(isinstance(each, str | None) for each in found):
        return None
    return [each for each in found if each is not None]
