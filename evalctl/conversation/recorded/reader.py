"""The one reader of recorded conversations.

A new format is a file in `formats/`, and a line of FORMATS or SPAN_FORMATS.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from evalctl.contract.words import clip
from evalctl.conversation.recorded.formats import elevenlabs, message_list, retell, vapi
from evalctl.conversation.recorded.formats.spans import langfuse, langsmith, otel
from evalctl.conversation.recorded.formats.spans.span import Span, SpanFormat
from evalctl.conversation.recorded.joining.conversation import join_spans
from evalctl.conversation.recorded.joining.span_tree import conversation_ids
from evalctl.conversation.recorded.steps import ConversationLog, Format, Malformed, Reading, WebhookEvent
from evalctl.files.document import Keys

# Those that have a whole conversation in one record. The first that fits is used.
FORMATS = (message_list.LIST, vapi.FORMAT, message_list.RECORD, retell.FORMAT, elevenlabs.FORMAT)
SPAN_FORMATS = (langsmith.FORMAT, langfuse.FORMAT, otel.FORMAT)

# Where one page of an API's answer has its records.
_PAGE_KEYS = ("data", "runs", "spans", "observations", "traces")
# A message or a whole conversation may well carry the ids of its trace.
_NOT_IN_A_SPAN = frozenset(("role", "messages", "traj", "transcript", "artifact"))


def read_conversation(value: Any, *keys: str) -> ConversationLog:
    """One conversation, in any format. `keys` are the way to the value, for a fault. Raises Malformed."""
    if holds_spans(value):
        return _joined(list(read_spans(value, keys)), keys)
    if event := webhook_event(value):
        value, keys = value[event.key], (*keys, event.key)
    return read_whole(value, keys).log_with_agent(keys)


def format_of(value: Any) -> Format | None:
    return next((each for each in FORMATS if each.fits(value)), None)


def read_whole(value: Any, keys: Keys) -> Reading:
    """A record that has a whole conversation. Raises Malformed."""
    if (found := format_of(value)) is None:
        names = [each.name for each in FORMATS] + [each.name for each in SPAN_FORMATS]
        raise Malformed(keys, f"This must be one of: {'; '.join(names)}.")
    try:
        return found.read(value)
    except Malformed as fault:
        raise Malformed((*keys, *fault.keys), fault.message) from None


def webhook_event(value: Any) -> WebhookEvent | None:
    events = (each.event(value) for each in FORMATS if each.event) if isinstance(value, dict) else ()
    return next(filter(None, events), None)


def holds_spans(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(holds_spans, value[:1]))
    return _span_format(value) is not None or _page_key(value) is not None


def read_spans(value: Any, keys: Keys) -> Iterator[Span]:
    """Those of a record, or of a list or a page of records. Raises Malformed."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from read_spans(item, (*keys, index))
    elif found := _span_format(value):
        yield from found.read(value, keys)
    elif key := _page_key(value):
        yield from read_spans(value[key], (*keys, key))
    else:
        raise Malformed(keys, "This stands among spans, and is not one in a known format.")


def _span_format(value: Any) -> SpanFormat | None:
    if not isinstance(value, dict) or not _NOT_IN_A_SPAN.isdisjoint(value):
        return None
    return next((each for each in SPAN_FORMATS if each.fits(value)), None)


def _page_key(value: Any) -> str | None:
    if not isinstance(value, dict) or not _NOT_IN_A_SPAN.isdisjoint(value):
        return None
    return next(
        (key for key in _PAGE_KEYS if isinstance(value.get(key), list) and holds_spans(value[key])), None
    )


def _joined(spans: list[Span], keys: Keys) -> ConversationLog:
    outlines = defaultdict(list)
    for span in spans:
        outlines[span.trace].append((span.id, span.parent, span.conversation))
    ids = sorted({id for each in outlines.values() for id in conversation_ids(each) if id})
    if len(ids) > 1:
        raise Malformed(keys, f"These spans are of several conversations: {clip(', '.join(ids), 120)}.")
    if (reading := join_spans(spans)) is None:
        raise Malformed(keys, "None of these spans is a call of a model.")
    return reading.log
