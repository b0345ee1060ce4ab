"""The grade of a trace: what its invariants come to in every way that it can have gone."""

from collections.abc import Iterator, Sequence
from itertools import product

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.contract.words import clip, count
from evalctl.conversation.explaining.check_words import with_failures_in_words
from evalctl.conversation.judging.criteria import criteria_of
from evalctl.conversation.recorded.steps import ConversationLog
from evalctl.conversation.traces.calls import TracedCall
from evalctl.conversation.traces.domain import TraceDomain
from evalctl.conversation.traces.episode import NO_TASK, TraceEpisode, timeline_of
from evalctl.conversation.traces.trace import Trace
from evalctl.conversation.traces.verdicts import RuleJudge, RuleVerdict
from evalctl.domain.spec.invariants import Before, Invariant, Limit, Lookup, MaxCount, Never
from evalctl.domain.spec.speech import SpeechRule
from evalctl.scores.judgments import with_judgments
from evalctl.scores.trial import Grade, Judgment, Note, UndecidedRule, outcome_of
from evalctl.scores.undecided import WHOLE_CONVERSATION, unless_undecided

# With more calls of unknown effect than this, only the two extremes are played.
MOST_OPEN_CALLS = 4
_NAME_LENGTH, _TEXT_LENGTH = 80, 300
_NOTHING_TO_BREAK = UndecidedRule(
    WHOLE_CONVERSATION, "The domain has no rule that could fail a conversation."
)


class GradedTrace(Struct, frozen=True):
    """A trace's grade, and the ways in which it can have gone. There is at least one."""

    grade: Grade
    episodes: list[TraceEpisode]


def grade_trace(domain: TraceDomain, trace: Trace) -> GradedTrace:
    """No judge has been asked yet, so under a gating criterion no trace passes here."""
    calls = list(domain.call_reader.calls_of(trace))
    open_calls = [call for call in calls if len(call.possible_effects) > 1]
    episodes = [
        TraceEpisode(domain.compiled, trace, calls, each) for each in _effects(calls, len(open_calls))
    ]
    judges = [RuleJudge(episode, domain) for episode in episodes]
    checks, undecided = [], [] if domain.can_fail else [_NOTHING_TO_BREAK]
    if nothing := _why_nothing_to_grade(trace.log):
        undecided = [UndecidedRule(WHOLE_CONVERSATION, nothing)]
    for invariant in () if nothing else domain.spec.invariants:
        verdict = _agreed(invariant, [judge.verdict(invariant) for judge in judges], open_calls)
        if verdict.lacking is not None:
            undecided.append(UndecidedRule(invariant.id, _why_undecided(verdict), invariant.soft))
        elif verdict.check is not None:
            checks.append(verdict.check)
    grade = Grade(
        outcome=outcome_of(checks),
        checks=tuple(checks),
        undecided=tuple(undecided),
        notes=(*episodes[0].notes.values(), *_notes(trace.log)),
        warnings=(*_warnings(calls), *_doubts(trace.log)),
        unknown_tools=tuple(sorted({clip(call.tool, _NAME_LENGTH) for call in calls if call.spec is None})),
    )
    grade = with_failures_in_words(grade, episodes[0])
    unjudged = [
        Judgment(*structs.astuple(each), verdict="missing") for each in criteria_of(domain.spec, NO_TASK)
    ]
    return GradedTrace(with_judgments(unless_undecided(grade), unjudged), episodes)


def _effects(calls: Sequence[TracedCall], open_count: int) -> list[tuple[bool, ...]]:
    """Which calls took effect, in each way that is left open. Later results may rule some ways out."""
    possible = [call.possible_effects for call in calls]
    if open_count > MOST_OPEN_CALLS:
        return [tuple(each[0] for each in possible), tuple(each[-1] for each in possible)]
    ways = list(product(*possible))
    if len(ways) == 1:
        return ways
    return [way for way in ways if not any(timeline_of(calls, way).outside_changes())] or ways


def _agreed(invariant: Invariant, verdicts: list[RuleVerdict], open_calls: list[TracedCall]) -> RuleVerdict:
    if not open_calls:  # There is one way that it can have gone.
        return verdicts[0]
    tested = [verdict for verdict in verdicts if verdict.check is not None]
    is_sampled = len(open_calls) > MOST_OPEN_CALLS and not _is_settled_by_extremes(invariant)
    if not is_sampled and all(verdict.is_broken for verdict in verdicts):
        return verdicts[0]
    if lacking := [verdict for verdict in verdicts if verdict.lacking is not None]:
        return lacking[0]
    broken = next((verdict.check for verdict in verdicts if verdict.is_broken), None)
    if broken is not None or (is_sampled and tested):
        tools = " and ".join(dict.fromkeys(call.tool for call in open_calls))
        return RuleVerdict(broken, f"whether {tools} took effect")
    return (tested or verdicts)[0]


def _is_settled_by_extremes(invariant: Invariant) -> bool:
    """Whether a rule that goes one way if every call took effect, and if none did, always goes that way."""
    match rule := invariant.rule:
        case Before():
            return rule.result is None
        case Limit():
            return not any(isinstance(bound, Lookup) for bound in rule.bounds.values())
    return isinstance(rule, Never | MaxCount | SpeechRule)


def _why_undecided(verdict: RuleVerdict) -> str:
    return clip(f"The trace does not show {verdict.lacking}.", _TEXT_LENGTH)


def _why_nothing_to_grade(log: ConversationLog) -> str | None:
    if log.unreadable is not None:
        return clip(f"The record could not be read. {log.unreadable}", _TEXT_LENGTH)
    return None if log.has_agent else "The agent says and does nothing in it."


def _notes(log: ConversationLog) -> Iterator[Note]:
    if log.failure is not None:
        text = f"The recording ends in an error: {clip(log.failure, _TEXT_LENGTH)}"
        yield Note(about="recording", kind="ended_in_error", text=text)
    if log.side_calls:
        text = (
            f"No rule saw the words of {count(log.side_calls, 'side call')}, such as a classifier's or a "
            "sub-agent's. The trace suggests that the caller never heard them."
        )
        yield Note(about="recording", kind="side_calls", text=text)
    if log.maybe_partial is not None:
        yield Note(about="recording", kind="maybe_partial", text=log.maybe_partial)


def _doubts(log: ConversationLog) -> Iterator[Notice]:
    if nothing := _why_nothing_to_grade(log):
        code = Code.TRACE_UNREADABLE if log.unreadable else Code.TRACE_EMPTY
        yield Notice(code, f"{nothing} It counts as undecided.")
    elif log.maybe_partial is not None:
        yield Notice(Code.TRACE_PARTIAL, log.maybe_partial)


def _warnings(calls: Sequence[TracedCall]) -> Iterator[Notice]:
    for call in calls:
        if call.misfit is not None and call.answer.outcome != "refused":
            message = f"The domain's {call.tool} does not take the recorded arguments. {call.misfit}"
        elif call.extra_args:
            message = f'The domain\'s {call.tool} has no argument "{call.extra_args[0]}", so no rule saw it.'
        else:
            continue
        yield Notice(Code.RECORDING_DIFFERS, clip(message, _TEXT_LENGTH))
        return
