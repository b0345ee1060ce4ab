"""The free-text arguments that no check of a task reads, and in which an agent may so differ at will."""

from evalctl.domain.audit.records import is_prose
from evalctl.domain.spec.domain import DomainSpec
from evalctl.domain.spec.tasks import Expect, as_call
from evalctl.domain.spec.tools import Tool


def unread_text(spec: DomainSpec, tool: Tool, expect: Expect) -> set[str]:
    """In doubt an argument counts as read, so a mere mention of its name will do."""
    names = [name for name, param in tool.params.items() if not param.enum and is_prose((name,))]
    if not names:
        return set()
    parts = [part for _, part in expect.parts()]
    if any(part.assertions or part.python for part in parts):
        return set()
    calls = (as_call(call) for part in parts for call in part.called + part.not_called)
    readers = str(
        [
            *(call.args for call in calls if call.tool == tool.name),
            *(each.rule for each in spec.invariants if tool.name in each.tools),
        ]
    )
    return {name for name in names if name not in readers and not _is_read_in_rows(tool, name, parts)}


def _is_read_in_rows(tool: Tool, name: str, parts: list[Expect]) -> bool:
    """Nothing says where a Python tool keeps an argument."""
    if tool.python is not None:
        return any(part.end_state or part.state for part in parts)
    rows = (row for op in tool.ops for row in (op.values, op.set, op.or_create) if row)
    fields = [field for row in rows for field, value in row.items() if name in str(value)]
    conditions = str([(entry.where, entry.fields) for part in parts for entry in part.state])
    return any(field in conditions or any(part.end_state for part in parts) for field in fields)
