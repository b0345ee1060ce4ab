"""What every recorded format is read into."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Struct, UnsetType, structs

from evalctl.domain.events import AgentMessage, CallerMessage
from evalctl.files.document import Keys
from evalctl.files.shape import flaws
from evalctl.models.wire import make_call

T = TypeVar("T")

Speech = CallerMessage | AgentMessage


class Place(Struct, frozen=True):
    """Where a record starts."""

    file: str
    line: int


class Malformed(Exception):
    """The error for a record that cannot be read, with the way to the fault in it.

    `place` says which record it is, where a conversation has several.
    """

    def __init__(self, keys: Keys, message: str, place: Place | None = None) -> None:
        self.keys, self.message, self.place = keys, message, place


class RecordedCall(Struct, frozen=True, tag="call"):
    """A tool call that a recorded agent made.

    Arguments that are not JSON stay text, which no tool takes. `answer` is the recorded result, if any.
    `same_batch` is as in `ToolCall`, and `failed` says that the format marks the result as an error. Each is
    unset rather than false, which keeps it out of the record's hash.
    """

    tool: str
    args: Any
    answer: str | None = None
    same_batch: Literal[True] | UnsetType = UNSET
    failed: Literal[True] | UnsetType = UNSET


RecordedStep = Speech | RecordedCall


class ConversationLog(Struct, frozen=True):
    """One conversation, as a format recorded it.

    `lists_calls` says that the format has every tool call, so that one which is absent was not made.
    `ran_out` says that the conversation was stopped for its length, and `failure` is the error that ended it.
    `side_calls` counts the model calls whose words were left out, as not being said to the caller.
    `maybe_partial` is the reason to think that it is only a part of a conversation. `unreadable` is why the
    record could not be read, in which case there are no steps.
    """

    steps: tuple[RecordedStep, ...]
    lists_calls: bool = False
    ran_out: bool = False
    failure: str | None = None
    side_calls: int = 0
    maybe_partial: str | None = None
    unreadable: str | None = None

    @property
    def has_agent(self) -> bool:
        return not all(isinstance(step, CallerMessage) for step in self.steps)


class Reading(Struct, frozen=True):
    """A conversation, with what its format says about it. None of that is graded or hashed.

    `agentless` is where the record has a list of messages of which none is the assistant's.
    `has_stray_result` says that a result answers no call of the record, and `opens_midway` that the first
    model call was sent an earlier answer of the agent's.
    """

    log: ConversationLog
    id: str | None = None
    started: str | None = None
    system_prompt: str | None = None
    agentless: Keys | None = None
    has_stray_result: bool = False
    opens_midway: bool = False

    def log_with_agent(self, keys: Keys = ()) -> ConversationLog:
        """Raises Malformed. `keys` are the way to the record."""
        if self.agentless is not None:
            message = "No message is the assistant's, so there is no agent to grade."
            raise Malformed((*keys, *self.agentless), message)
        return self.log


class WebhookEvent(Struct, frozen=True):
    """A body that a platform sent about a call, which is under `key`. Only an end has the whole call."""

    key: str
    is_end: bool


class Format(Struct, frozen=True):
    """A way to record a conversation. `fits` goes by the outline alone, and `read` raises Malformed.

    A voice platform's format has `event`, which says where a webhook's body holds the call.
    """

    name: str
    fits: Callable[[Any], bool]
    read: Callable[[Any], Reading]
    event: Callable[[dict[str, Any]], WebhookEvent | None] | None = None


def shaped(value: Any, shape: type[T], keys: Keys = ()) -> T:
    """The value as this type. Raises Malformed for the first fault. `keys` are the way to the value."""
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Malformed(*next(iter(flaws(value, shape, keys)), (keys, f"{error}."))) from None


def as_id(value: Any) -> str | None:
    """A recorded id as text. Anything but text or a whole number counts as no id."""
    return str(value) if type(value) in (str, int) and str(value).strip() else None


class SpokenSteps:
    """Builds the steps of a voice call from its entries, in order.

    A transcriber cuts one speech at each pause, so the parts are joined again. A call that is made while the
    one before it has no result is in that call's batch.
    """

    def __init__(self) -> None:
        self.steps: list[RecordedStep] = []
        self.has_stray_result = False
        self._unanswered: dict[str | None, list[int]] = {}
        self._in_batch = False

    def say(self, speaker: type[Speech], text: str | None, *, gap: str = " ") -> None:
        if not (text := (text or "").strip()):
            return
        if self.steps and isinstance(last := self.steps[-1], speaker):
            text = last.text + gap + text
            self.steps.pop()
        self.steps.append(speaker(text))
        self._in_batch = False

    def call(self, id: str | None, tool: str, arguments: Any) -> None:
        waiting = self._unanswered.get(id, []) if self._in_batch else []
        self._unanswered[id] = [*waiting, len(self.steps)]
        args = make_call(id, tool, arguments).arguments
        self.steps.append(RecordedCall(tool, args, same_batch=True if self._in_batch else UNSET))
        self._in_batch = True

    def answer(self, id: str | None, result: str | None, *, failed: bool | None = False) -> None:
        """The calls of a batch that share an id, or have none, are answered in order."""
        self.has_stray_result |= id not in self._unanswered
        if waiting := self._unanswered.get(id):
            index = waiting.pop(0)
            self.steps[index] = structs.replace(self.steps[index], answer=result, failed=failed or UNSET)
        self._in_batch = False
