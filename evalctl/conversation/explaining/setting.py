"""What a task sets up around the conversation, in sentences."""

from collections.abc import Iterator
from typing import Any

from evalctl.contract.words import clip
from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.tasks import Fault, Task, WorldEvent
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import as_json, as_text

_VALUE_LENGTH = 300
_ERRORS = {"timeout": "a timeout", "rate_limit": "a rate limit", "server_error": "a server error"}


def setting_of(task: Task, scope: Scope) -> Iterator[str]:
    if task.given.context is not None:
        yield f"The agent starts out knowing {_value(task.given.context, scope)}."
    for table, rows in task.given.rows.items():
        yield f"For this case, {table} starts with {_value(list(rows), scope)}."
    yield from map(_fault, task.faults)
    yield from (_event(event, scope) for event in task.events)


def _fault(fault: Fault) -> str:
    numbers = [str(number) for number in listed(fault.call)]
    which = f"{'calls' if numbers[1:] else 'call'} {' and '.join(numbers)}" if numbers else "every call"
    calls = f"{which} of {fault.tool}"
    if fault.error is None:
        return f"The case delays {calls} by {fault.latency_ms:,} ms."
    effect = ", after taking effect" if fault.after_commit else ""
    return f"The case makes {calls} fail with {_ERRORS[fault.error]}{effect}."


def _event(event: WorldEvent, scope: Scope) -> str:
    if event.create:
        change = f"adds {_value(event.values, scope)} to {event.create}"
    else:
        change = f"sets {_value(event.set, scope)} in row {as_text(event.key)} of {event.update}"
    return f"After call {event.after.call} of {event.after.tool}, someone else {change}."


def _value(written: Any, scope: Scope) -> str:
    return clip(as_json(scope.value(written)), _VALUE_LENGTH)
