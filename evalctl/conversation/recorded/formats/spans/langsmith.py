"""LangSmith's runs, flat or with their `child_runs`."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from evalctl.conversation.recorded.formats.spans.span import Kind, Payload, Span, SpanFormat, payload
from evalctl.conversation.recorded.steps import as_id, shaped
from evalctl.conversation.recorded.times import seconds_of
from evalctl.files.document import Keys

_KINDS: dict[str, Kind] = {"llm": "model", "chat_model": "model", "tool": "tool", "chain": "wrapper"}
# In a run's metadata. The `session_id` of the run itself is its project.
_THREAD_KEYS = ("thread_id", "conversation_id", "session_id")


class _Extra(Struct, frozen=True):
    """What the tracer adds to a run."""

    metadata: dict[str, Any] | None = None
    invocation_params: dict[str, Any] | None = None
    tool_call_id: Any = None


class _Run(Struct, frozen=True):
    """The fields of a run that are read, apart from its inputs and outputs."""

    run_type: str
    id: str | None = None
    trace_id: str | None = None
    parent_run_id: str | None = None
    name: str | None = None
    start_time: Any = None
    end_time: Any = None
    error: str | None = None
    extra: _Extra | None = None
    child_runs: list[dict[str, Any]] | None = None


def _read(record: dict[str, Any], keys: Keys, parent: Span | None = None) -> Iterator[Span]:
    run = shaped(record, _Run, keys)
    extra = run.extra or _Extra()
    metadata = extra.metadata or {}
    span = Span(
        keys=keys,
        trace=run.trace_id or (parent.trace if parent else run.parent_run_id or run.id),
        id=run.id,
        parent=run.parent_run_id or (parent.id if parent else None),
        conversation=next(filter(None, (as_id(metadata.get(key)) for key in _THREAD_KEYS)), None),
        start=seconds_of(run.start_time),
        end=seconds_of(run.end_time),
        kind=_KINDS.get(run.run_type),
        name=run.name or "",
        call_id=as_id(extra.tool_call_id),
        error=run.error or None,
        input=payload(record, keys, "inputs") if record.get("inputs") else None,
        output=_output(record.get("outputs"), (*keys, "outputs")),
        tools=(extra.invocation_params or {}).get("tools"),
    )
    yield span
    for index, child in enumerate(run.child_runs or ()):
        yield from _read(child, (*keys, "child_runs", index), span)


def _output(outputs: Any, keys: Keys) -> Payload | None:
    """An output that is not a map is wrapped in one."""
    if isinstance(outputs, dict) and outputs.keys() <= {"output"}:
        return payload(outputs, keys, "output")
    return None if outputs is None else Payload(outputs, keys)


FORMAT = SpanFormat("LangSmith runs", lambda record: "run_type" in record, _read)
