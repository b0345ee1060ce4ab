"""What the spans of tools add to a conversation: results, errors, and calls that no model's reply shows."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct

from evalctl.conversation.recorded.entries import Answered, Called, called, result_text
from evalctl.conversation.recorded.formats.messages.payloads import parsed
from evalctl.conversation.recorded.formats.messages.reading import is_message, read_message
from evalctl.conversation.recorded.formats.spans.span import Span
from evalctl.conversation.recorded.joining.merged_history import Moment
from evalctl.conversation.recorded.steps import Malformed, as_id


class _ToolRun(Struct, eq=False):
    """One run of a tool."""

    span: Span
    call: Called
    answer: str | None
    failed: bool


def _has_id(run: _ToolRun, call: Called) -> bool:
    return run.call.id is not None and str(run.call.id) == str(call.id)


def _has_name(run: _ToolRun, call: Called) -> bool:
    return run.call.tool == call.tool and None in (run.call.id, call.id)


# The ways to know a run's call, the surest first. Ids may be reused, and a framework may add arguments.
_PAIRINGS: tuple[Callable[[_ToolRun, Called], bool], ...] = (
    lambda run, call: _has_id(run, call) and run.call.args == call.args,
    lambda run, call: (
        run.call.tool == call.tool and run.call.args == call.args and None in (run.call.id, call.id)
    ),
    lambda run, call: _has_id(run, call),
    lambda run, call: run.call.tool == call.tool and run.call.args == call.args,
    _has_name,
)


def add_tool_runs(moments: list[Moment], spans: Sequence[Span]) -> None:
    """Adds to the moments what the spans of tools show.

    Both are in order of time. The result that the model was shown stands. Raises Malformed.
    """
    runs = _without_retries([_read(span) for span in spans])
    free = [moment for moment in moments if isinstance(moment.entry, Called)]
    for fits in _PAIRINGS:
        for run in list(runs):
            found = [each for each in free if isinstance(each.entry, Called) and fits(run, each.entry)]
            if found:
                moment = _nearest(found, run.span.start)
                moment.answer = run.answer if moment.answer is None else moment.answer
                moment.failed = moment.failed or run.failed
                free.remove(moment)
                runs.remove(run)
    for run in runs:
        if run.span.input is None:
            raise run.span.fault("This run of a tool has no arguments, and no model's reply shows its call.")
        moment = Moment(run.call, run.span.start, answer=run.answer, failed=run.failed)
        moments.insert(bisect_right(moments, moment.time, key=lambda each: each.time), moment)


def _nearest(moments: list[Moment], time: float) -> Moment:
    """The first of the latest reply before this time."""
    latest = max((each.time for each in moments if each.time <= time), default=moments[0].time)
    return next(each for each in moments if each.time == latest)


def _without_retries(runs: list[_ToolRun]) -> list[_ToolRun]:
    """A framework may run one call again after an error, unseen by the model."""
    kept: list[_ToolRun] = []
    for run in runs:
        last = kept[-1] if kept else None
        if (
            last
            and last.failed
            and _has_id(run, last.call)
            and run.call == last.call
            and run.span.parent == last.span.parent
        ):
            kept.pop()
        kept.append(run)
    return kept


def _read(span: Span) -> _ToolRun:
    id, arguments = span.call_id, None if span.input is None else parsed(span.input.value)
    match arguments:
        case {"type": "tool_call", "args": held, **rest}:
            id, arguments = id or as_id(rest.get("id")), held
        case {"args": [], "kwargs": held}:
            arguments = held
    result = _result(span)
    answer = span.error if result is None else result.text
    failed = span.error is not None or (result is not None and result.failed)
    return _ToolRun(span, called(id or (result.id if result else None), span.name, arguments), answer, failed)


def _result(span: Span) -> Answered | None:
    """LangChain's tools return a whole message."""
    if span.output is None:
        return None
    value: Any = parsed(span.output.value)
    with suppress(Malformed):
        match read_message(value, ()) if isinstance(value, dict) and is_message(value) else None:
            case [Answered() as result] if result.id is not None:
                return result
    return Answered(
        None, result_text(value if isinstance(value, str) else span.output.value), span.output.keys
    )
