"""Makes a session's transcript, from the calls that its world saw and the words that were reported."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import clip, count
from evalctl.conversation.recorded.placing import Placing, place_words
from evalctl.conversation.recorded.replay import ending_of
from evalctl.conversation.recorded.steps import ConversationLog
from evalctl.conversation.trials.live import LiveTrial
from evalctl.conversation.trials.transcript import Transcript, Unknown
from evalctl.domain.episode import Episode
from evalctl.domain.events import AgentMessage
from evalctl.domain.load import Domain
from evalctl.scores.trial import TrialError

NO_TRANSCRIPT = "No transcript came, so what the agent said is unknown."

_NO_REPLY = "The transcript has no word of the agent's."
_ANSWERS_DIFFER = (
    "The tools answer otherwise when the calls are replayed among the words, so those were left out."
)


class SessionEnd(Struct, frozen=True, kw_only=True):
    """What is known of a conversation that is over.

    Without a `log`, `why_no_log` says why. `sent` is the transcript as it came. `doubt` is why the trial can
    fail by a broken rule, but not pass. `may_be_shared` is as in `DrivenSession`.
    """

    log: ConversationLog | None = None
    why_no_log: str = NO_TRANSCRIPT
    sent: Any = None
    doubt: str | None = None
    may_be_shared: bool = False


def transcript_of(domain: Domain, live: LiveTrial, end: SessionEnd) -> tuple[Transcript, Episode]:
    """A session's transcript, and the episode to grade.

    That is a replay, since some rules read the words before a call.
    """
    world, log = live.episode, end.log or ConversationLog(())
    placing = place_words(world, log.steps)
    episode, events = domain.start(world.task, world.now), placing.events
    unknown = _unknown(end, placing)
    if episode.replay(events):
        episode, events, unknown = world, tuple(world.events), Unknown("words", _ANSWERS_DIFFER)
    error = _error(live, end, placing)
    transcript = Transcript(
        case=world.task.id,
        trial=0,
        session_id=live.id,
        now=world.now,
        context=world.context,
        events=events,
        ended_by="error" if error else ending_of(episode, ran_out=log.ran_out),
        error=error,
        turn_ms=(),
        usage=(),
        changes=world.changes(),
        incidents=tuple(live.notes),
        unknown=unknown,
    )
    return transcript, episode


def _unknown(end: SessionEnd, placing: Placing) -> Unknown | UnsetType:
    if not any(isinstance(event, AgentMessage) for event in placing.events):
        return Unknown("words", _NO_REPLY if end.log else end.why_no_log)
    if placing.guessed:
        calls = _calls(placing.guessed)
        return Unknown("order", f"The transcript does not show where among its words the agent made {calls}.")
    return UNSET


def _error(live: LiveTrial, end: SessionEnd, placing: Placing) -> TrialError | None:
    if isinstance(live.fault, EvalctlError):
        return TrialError(Code.UNDECIDED.value, live.fault.message)
    if live.fault is not None:
        return live.fault.error
    if end.log is not None and end.log.failure is not None and not live.episode.ended:
        message = f"The platform ended the call with an error: {clip(end.log.failure, 300)}"
        return TrialError(Code.AGENT_FAILED.value, message)
    doubt = end.doubt or _mismatch(end, placing)
    return None if doubt is None else TrialError(Code.UNDECIDED.value, doubt)


def _mismatch(end: SessionEnd, placing: Placing) -> str | None:
    if placing.unseen:
        return (
            f"The transcript has {_calls(placing.unseen)} that the world never saw. "
            "The agent may be calling its real back end."
        )
    if placing.unlisted and end.may_be_shared and end.log is not None and end.log.lists_calls:
        return (
            f"The world saw {_calls(placing.unlisted)} that the transcript lacks, perhaps from another "
            "conversation. Send the call's id in X-Call-Id, and name the agent's tools as the domain does."
        )
    return None


def _calls(tools: tuple[str, ...]) -> str:
    return f"{count(len(tools), 'call')} ({clip(', '.join(dict.fromkeys(tools)), 120)})"
