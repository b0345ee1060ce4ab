"""Pairs the calls of a task's reference with the agent's."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import partial
from typing import Any

from msgspec import Struct

from evalctl.conversation.explaining.free_text import unread_text
from evalctl.domain.spec.domain import DomainSpec
from evalctl.domain.spec.tasks import Expect, ReferenceCall, Task
from evalctl.domain.spec.tools import Tool
from evalctl.domain.tools.calls import ToolError
from evalctl.domain.tools.params import coerce_all
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import MISSING, equal
from evalctl.suites.results.explanation import CallMatch, CallPair
from evalctl.suites.results.trial_view import EventRow


class _Call(Struct, frozen=True):
    """A call of either side. `taken` are its `args` as the tool takes them, with defaults filled in.

    Free text that no check reads is left out of them.
    `place` is a reference call's step, or an agent's event. `ok` is None where the reference allows either.
    """

    place: int
    tool: str
    args: Any
    taken: Mapping[str, Any]
    ok: bool | None

    def differing(self, other: "_Call") -> tuple[str, ...]:
        mine, theirs = self.taken, other.taken
        names = {**mine, **theirs}
        return tuple(name for name in names if not equal(mine.get(name, MISSING), theirs.get(name, MISSING)))

    def is_met_by(self, other: "_Call") -> bool:
        return self.tool == other.tool and self.ok in (None, other.ok) and not self.differing(other)


class CallPairing:
    """Lines a reference up with a conversation, by the tools of one domain."""

    def __init__(self, spec: DomainSpec) -> None:
        self._spec, self._tools = spec, {tool.name: tool for tool in spec.tools}
        self._writers = {tool.name for tool in spec.tools if any(map(tool.may_write, spec.world.tables))}

    def pairs(self, task: Task, events: Sequence[EventRow], scope: Scope) -> Iterator[CallPair]:
        """In the agent's order. A missing call comes just before the next step that the agent did make."""
        read = partial(self._call, task.expect, scope)
        wanted = [
            read(number, step.tool, scope.value(step.args), _succeeds(step))
            for number, step in enumerate(task.reference or (), 1)
        ]
        made = [read(e.index, e.tool or "", e.args, e.ok) for e in events if e.type == "call"]
        matches = _matches(wanted, made)
        answered = {step.place for _, step in matches.values()}
        missing = [step for step in wanted if step.place not in answered]
        for call in made:
            if call.place not in matches:
                yield self._pair("extra", None, call)
                continue
            match, step = matches[call.place]
            while missing and missing[0].place < step.place:
                yield self._pair("missing", missing.pop(0), None)
            yield self._pair(match, step, call)
        yield from (self._pair("missing", step, None) for step in missing)

    def _call(self, expect: Expect, scope: Scope, place: int, name: str, args: Any, ok: bool | None) -> _Call:
        tool = self._tools.get(name)
        unread = unread_text(self._spec, tool, expect) if tool else ()
        taken = {key: value for key, value in _taken(tool, args, scope).items() if key not in unread}
        return _Call(place, name, args, taken, ok)

    def _pair(self, match: CallMatch, step: _Call | None, call: _Call | None) -> CallPair:
        tool = next(each.tool for each in (step, call) if each)
        return CallPair(
            match=match,
            tool=tool,
            writes=tool in self._writers,
            step=step.place if step else None,
            reference_args=step.args if step else None,
            event=call.place if call else None,
            args=_in_order_of(step, call.args) if call else None,
            ok=call.ok if call else None,
            differing=step.differing(call) if step and call else (),
        )


def _in_order_of(step: _Call | None, args: Any) -> Any:
    """A transcript has its keys sorted, and two calls are easier to compare in one order."""
    if step is None or not isinstance(args, dict):
        return args
    return {name: args[name] for name in step.args if name in args} | args


def _succeeds(step: ReferenceCall) -> bool | None:
    return None if step.on_error else not step.expect_error


def _taken(tool: Tool | None, args: Any, scope: Scope) -> Mapping[str, Any]:
    """Arguments that the tool would refuse, or that it has a JSON Schema for, are compared as sent."""
    if not isinstance(args, dict):
        return {}
    if tool is not None and tool.input_schema is None:
        with suppress(ToolError):
            return coerce_all(tool.params, args, scope)
    return args


def _matches(wanted: Sequence[_Call], made: Sequence[_Call]) -> dict[int, tuple[CallMatch, _Call]]:
    """By the agent's event, the step that its call answers to. The closest pairs are made first."""
    matches: dict[int, tuple[CallMatch, _Call]] = {
        call.place: ("same", step) for step, call in _alike_in_order(wanted, made)
    }
    answered = {step.place for _, step in matches.values()}
    candidates = [
        (step, call)
        for step in wanted
        if step.place not in answered
        for call in made
        if call.place not in matches and call.tool == step.tool
    ]
    for step, call in sorted(candidates, key=lambda pair: _distance(*pair)):
        if step.place not in answered and call.place not in matches:
            matches[call.place] = ("moved" if step.is_met_by(call) else "different", step)
            answered.add(step.place)
    return matches


def _distance(step: _Call, call: _Call) -> tuple[bool, int]:
    """A call that went through says more about the outcome than a try that failed."""
    return step.ok not in (None, call.ok), len(step.differing(call))


def _alike_in_order(wanted: Sequence[_Call], made: Sequence[_Call]) -> Iterator[tuple[_Call, _Call]]:
    def first_step_met_by(call: _Call) -> int | None:
        return next((step.place for step in wanted if step.is_met_by(call)), None)

    steps, calls = ([*map(first_step_met_by, side)] for side in (wanted, made))
    for at_step, at_call, length in SequenceMatcher(None, steps, calls, autojunk=False).get_matching_blocks():
        yield from zip(wanted[at_step : at_step + length], made[at_call : at_call + length], strict=True)
