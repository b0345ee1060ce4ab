"""Errors and delays that a task injects into tool calls."""

from collections.abc import Sequence
from http import HTTPStatus

from evalctl.domain.spec.fields import listed
from evalctl.domain.spec.tasks import Fault
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import as_text

_PHRASES = {status.value: status.phrase for status in HTTPStatus if status >= 500}


def first_fault(faults: Sequence[Fault], tool: str, number: int) -> int | None:
    """The index of the fault that applies to the tool's call with this number, counted from 1."""
    for index, fault in enumerate(faults):
        if fault.tool == tool and (fault.call is None or number in listed(fault.call)):
            return index
    return None


def fault_message(fault: Fault, scope: Scope) -> str:
    if fault.message is not None:
        return scope.text(fault.message)
    if fault.error == "timeout":
        return "Timeout: the request timed out before the server answered."
    if fault.error == "rate_limit":
        return f"429 Too Many Requests: rate limit reached. Retry after {as_text(fault.retry_after)} s."
    return f"{fault.status} {_PHRASES.get(fault.status, 'Error')}: server error."
