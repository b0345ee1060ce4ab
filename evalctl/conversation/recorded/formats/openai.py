"""OpenAI-style messages, as the steps of a conversation."""

import json
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import UNSET, Struct, structs

from evalctl.contract.suggest import suggestion
from evalctl.conversation.callers.prompt import STOP
from evalctl.conversation.recorded.steps import (
    ConversationLog,
    Format,
    Malformed,
    RecordedCall,
    RecordedStep,
    shaped,
)
from evalctl.domain.events import AgentMessage, CallerMessage
from evalctl.files.document import Keys
from evalctl.models.wire import make_call

# The kinds of content part, and where each has its text. Any other kind might hide a call.
_PARTS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_UNREAD_PARTS = ("image_url", "input_audio", "file", "thinking", "reasoning")


class _FunctionCall(Struct, frozen=True):
    """The tool and the arguments of a recorded call."""

    name: str
    arguments: Any = None


class _ToolCall(Struct, frozen=True):
    """One entry of a message's `tool_calls`."""

    function: _FunctionCall
    id: str | int | None = None


class RecordedMessage(Struct, frozen=True):
    """One OpenAI-style message."""

    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Any = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None
    function_call: _FunctionCall | None = None
    tool_call_id: str | int | None = None

    @property
    def calls(self) -> list[_ToolCall]:
        return self.tool_calls or ([] if self.function_call is None else [_ToolCall(self.function_call)])


def read_steps(
    keys: Keys, messages: list[RecordedMessage], *, delivers_beside_calls: bool
) -> tuple[RecordedStep, ...]:
    """`keys` are where the record has its messages. Raises Malformed."""
    if not any(message.role == "assistant" for message in messages):
        raise Malformed(keys, "No message is the assistant's, so there is no agent to grade.")
    steps: list[RecordedStep] = []
    # Each call that has no result yet: its id, and where it is in `steps`. Real logs reuse ids.
    waiting: list[tuple[str | int | None, int]] = []
    # For each result, how many steps came before it.
    results_at: list[int] = []
    for index, message in enumerate(messages):
        if message.calls and message.role != "assistant":
            raise Malformed((*keys, index, "role"), "Only an assistant's message can call tools.")
        if message.role == "user":
            if text := _text(message.content, (*keys, index, "content")).replace(STOP, "").strip():
                steps.append(CallerMessage(text))
        elif message.role == "assistant":
            text = _text(message.content, (*keys, index, "content")) or message.refusal or ""
            if text and (delivers_beside_calls or not message.calls):
                steps.append(AgentMessage(text))
            fresh: list[tuple[str | int | None, int]] = []
            for call in message.calls:
                made = make_call(call.id, call.function.name, call.function.arguments)
                steps.append(RecordedCall(made.name, made.arguments, same_batch=True if fresh else UNSET))
                fresh.append((call.id, len(steps) - 1))
            waiting = fresh + waiting
        elif message.role in ("tool", "function"):
            found = next((each for each in waiting if _answers(message, each[0])), None)
            if found is None:
                raise Malformed(
                    (*keys, index), "This result answers no earlier call. Check its tool_call_id."
                )
            waiting.remove(found)
            steps[found[1]] = structs.replace(steps[found[1]], answer=_answer(message.content))
            results_at.append(len(steps))
            _join_batch(steps, found[1], results_at[bisect_right(results_at, found[1])])
    return tuple(steps)


def _join_batch(steps: list[RecordedStep], first: int, next_result: int) -> None:
    """Some logs give each call of one reply a message of its own, and only then list the results."""
    for index in range(first + 1, next_result):
        if isinstance(step := steps[index], RecordedCall):
            steps[index] = structs.replace(step, same_batch=True)


def _answers(result: RecordedMessage, call_id: str | int | None) -> bool:
    return None in (result.tool_call_id, call_id) or result.tool_call_id == call_id


def _answer(content: Any) -> str:
    match content:
        case str():
            return content
        case [{"type": "text", "text": str()}, *_]:
            return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return json.dumps(content, ensure_ascii=False)


def _text(content: Any, keys: Keys) -> str:
    if isinstance(content, list):
        return "\n".join(_texts(content, keys))
    if content is not None and not isinstance(content, str):
        raise Malformed(keys, "This must be text, a list of parts, or null.")
    return content or ""


def _texts(parts: list[Any], keys: Keys) -> Iterator[str]:
    for index, part in enumerate(parts):
        kind = str(part.get("type")) if isinstance(part, dict) else None
        if kind in _UNREAD_PARTS:
            continue
        if kind not in _PARTS:
            hint = " Calls go in tool_calls." if kind and "tool" in kind else suggestion(kind or "", _PARTS)
            raise Malformed((*keys, index), f"This is not an OpenAI-style part with a known type.{hint}")
        if not isinstance(text := part.get(_PARTS[kind]), str):
            raise Malformed((*keys, index, _PARTS[kind]), "This must be text.")
        yield text


def _read(value: Any) -> ConversationLog:
    """A harness may have left the calls out, or have named them as its own tools are named."""
    messages = shaped(value, list[RecordedMessage])
    return ConversationLog(read_steps((), messages, delivers_beside_calls=True))


FORMAT = Format("a list of OpenAI-style messages", lambda value: isinstance(value, list), _read)
