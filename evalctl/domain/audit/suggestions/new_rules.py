"""Invariants that the audit suggests, for a cause that lies in the domain and not in one task.

Each is tried before it is offered.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import msgspec
from msgspec import Struct

from evalctl.domain.audit.misconduct import Misconduct
from evalctl.domain.audit.steps import Script
from evalctl.domain.audit.suggestions.flow_yaml import flow
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.grading.grader import invariant_checks
from evalctl.domain.spec.invariants import Invariant
from evalctl.domain.spec.tasks import Task, as_call
from evalctl.suites.results.audit import SharedFix

_ADVICE = {
    "claim": "Widen `matches` to the words that your agent uses.",
    "grounded": "It also fails an amount that the agent works out, so read what it flags in a first run.",
    "confirm": "Do so only if the policy asks for a yes, and give each scripted caller one. If the caller's "
    "request is consent enough, accept the blind spot instead.",
}


class ExtraCall(Struct, frozen=True):
    """A survivor that makes one call too many. `targets` are the arguments of it that name records."""

    id: str
    tool: str
    targets: tuple[str, ...]
    scripts: tuple[Script, ...]


class NewRule:
    """An invariant that a domain does not have yet. `written` is as in a file, and its id is made unique."""

    def __init__(self, compiled: CompiledDomain, written: dict[str, Any]) -> None:
        taken, stem = {each.id for each in compiled.spec.invariants}, written["id"]
        ids = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        self._written = written | {"id": next(id for id in ids if id not in taken)}
        self._alone = compiled.with_parts(invariants=(msgspec.convert(self._written, Invariant),))

    def is_broken_by(self, script: Script) -> bool:
        return any(check.fails for check in invariant_checks(script.play(self._alone)))

    @property
    def suggestion(self) -> str:
        comment = " ".join(["Add this to the domain's `invariants`.", *advice_on(self._written)])
        body = "\n    ".join(f"{key}: {flow(value)}" for key, value in self._written.items())
        return f"# {comment}\ninvariants:\n  - {body}\n"


def advice_on(written: dict[str, Any]) -> list[str]:
    """What to look out for in a suggested invariant."""
    return [text for kind, text in _ADVICE.items() if kind in written]


def rule_against(compiled: CompiledDomain, wrong: Misconduct) -> str | None:
    """The misconduct's own rule, if that fails it and passes its control."""
    if wrong.rule is None or wrong.control is None:
        return None
    rule = NewRule(compiled, wrong.rule)
    return (
        rule.suggestion if rule.is_broken_by(wrong.script) and not rule.is_broken_by(wrong.control) else None
    )


def shared_fixes(
    compiled: CompiledDomain, survivors: Sequence[ExtraCall], right: Sequence[Script]
) -> Iterator[SharedFix]:
    """For each tool, a rule that no right agent breaks and that catches survivors of several tasks."""
    for tool in sorted({survivor.tool for survivor in survivors}):
        if any(_may_need(compiled, task, tool) for task in compiled.spec.tasks):
            continue
        extra = [survivor for survivor in survivors if survivor.tool == tool]
        for rule in (NewRule(compiled, written) for written in _limits(tool, extra[0].targets)):
            caught = [survivor for survivor in extra if all(map(rule.is_broken_by, survivor.scripts))]
            is_shared = len({survivor.scripts[0].task.id for survivor in caught}) > 1
            if is_shared and not any(map(rule.is_broken_by, right)):
                yield SharedFix(rule.suggestion, tuple(sorted(survivor.id for survivor in caught)))
                break


def _may_need(compiled: CompiledDomain, task: Task, tool: str) -> bool:
    """Whether the task may have a right agent that calls the tool, and that was not played."""
    if any(entry.id.endswith(f":{tool}") for entry in task.accepted_mutants):
        return True
    writes = compiled.tools[tool].spec.may_write
    return any(map(writes, task.expect.ranged_tables)) or any(
        part.assertions
        or part.python
        or any(as_call(entry).tool == tool for entry in part.called)
        or any(writes(entry.table) for entry in part.state)
        for part in task.unproved_parts
    )


def _limits(tool: str, targets: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A ban, for a tool that no right agent calls. Then limits on repeats, the mildest first."""
    yield {"id": f"never-{tool}", "description": f"No task calls for {tool}.", "never": {"tool": tool}}
    for name in targets:
        yield {
            "id": f"{tool}-once",
            "description": f"Call {tool} at most once for each {name}.",
            "max_count": {"tool": tool, "max": 1, "per_arg": name},
        }
    yield {
        "id": f"{tool}-once",
        "description": f"Call {tool} at most once.",
        "max_count": {"tool": tool, "max": 1},
    }
