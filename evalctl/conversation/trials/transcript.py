"""`transcript.json`: all that happened in one conversation. It is on disk before the trial is graded."""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from evalctl.domain.events import Event
from evalctl.scores.trial import Note, TrialError
from evalctl.scores.usage import Spend
from evalctl.suites.results.row_change import RowChange

TRANSCRIPT = "transcript.json"

Ending = Literal["caller", "tool", "max_turns", "error"]


class Unknown(Struct, frozen=True):
    """What is not known of a conversation held elsewhere: its words, or their order among calls."""

    what: Literal["words", "order"]
    why: str


class Transcript(Struct, frozen=True, kw_only=True):
    """All that happened in one conversation.

    `ended_by` is `tool` after a call to a tool with `ends_conversation`.

    Turns count from 1, and `improvised_turns` are those whose line a model wrote. `hung_up` says that the
    caller left without a last word. `incidents` are what the events cannot show, such as a refusal.
    Where a step of an HTTP agent failed, `service_down` says whether the service never took it up.

    `replayed_calls` counts the model replies that an earlier attempt paid for. `interrupted` says that an
    outage, the cap or a model's timeout ended the conversation. `never_rerolled` says that the agent is a
    bare model, and that no reply which the trial ever got was thrown away.
    `call_id` is a voice platform's name for the conversation.
    """

    case: str
    trial: int
    session_id: str
    now: str | None
    context: Any
    events: tuple[Event, ...]
    ended_by: Ending
    error: TrialError | None
    turn_ms: tuple[int, ...]
    usage: tuple[Spend, ...]
    changes: tuple[RowChange, ...]
    improvised_turns: tuple[int, ...] = ()
    hung_up: bool = False
    incidents: tuple[Note, ...] = ()
    service_down: bool | UnsetType = UNSET
    replayed_calls: int | UnsetType = UNSET
    interrupted: bool | UnsetType = UNSET
    never_rerolled: bool | UnsetType = UNSET
    call_id: str | UnsetType = UNSET
    unknown: Unknown | UnsetType = UNSET
