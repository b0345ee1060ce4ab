"""The calls of a trace, set against a domain's tools."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from evalctl.conversation.recorded.placing import name_letters
from evalctl.conversation.recorded.steps import RecordedCall
from evalctl.conversation.traces.answers import Answer, read_answer
from evalctl.conversation.traces.facts import ANY_WRITE, CallFacts, Fact, names_clock
from evalctl.conversation.traces.trace import Trace
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.spec.tools import Tool, is_computed
from evalctl.domain.tools.calls import BrokenTool, ToolError
from evalctl.domain.tools.mock_tool import MockTool
from evalctl.domain.world.clock import parse_time
from evalctl.domain.world.templates import Scope
from evalctl.files.regexes import TooSlow


class TracedCall(Struct, frozen=True, kw_only=True):
    """A recorded call. `tool` is the domain's name for it, and `spec` is None if the domain lacks it.

    `args` are the recorded ones as the domain spells them, without `extra_args`, which the tool has no params
    for. `scope` is None if it still does not take them, and `misfit` says why. For a tool that it lacks,
    `lookalikes` are those of the domain that take its arguments, and so may be the same by another name.
    `if_done` are the facts if the call took effect, and `if_not` those if it did not.
    """

    recorded: RecordedCall
    tool: str
    spec: Tool | None
    answer: Answer
    args: Any
    extra_args: tuple[str, ...] = ()
    scope: Scope | None = None
    misfit: str | None = None
    lookalikes: tuple[str, ...] = ()
    if_done: tuple[Fact, ...] = (ANY_WRITE,)
    if_not: tuple[Fact, ...] = ()

    @property
    def possible_effects(self) -> tuple[bool, ...]:
        """Whether it took effect, or both answers if the trace does not tell."""
        outcome = self.answer.outcome
        if outcome == "unknown" or (outcome == "interrupted" and any(each.is_write for each in self.if_done)):
            return (True, False) if self.spec is not None else (True,)
        return (outcome == "ok",)

    @property
    def has_usable_result(self) -> bool:
        """Whether a rule can read the result as it would the mock's."""
        if self.answer.outcome == "unknown" or self.spec is None or not self.spec.ops:
            return self.answer.outcome != "unknown"
        op, result = self.spec.ops[self.spec.returns], self.answer.result
        if isinstance(op.respond, dict) and not is_computed(op.respond):
            return isinstance(result, dict) and (not op.respond or not result.keys().isdisjoint(op.respond))
        return op.table is None or isinstance(result, list if op.list and not op.paged else dict)


class CallReader:
    """Reads the calls of any trace by one domain."""

    def __init__(self, compiled: CompiledDomain) -> None:
        self._compiled = compiled
        self._by_letters = {name_letters(name): tool for name, tool in compiled.tools.items()}

    def calls_of(self, trace: Trace) -> Iterator[TracedCall]:
        clock = parse_time(trace.now or "")
        for recorded in trace.calls:
            mock = self._compiled.tools.get(recorded.tool) or self._by_letters.get(
                name_letters(recorded.tool)
            )
            if mock is not None:
                yield self._known(recorded, mock, clock)
                continue
            answer = read_answer(recorded, None, None)
            yield TracedCall(
                recorded=recorded,
                tool=recorded.tool,
                spec=None,
                answer=answer,
                args=recorded.args,
                lookalikes=self._lookalikes(recorded.args, clock),
            )

    def _lookalikes(self, args: Any, clock: datetime | None) -> tuple[str, ...]:
        tools = self._compiled.tools.items() if isinstance(args, dict) and args else ()
        fitting = ((name, mock) for name, mock in tools if args.keys() <= mock.params.keys())
        return tuple(name for name, mock in fitting if _accepted(mock, args, clock)[0] is not None)

    def _known(self, recorded: RecordedCall, mock: MockTool, clock: datetime | None) -> TracedCall:
        spec, tables = mock.spec, self._compiled.seed
        returned = spec.ops[spec.returns].table if spec.ops else None
        answer = read_answer(recorded, spec, returned and tables[returned].key_field)
        args, extra = recorded.args, list[str]()
        if isinstance(args, dict) and spec.input_schema is None:
            args, extra = _as_params(args, mock, answer.error or "")
        scope, misfit = _accepted(mock, args, clock)
        if_done, if_not = [ANY_WRITE], list[Fact]()
        if spec.ops and scope is not None:
            facts = CallFacts(spec, scope, tables)
            if_done = facts.of_effect(answer.result if answer.outcome == "ok" else None)
            if_not = facts.of_refusal(answer) if answer.outcome == "refused" else []
        elif spec.ops:
            written = {op.written_table for op in spec.ops if op.written_table}
            if_done = [Fact(table, None, {}, is_write=True, replaces=True) for table in sorted(written)]
        return TracedCall(
            recorded=recorded,
            tool=spec.name,
            spec=spec,
            answer=answer,
            args=args,
            extra_args=tuple(extra),
            scope=scope,
            misfit=misfit,
            if_done=tuple(if_done),
            if_not=tuple(if_not),
        )


def _as_params(args: dict[str, Any], mock: MockTool, error: str) -> tuple[dict[str, Any], list[str]]:
    """The arguments under the names of the tool's params, and the names of those that it has none for.

    One that the real tool complained of stays, so that the mock refuses the call too.
    """
    left_out = {name_letters(name): name for name in mock.params if name not in args}
    kept, extra = {}, []
    for name, value in args.items():
        if name in mock.params or name in error:
            kept[name] = value
        elif param := left_out.pop(name_letters(name), None):
            kept[param] = value
        else:
            extra.append(name)
    return kept, extra


def _accepted(mock: MockTool, args: Any, clock: datetime | None) -> tuple[Scope | None, str | None]:
    """The call's scope, or else why there is none."""
    try:
        scope = mock.accept(args, clock)
    except (ToolError, BrokenTool, TooSlow) as error:
        return None, str(error)
    defaults = [value for name, value in scope.args.items() if name not in args]
    if clock is None and names_clock(defaults):
        return None, "An argument that it left out defaults to the clock, which the trace does not show."
    return scope, None
