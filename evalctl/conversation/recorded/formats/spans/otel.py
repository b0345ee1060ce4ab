"""OpenTelemetry's spans: as OTLP JSON, and as the Python SDK prints them. Conventions give them meaning."""

from collections.abc import Iterator
from typing import Any

from evalctl.conversation.recorded.formats.messages.payloads import parsed
from evalctl.conversation.recorded.formats.spans import genai, langfuse, openinference
from evalctl.conversation.recorded.formats.spans.span import Span, SpanFormat, field
from evalctl.conversation.recorded.steps import Malformed, as_id, shaped
from evalctl.conversation.recorded.times import seconds_of
from evalctl.files.document import Keys

# Each fills in a span that follows it. A span may follow several, and the first that finds its input wins.
_CONVENTIONS = (openinference.describe, genai.describe, langfuse.describe)
_CONVERSATION_KEYS = ("gen_ai.conversation.id", "session.id", "langfuse.session.id")
_ERROR_CODES = (2, "ERROR", "STATUS_CODE_ERROR")
_CONTENT_EVENT = "gen_ai.client.inference.operation.details"


def _fits(record: dict[str, Any]) -> bool:
    if field(record, "resourceSpans") is not None:
        return True
    context = record["context"] if isinstance(record.get("context"), dict) else record
    return field(context, "spanId") is not None or _has_model_keys(record.get("attributes"))


def _has_model_keys(attributes: Any) -> bool:
    return isinstance(attributes, dict) and any(key.startswith(("gen_ai.", "llm.")) for key in attributes)


def _read(record: dict[str, Any], keys: Keys) -> Iterator[Span]:
    if field(record, "resourceSpans") is None:
        yield _span(record, keys)
        return
    for resource, at in _listed(record, "resourceSpans", keys):
        for scope, within in _listed(resource, "scopeSpans", at):
            yield from (_span(*each) for each in _listed(scope, "spans", within))


def _listed(holder: dict[str, Any], name: str, keys: Keys) -> Iterator[tuple[dict[str, Any], Keys]]:
    items = shaped(field(holder, name) or [], list[dict[str, Any]], (*keys, name))
    return ((item, (*keys, name, index)) for index, item in enumerate(items))


def _span(record: dict[str, Any], keys: Keys) -> Span:
    attributes = _attributes(record.get("attributes"), (*keys, "attributes"))
    for event, at in _listed(record, "events", keys):
        if event.get("name") == _CONTENT_EVENT:
            attributes = _attributes(event.get("attributes"), (*at, "attributes")) | attributes
    if field(record, "droppedAttributesCount"):
        attributes = openinference.without_flat_messages(attributes)
    context = record["context"] if isinstance(record.get("context"), dict) else record
    span = Span(
        keys=keys,
        trace=_id(field(context, "traceId")),
        id=_id(field(context, "spanId")),
        parent=_id(field(record, "parentSpanId") or field(record, "parentId")),
        conversation=_conversation(attributes),
        start=seconds_of(field(record, "startTimeUnixNano") or field(record, "startTime")),
        end=seconds_of(field(record, "endTimeUnixNano") or field(record, "endTime")),
        name=str(record.get("name") or ""),
        error=_error(record.get("status"), attributes),
    )
    for describe in _CONVENTIONS:
        if span.input is None:
            describe(span, attributes, (*keys, "attributes"))
    return span


def _id(value: Any) -> str | None:
    return as_id(value.removeprefix("0x") if isinstance(value, str) else value)


def _conversation(attributes: dict[str, Any]) -> str | None:
    found = next(filter(None, (as_id(attributes.get(key)) for key in _CONVERSATION_KEYS)), None)
    metadata = None if found else parsed(attributes.get("metadata"))
    return as_id(metadata.get("thread_id")) if isinstance(metadata, dict) else found


def _error(status: Any, attributes: dict[str, Any]) -> str | None:
    status = status if isinstance(status, dict) else {}
    if status.get("code", status.get("status_code")) not in _ERROR_CODES and "error.type" not in attributes:
        return None
    return str(status.get("message") or status.get("description") or attributes.get("error.type") or "error")


def _attributes(value: Any, keys: Keys) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    try:
        return _plain({"kvlistValue": {"values": value}}) or {}
    except (AttributeError, KeyError, TypeError, ValueError):
        raise Malformed(keys, 'This must be a map, or a list of OTLP\'s {"key": …, "value": {…}}.') from None


def _plain(value: dict[str, Any] | None) -> Any:
    """OTLP wraps each value in a map whose one key says its type."""
    for kind, held in (value or {}).items():
        if kind.startswith("kvlist"):
            return {str(pair["key"]): _plain(pair.get("value")) for pair in held.get("values") or ()}
        if kind.startswith("array"):
            return [_plain(item) for item in held.get("values") or ()]
        return int(held) if kind.startswith("int") else held
    return None


FORMAT = SpanFormat("OpenTelemetry spans", _fits, _read)
