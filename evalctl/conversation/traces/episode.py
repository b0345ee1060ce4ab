"""A trace played through `Episode.call`, with each recorded result in place of the tool's."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import structs

from evalctl.conversation.recorded.steps import RecordedCall
from evalctl.conversation.traces.answers import parsed
from evalctl.conversation.traces.calls import TracedCall
from evalctl.conversation.traces.needs import independent_parts, needs_clock, words_in
from evalctl.conversation.traces.timeline import Timeline
from evalctl.conversation.traces.trace import Trace
from evalctl.conversation.traces.world import KnownWorld
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.episode import Episode
from evalctl.domain.event_lists import reads_speech
from evalctl.domain.events import CallerMessage, LoggedCall, ToolCall
from evalctl.domain.grading.call_rules import breach
from evalctl.domain.grading.pending_call import PendingCall
from evalctl.domain.spec.fields import Row, listed
from evalctl.domain.spec.invariants import Assert, Before, CallRule, Invariant
from evalctl.domain.spec.tasks import Expect, Task, User
from evalctl.domain.tools.mock_tool import MockTool
from evalctl.domain.world.templates import Scope
from evalctl.files.regexes import TooSlow

NO_TASK = Task("trace", User("A recorded caller."), Expect())
NOT_RECORDED = "(The result was not recorded.)"
CLOCK, CONTEXT, WORDS = "the time", "the agent's context", "what both sides said"


def timeline_of(calls: Sequence[TracedCall], effects: Sequence[bool]) -> Timeline:
    return Timeline(
        [call.if_done if done else call.if_not for call, done in zip(calls, effects, strict=True)]
    )


class TraceEpisode(Episode):
    """One way that a trace can have gone: `effects` say of each call whether it took effect.

    No tool runs, and no call ends the conversation. `unshown` has, by invariant, the first fact that its
    judgment of a call needed and the trace lacks. `unread` are the calls whose results no rule can read.
    """

    world: KnownWorld

    def __init__(
        self, compiled: CompiledDomain, trace: Trace, calls: Sequence[TracedCall], effects: Sequence[bool]
    ) -> None:
        super().__init__(compiled, structs.replace(NO_TASK, clock=trace.now))
        self.trace, self.traced, self.effects = trace, calls, effects
        self.world = KnownWorld(compiled.seed, timeline_of(calls, effects))
        self.context = trace.context
        # The time is left out, so that conversations share the reading of this long text.
        prompt, policy = trace.system_prompt or "", self.scope.text(compiled.spec.policy).strip()
        self.system = prompt if policy in prompt else f"{policy}\n\n{prompt}"
        self.unshown: dict[str, str] = {}
        self.unread: list[TracedCall] = []
        self.has_caller = any(isinstance(step, CallerMessage) for step in trace.log.steps)
        for step in trace.log.steps:
            if isinstance(step, RecordedCall):
                call = calls[self.world.moment]
                self.call(call.tool, call.args, same_batch=step.same_batch is True)
                self.world.moment += 1
            else:
                self.events.append(step)

    def error_bodies(self) -> dict[int, Any]:
        """By event, all that the agent was shown of each failed call, whose `error` is only the message."""
        calls = zip(self.traced, self.calls, strict=True)
        return {logged.event: parsed(call.recorded.answer or "") for call, logged in calls if not logged.ok}

    def keys_to_compare(self, table: str, said: str) -> Iterable[str]:
        return (key for name, key in self.world.timeline.rows if name == table)

    def row_at(self, table: str, key: str, event: int) -> Row | None:
        return self.world.row_before(sum(call.event < event for call in self.calls), table, key)

    def _breach(self, invariant: Invariant, rule: CallRule, pending: PendingCall) -> str | None:
        why, lacking = self._ask(rule, pending)
        if lacking is None:
            return why
        for part in independent_parts(rule):
            why, part_lacks = self._ask(part, pending)
            if why is not None and part_lacks is None:
                return why
        self.unshown.setdefault(invariant.id, lacking)
        return None

    def _ask(self, rule: CallRule, pending: PendingCall) -> tuple[str | None, str | None]:
        """Why the call breaks the rule, and what that answer needed which is not known."""
        self.world.unshown.clear()
        try:
            why = breach(rule, pending)
        except TooSlow:
            return None, "a text that the rule's pattern can search in time"
        return why, next(iter(self.world.unshown), None) or self._lacking(rule)

    def _lacking(self, rule: CallRule) -> str | None:
        """What a rule reads outside the world, and the trace does not show."""
        if self.now is None and needs_clock(rule):
            return CLOCK
        tools: Sequence[str] = ()
        if isinstance(rule, Before) and rule.result is not None:
            tools = listed(rule.first)
        elif isinstance(rule, Assert):
            words = words_in(rule.that)
            if "context" in words and self.context is None:
                return CONTEXT
            if reads_speech(rule.that) and not self.has_caller:
                return WORDS
            if "result" in words:
                tools = [tool for tool in self.compiled.tools if tool in words] or [*self.compiled.tools]
        return next((f"the result of {call.tool}" for call in self.unread if call.tool in tools), None)

    def _perform(self, mock: MockTool, scope: Scope, call: ToolCall, logged: LoggedCall) -> ToolCall:
        return call

    def _record(self, call: ToolCall, logged: LoggedCall) -> None:
        """The recorded result stands, even where the domain's tool would not have taken the call."""
        traced, done = self.traced[self.world.moment], self.effects[self.world.moment]
        answer, spec = traced.answer, traced.spec
        logged.ok, logged.took_effect = done and answer.error is None, done
        logged.wrote = done and spec is not None and any(fact.is_write for fact in traced.if_done)
        result = answer.result if answer.is_recorded else NOT_RECORDED
        if spec is not None and spec.ops and spec.ops[spec.returns].table is not None:
            result = self.world.watched(result, f"the result of {traced.tool}")
        if logged.ok and not traced.has_usable_result:
            self.unread.append(traced)
        recorded = structs.replace(
            call,
            args=traced.recorded.args,
            ok=logged.ok,
            result=result if logged.ok else None,
            error=None if logged.ok else answer.error or str(result),
        )
        super()._record(recorded, logged)
