"""Makes one conversation of its spans, which may come in any order and from any number of traces."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import dropwhile

from evalctl.conversation.recorded.entries import Called, Said, is_agents
from evalctl.conversation.recorded.formats.spans.span import Span
from evalctl.conversation.recorded.joining.merged_history import MergedHistory, Moment
from evalctl.conversation.recorded.joining.model_call import ModelCall, is_same
from evalctl.conversation.recorded.joining.span_tree import SpanTree
from evalctl.conversation.recorded.joining.speakers import Speakers
from evalctl.conversation.recorded.joining.tool_runs import add_tool_runs
from evalctl.conversation.recorded.steps import ConversationLog, Reading
from evalctl.conversation.recorded.times import iso_time

_NO_MODEL_CALL = "This trace has no model call, so the agent's calls may be missing. Export all of its spans."
_NO_REPLY = "This model call has no reply and no error, and no later call shows what came of it."
_NO_CALL = "This result answers a call that no span shows. Export the whole conversation."


def join_spans(spans: Sequence[Span]) -> Reading | None:
    """The conversation that some spans record.

    None if the spans have nothing to do with a model, as those of a health check. Raises Malformed.
    """
    by_trace = defaultdict(list)
    for span in spans:
        by_trace[span.trace].append(span)
    traces = [SpanTree(each) for each in by_trace.values()]
    calls = _in_order([call for trace in traces for call in trace.calls])
    nested = _in_order([call for trace in traces for call in trace.nested])
    summaries = _summaries(traces, has_calls=bool(calls))
    if not calls and not summaries:
        return None
    _require_replies(_in_order(calls + nested))
    returned = {call for trace in traces for call in trace.returned()}
    asked = {call for trace in traces for call in trace.asked()}
    found = Speakers(calls, returned, asked).agents()
    agents = _in_order([*(call for call in calls if call in found), *summaries])
    asides = _in_order([call for call in calls + nested if call not in found])
    own_words = {
        max(spoken, key=agents.index): words
        for trace in traces
        if (spoken := found.intersection(trace.calls)) and (words := trace.other_reply(found))
    }
    moments = _moments(agents, own_words, asides, [span for trace in traces for span in trace.tools])
    log = ConversationLog(
        tuple(filter(None, (moment.step() for moment in moments))),
        lists_calls=True,
        failure=None if agents[-1] in own_words else agents[-1].span.error,
        side_calls=sum(bool(call.words) for call in asides),
    )
    started = iso_time(min((span.start for span in spans if span.start), default=None))
    after_greeting = dropwhile(is_agents, agents[0].history)
    opens_midway = agents[0] in found and (
        agents[0].follows is not None or any(map(is_agents, after_greeting))
    )
    return Reading(log, None, started, agents[0].prompt or None, opens_midway=opens_midway)


def _in_order(calls: list[ModelCall]) -> list[ModelCall]:
    """Clocks are coarse, and of two calls in one millisecond the later has more history."""
    return sorted(calls, key=lambda call: (call.span.start, len(call.history), call.span.error is None))


def _summaries(traces: list[SpanTree], *, has_calls: bool) -> list[ModelCall]:
    """What stands in for the model calls of each trace that has none."""
    found = []
    for trace in traces:
        if trace.calls:
            continue
        if summary := trace.summary():
            found.append(summary)
        elif trace.may_be_talk() or (not has_calls and (trace.root or trace.tools)):
            raise (trace.root or trace.tools[0]).fault(_NO_MODEL_CALL)
    return found


def _require_replies(calls: list[ModelCall]) -> None:
    """A stream that the caller cut off has no output, but the next history shows what was said."""
    for index, call in enumerate(calls):
        if call.span.output is None and call.span.error is None:
            later = (entry for each in calls[index + 1 :] for entry in each.history)
            if not (call.history and any(is_same(entry, call.history[-1]) for entry in later)):
                raise call.span.fault(_NO_REPLY)


def _moments(
    agents: list[ModelCall], own_words: dict[ModelCall, Said], asides: list[ModelCall], tools: list[Span]
) -> list[Moment]:
    """A side call's words are left out. Its tool calls are not, since they had their effect."""
    history = MergedHistory()
    for call in agents:
        if call.unread is not None:
            raise call.unread
        history.add(call)
        if call in own_words:
            history.say(own_words[call], max(call.span.start, call.span.end))
    moments = history.moments + _calls_aside(asides, history.moments)
    moments.sort(key=lambda moment: moment.time)
    add_tool_runs(moments, sorted(tools, key=lambda span: span.start))
    ids = {moment.entry.id for moment in moments if isinstance(moment.entry, Called)}
    for result, call in history.orphans:
        if result.id not in ids:
            raise call.span.fault(_NO_CALL, result.keys)
    return moments


def _calls_aside(asides: list[ModelCall], agents: list[Moment]) -> list[Moment]:
    """A side call may be shown the agent's history, whose calls must not count twice."""
    histories: dict[tuple[str, str | None], MergedHistory] = defaultdict(MergedHistory)
    for call in asides:
        histories[call.prompt, call.span.trace if call.span.parent else None].add(call)
    made = {id(entry) for call in asides for entry in call.reply}
    shown = [
        each for history in histories.values() for each in history.moments if isinstance(each.entry, Called)
    ]
    found: list[Moment] = []
    for moment in shown:
        is_repeat = any(is_same(moment.entry, each.entry) for each in agents + found)
        if id(moment.entry) in made or not is_repeat:
            found.append(moment)
    return found
