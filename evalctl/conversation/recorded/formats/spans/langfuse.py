"""Langfuse's observations and traces, from its API or an export, and the spans that its SDK sends."""

from collections.abc import Iterator
from typing import Any

from evalctl.conversation.recorded.formats.messages.payloads import parsed
from evalctl.conversation.recorded.formats.spans.span import Kind, Span, SpanFormat, field, payload
from evalctl.conversation.recorded.steps import as_id, shaped
from evalctl.conversation.recorded.times import seconds_of
from evalctl.files.document import Keys

_KINDS: dict[str, Kind] = {
    "generation": "model",
    "tool": "tool",
    **dict.fromkeys(("span", "chain", "agent"), "wrapper"),
}
_ATTRIBUTE = "langfuse.observation."


def describe(span: Span, attributes: dict[str, Any], keys: Keys) -> None:
    if (kind := attributes.get(f"{_ATTRIBUTE}type")) is not None:
        span.kind = _KINDS.get(str(kind).lower())
        span.input = payload(attributes, keys, f"{_ATTRIBUTE}input")
        span.output = payload(attributes, keys, f"{_ATTRIBUTE}output")
        span.call_id = as_id(parsed(attributes.get(f"{_ATTRIBUTE}metadata.tool_call_id")))


def _is_observation(record: dict[str, Any]) -> bool:
    return (
        "type" in record and field(record, "traceId") is not None and field(record, "startTime") is not None
    )


def _is_trace(record: dict[str, Any]) -> bool:
    has_its_keys = "timestamp" in record and (field(record, "htmlPath") or field(record, "projectId"))
    return "id" in record and (isinstance(record.get("observations"), list) or bool(has_its_keys))


def _is_download(record: dict[str, Any]) -> bool:
    """What the page of a trace saves."""
    return isinstance(record.get("trace"), dict) and "observations" in record


def _read(record: dict[str, Any], keys: Keys) -> Iterator[Span]:
    if _is_observation(record):
        yield _observation(record, keys, None)
        return
    trace, at = (record["trace"], (*keys, "trace")) if _is_download(record) else (record, keys)
    id = as_id(trace.get("id"))
    yield Span(
        keys=at,
        trace=id,
        id=_root_of(id),
        conversation=as_id(field(trace, "sessionId")),
        start=seconds_of(trace.get("timestamp")),
        kind="wrapper",
        input=payload(trace, at, "input"),
        output=payload(trace, at, "output"),
    )
    listed = shaped(record.get("observations") or [], list[dict[str, Any] | str], (*keys, "observations"))
    for index, observation in enumerate(listed):
        # A list of traces has only the ids of their observations.
        if isinstance(observation, dict):
            yield _observation(observation, (*keys, "observations", index), id)


def _observation(record: dict[str, Any], keys: Keys, trace: str | None) -> Span:
    trace = as_id(field(record, "traceId")) or trace
    metadata = parsed(record.get("metadata"))
    return Span(
        keys=keys,
        trace=trace,
        id=as_id(record.get("id")),
        parent=as_id(field(record, "parentObservationId")) or _root_of(trace),
        conversation=as_id(field(record, "sessionId")),
        start=seconds_of(field(record, "startTime")),
        end=seconds_of(field(record, "endTime")),
        kind=_KINDS.get(str(record.get("type")).lower()),
        name=str(record.get("name") or ""),
        call_id=as_id(metadata.get("tool_call_id")) if isinstance(metadata, dict) else None,
        error=str(field(record, "statusMessage") or "error") if record.get("level") == "ERROR" else None,
        input=payload(record, keys, "input"),
        output=payload(record, keys, "output"),
    )


def _root_of(trace: str | None) -> str:
    """The id of the span that stands for the trace itself."""
    return f"trace {trace}"


FORMAT = SpanFormat(
    "Langfuse observations",
    lambda record: _is_observation(record) or _is_trace(record) or _is_download(record),
    _read,
)
