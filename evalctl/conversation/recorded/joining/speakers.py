"""Tells the agent's model calls from side calls, such as a classifier's or a title writer's.

A side call's words were never said to the caller. Traces do not mark them, so this goes by the evidence: who
has the same instructions, whose reply comes back as history, and what the application returned.
"""

from collections.abc import Collection, Sequence

from evalctl.conversation.recorded.entries import Answered, Said, is_agents
from evalctl.conversation.recorded.joining.jobs import by_job, is_final_reply, parents_of
from evalctl.conversation.recorded.joining.model_call import ModelCall

_UNKNOWN = (
    "This model call has other instructions than the rest of its conversation, and the trace does not show "
    "which of them spoke to the caller. Record the reply as the output of the trace, or leave side calls out."
)


class Speakers:
    """The model calls of one conversation, in order.

    `returned` are those whose words their trace returned, and `asked` those that were sent what it took.
    """

    def __init__(
        self, calls: Sequence[ModelCall], returned: Collection[ModelCall], asked: Collection[ModelCall]
    ) -> None:
        self._calls, self._returned, self._asked = calls, returned, asked
        self._parents = parents_of(calls)
        self._repeated = set(self._parents.values())
        self._speakers = by_job(calls, self._parents)

    def agents(self) -> set[ModelCall]:
        """The calls of the agent, and of those that it handed the caller to. Raises Malformed."""
        if len(self._speakers) <= 1:
            return set(self._calls)
        ranked = sorted(self._speakers, key=self._evidence, reverse=True)
        found = set(ranked[0])
        others = ranked[1:]
        while partner := next((each for each in others if self._takes_part(each, found)), None):
            found.update(partner)
            others.remove(partner)
        for speaker in others:
            is_tied = self._evidence(speaker) == self._evidence(ranked[0])
            for call in speaker:
                if call.words and (is_tied or not self._is_aside(call, found)):
                    raise call.span.fault(_UNKNOWN)
        return found

    def _evidence(self, calls: list[ModelCall]) -> tuple[bool, ...]:
        """That it is the agent, the strongest first. Any call that has a trace to itself is returned."""
        speaks = any(call.words for call in calls)
        shared = {call.span.trace for call in set(self._calls).difference(calls)}
        in_company = [call for call in calls if call.span.trace in shared]
        return (
            any(call in self._repeated and is_final_reply(call) for call in calls),
            any(call in self._asked and self._was_passed_on(call) for call in in_company),
            any(call in self._returned for call in in_company),
            speaks and any(call.uses_tools for call in calls),
            any(call in self._repeated for call in calls),
            any(call.tools for call in calls) and any(call.span.error for call in calls),
            speaks,
        )

    def _was_passed_on(self, call: ModelCall) -> bool:
        """Whether its trace returned its words, or the words of a writer that was given them."""
        writers = (each for each in self._returned if each.span.trace == call.span.trace)
        sent = [entry.text for each in writers for entry in each.history if isinstance(entry, Said)]
        return call in self._returned or any(said.text in text for said in call.words for text in sent)

    def _takes_part(self, speaker: list[ModelCall], agents: set[ModelCall]) -> bool:
        """Whether it shares the agent's history, and adds to it."""
        if any(self._parents[call] in speaker for call in agents):
            return True
        for call in speaker:
            if not call.history or self._parents[call] not in agents or self._is_passed_over(call, agents):
                continue
            goes_on = call in self._repeated or isinstance(call.history[-1], Answered)
            answers = not is_agents(call.history[-1]) and (
                call.uses_tools or self._is_shared_and_returned(call)
            )
            if goes_on or answers:
                return True
        return False

    def _is_shared_and_returned(self, call: ModelCall) -> bool:
        """A title writer's own trace returns the title, so it must be a trace in which others had a part."""
        others = (each for each in self._calls if each is not call and each.span.trace == call.span.trace)
        return call in self._returned and any(others)

    def _is_passed_over(self, call: ModelCall, agents: set[ModelCall]) -> bool:
        """Whether the agent took up the conversation from before this call, as if it had not been made."""
        earlier = set(self._calls[: self._calls.index(call)])
        return call not in self._returned and any(
            self._parents[each] in earlier
            and (each not in earlier or self._parents[each] is self._parents[call])
            for each in agents
        )

    def _is_aside(self, call: ModelCall, agents: set[ModelCall]) -> bool:
        """Whether its words cannot have been an answer to the caller."""
        if not call.history or is_agents(call.history[-1]) or self._is_passed_over(call, agents):
            return True
        if self._parents[call] is None and not call.uses_tools:
            return True
        beside = [each for each in agents if each.span.trace == call.span.trace]
        # A trace of one turn has one answer, and the agent gave it.
        return sum(map(is_final_reply, beside)) == 1 or any(each in self._returned for each in beside)
