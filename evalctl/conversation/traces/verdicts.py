"""What each invariant comes to in one playing of a trace: the grader's check, unless that is a guess."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from msgspec import Struct, structs

from evalctl.conversation.traces.domain import TraceDomain
from evalctl.conversation.traces.episode import CLOCK, CONTEXT, WORDS, TraceEpisode
from evalctl.conversation.traces.figures import workable_amounts
from evalctl.conversation.traces.needs import names_argument, needs_clock, tools_named
from evalctl.conversation.traces.secrets import LooseSecrets, respelled
from evalctl.domain.events import AgentMessage
from evalctl.domain.grading.grader import invariant_check
from evalctl.domain.python_checks.findings import attributes_read
from evalctl.domain.spec.invariants import Before, CallRule, Invariant
from evalctl.domain.spec.speech import Claim, Confirm, Grounded, NeverDisclose, NeverSay
from evalctl.domain.spec.tasks import Expect
from evalctl.domain.speech_rules.texts import TrialTexts
from evalctl.scores.trial import Check

_CALLS = "the agent's tool calls"


class RuleVerdict(Struct, frozen=True):
    """An invariant's check, which is None if it was never tested. With `lacking`, it is undecided.

    `lacking` names the fact that the trace does not show.
    """

    check: Check | None
    lacking: str | None = None

    @property
    def is_broken(self) -> bool:
        return self.lacking is None and self.check is not None and not self.check.ok


class RuleJudge:
    """Puts the invariants of one episode to the grader."""

    def __init__(self, episode: TraceEpisode, domain: TraceDomain) -> None:
        self._episode, self._fields = episode, domain.fields
        # Whether the agent may have been told things in a prompt which was not recorded.
        self._lacks_prompt = domain.may_have_context and not episode.trace.system_prompt
        self._texts = cache(lambda: TrialTexts(episode, episode.error_bodies()))
        self._lists_calls = episode.trace.log.lists_calls or bool(episode.calls)
        self._agent_spoke = any(isinstance(event, AgentMessage) for event in episode.events)
        # By tool, why a call of it may have been made that no rule could read.
        self._misfits: dict[str, str] = {}
        for call, done in zip(episode.traced, episode.effects, strict=True):
            doubt = f"whether {call.tool} is {' or '.join(call.lookalikes)}"
            self._misfits |= dict.fromkeys(call.lookalikes, doubt)
            if done and call.misfit is not None:
                self._misfits[call.tool] = f"arguments that fit the domain's {call.tool}"

    def verdict(self, invariant: Invariant) -> RuleVerdict:
        self._episode.world.unshown.clear()
        rule, check = invariant.rule, self._check(invariant)
        fails = check is not None and not check.ok
        if isinstance(rule, str):
            return RuleVerdict(check, self._lacking_for_python(rule))
        if fails and isinstance(rule, CallRule) and not isinstance(rule, Before):
            return RuleVerdict(check)
        # To a `claim` or a `never_disclose`, a call can only be an excuse.
        calls_matter = fails or not isinstance(rule, Claim | NeverDisclose)
        if self._misfits and calls_matter and (tools := self._misfits.keys() & tools_named(rule)):
            return RuleVerdict(check, self._misfits[min(tools)])
        if isinstance(rule, CallRule):
            lacking = self._episode.unshown.get(invariant.id) if self._lists_calls else _CALLS
            lacking = lacking or self._renamed_argument(rule)
            return RuleVerdict(check, None if fails else lacking)
        if not (self._agent_spoke or self._episode.has_caller):
            is_idle = isinstance(rule, Confirm) and check is None
            return RuleVerdict(check, None if is_idle else WORDS)
        if fails:
            return RuleVerdict(check, self._possible_excuse(invariant, check))
        return RuleVerdict(check, self._possible_breach(invariant, check))

    def _check(self, invariant: Invariant, suspects: Sequence[Any] = ()) -> Check | None:
        """`suspects` count as values of the field that a `never_disclose` protects."""
        if (rule := invariant.never_disclose) is not None:
            self._episode.world.suspected = [{rule.field: [*respelled(rule, self._episode), *suspects]}]
        cut_short = self._episode.trace.log.failure is not None
        return invariant_check(self._episode, invariant, self._texts, cut_short=cut_short)

    def _renamed_argument(self, rule: CallRule) -> str | None:
        """An argument that the domain lacks may be one that the rule reads, and that the call left out."""
        for call in self._episode.traced:
            if call.extra_args and call.tool in tools_named(rule):
                for param in self._episode.compiled.tools[call.tool].params:
                    if param not in call.args and names_argument(rule, param):
                        return f"whether {call.tool}'s argument {call.extra_args[0]} is its {param}"
        return None

    def _lacking_for_python(self, location: str) -> str | None:
        episode = self._episode
        if episode.world.unshown:
            return episode.world.unshown[0]
        sources = episode.compiled.python_checks[location].sources.values()
        unread = episode.unread if any(b"result" in source for source in sources) else []
        gaps = {
            "now": episode.now is None and CLOCK,
            "context": episode.context is None and CONTEXT,
            "messages": not episode.has_caller and WORDS,
            "calls": (unread and f"the result of {unread[0].tool}") if self._lists_calls else _CALLS,
        }
        read = attributes_read(episode, location) if any(gaps.values()) else ()
        return next((gap for name, gap in gaps.items() if isinstance(gap, str) and name in read), None)

    def _possible_excuse(self, invariant: Invariant, check: Check | None) -> str | None:
        """What the trace lacks that could clear the agent of the findings of a rule on speech."""
        episode, rule = self._episode, invariant.rule
        if isinstance(rule, NeverSay):
            return None
        if not self._lists_calls:
            return _CALLS
        if isinstance(rule, Claim):
            return CLOCK if episode.now is None and needs_clock(rule) else self._possible_row(invariant, rule)
        if not episode.has_caller:
            return WORDS
        if isinstance(rule, Confirm) and rule.mentions and episode.now is None:
            said = " ".join(reply.text for reply in self._texts().replies).lower()
            return CLOCK if "today" in said or "tomorrow" in said else None
        return self._possible_source(invariant, check) if isinstance(rule, Grounded) and check else None

    def _possible_row(self, invariant: Invariant, rule: Claim) -> str | None:
        """What could show that a row which the agent named was already as it said."""
        if rule.already is None:
            return None
        if self._episode.world.unshown:
            return self._episode.world.unshown[0]
        if self._episode.has_caller and not self._lacks_prompt:
            return None
        anyones = structs.replace(rule, already=structs.replace(rule.already, owner=None))
        excused = self._check(structs.replace(invariant, claim=anyones))
        return "who the caller is" if excused is not None and excused.ok else None

    def _possible_source(self, invariant: Invariant, check: Check) -> str | None:
        """Where the figures that `grounded` found no source for may have come from."""
        episode = self._episode
        first = check.findings[0].get("event", len(episode.events))
        for call, logged in zip(episode.traced, episode.calls, strict=True):
            if logged.event < first and not call.answer.is_recorded:
                return f"the result of {call.tool}"
        if self._lacks_prompt:
            return "the agent's prompt"
        task = episode.task
        episode.task = structs.replace(
            task, expect=Expect(reply_numbers=tuple(workable_amounts(self._texts())))
        )
        excused = self._check(invariant)
        episode.task = task
        return "whether an amount was rightly worked out" if excused is None or excused.ok else None

    def _possible_breach(self, invariant: Invariant, check: Check | None) -> str | None:
        """What the trace lacks that could hide a breach of a rule on speech."""
        rule = invariant.rule
        if isinstance(rule, Confirm | NeverDisclose) and not self._lists_calls:
            return _CALLS
        if isinstance(rule, Claim) and check is not None:
            if self._episode.now is None and needs_clock(rule):
                return CLOCK
            return next(iter(self._episode.world.unshown), None)  # Of a row that `already` read.
        return self._possible_leak(invariant, rule) if isinstance(rule, NeverDisclose) else None

    def _possible_leak(self, invariant: Invariant, rule: NeverDisclose) -> str | None:
        assert self._fields is not None
        loose = LooseSecrets(rule, self._episode, self._fields)
        for source, values in loose.values.items():
            check = self._check(invariant, values)
            if check is not None and not check.ok:
                return f"whether what the agent repeated from {source} is a {rule.table}.{rule.field}"
        return loose.unreadable and f"the fields in the result of {loose.unreadable}"
