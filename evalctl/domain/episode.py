"""What has happened so far in one trial, and what it did to the world.

`Episode.call` is the only way to use a tool, whether live, from a transcript or from a task's reference.
"""

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from msgspec import Struct, structs

from evalctl.contract.clock import recorded_now
from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.suggest import suggestion
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.event_lists import EventLists, reads_speech
from evalctl.domain.events import AgentMessage, CallerMessage, Event, LoggedCall, ToolCall
from evalctl.domain.expressions.names import WorldView, clock_names
from evalctl.domain.grading.call_rules import breach
from evalctl.domain.grading.findings import Violation
from evalctl.domain.grading.pending_call import EarlierCalls, PendingCall
from evalctl.domain.grading.prerequisites import Prerequisite
from evalctl.domain.prompt import system_prompt
from evalctl.domain.spec.fields import Row, listed
from evalctl.domain.spec.invariants import Assert, Before, CallRule, Invariant
from evalctl.domain.spec.tasks import Fault, Task
from evalctl.domain.spec.tools import Op
from evalctl.domain.tools.calls import BrokenTool, ToolDefect, ToolError
from evalctl.domain.tools.mock_tool import MockTool
from evalctl.domain.tools.ops import run_op
from evalctl.domain.world.clock import parse_time, spell_time
from evalctl.domain.world.tables import TrialWorld
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import NotJson, as_text, copied, plain, same, shown
from evalctl.domain.writes import WriteLog
from evalctl.files.regexes import TooSlow
from evalctl.scores.trial import Note
from evalctl.suites.results.row_change import RowChange

_NO_FAULT = Fault("")
_FAULT_STATUSES = {"timeout": 504, "rate_limit": 429}
_STATUS_PHRASES = {status.value: status.phrase for status in HTTPStatus if status >= 500}


class CallerBrief(Struct, frozen=True):
    """What the simulated caller is given, and the agent is not."""

    instructions: str
    persona: str | None
    opening: str | None
    script: tuple[str, ...]


class Episode:
    """One trial of a task: its world, its events, and the rules broken so far. Not thread-safe; never waits.

    `violations` are those of calls. Leaks depend on the final world, so the grader adds them.
    `broken` says how a tool crashed, and keeps the trial from being graded even if the exception is lost.
    `defects` say, by event, why an op could not be carried out. With one, the trial can fail but not pass.

    `calls_only` marks a stand-in for an agent, such as a reference, whose calls come without the conversation
    around them. It is not held to an assertion, a Python check or an alternative that reads the conversation.
    """

    def __init__(
        self, compiled: CompiledDomain, task: Task, now: str | None = None, *, calls_only: bool = False
    ) -> None:
        self.compiled, self.task, self.calls_only = compiled, task, calls_only
        self.now = _start_time(compiled.clock(task), now)
        self.scope = Scope(None if self.now is None else parse_time(self.now))
        self.max_turns = compiled.max_turns(task)
        self.context: Any = self.scope.value(task.given.context)
        self.system = system_prompt(self.scope.text(compiled.spec.policy), self.now, self.context)
        self.brief = CallerBrief(
            self.scope.text(task.user.instructions),
            compiled.persona(task),
            task.user.opening and self.scope.text(task.user.opening),
            tuple(map(self.scope.text, task.user.script)),
        )
        self.caller_answers = [
            structs.replace(answer, say=self.scope.text(answer.say)) for answer in task.user.answers
        ]
        self.world = TrialWorld(compiled.seed, task.given.rows, self.scope)
        self.writes = WriteLog(compiled.spec.always_allowed)
        self.world.on_write = self.writes.record
        self.events: list[Event] = []
        # The calls by tool, and all of them in order.
        self.call_log: dict[str, list[LoggedCall]] = {}
        self.calls: list[LoggedCall] = []
        self._earlier = EarlierCalls(self.calls)
        self._event_lists = EventLists(self.events, self.calls, compiled.tools)
        self.violations: list[Violation] = []
        # By invariant, the first call that kept a `before` without having seen the result.
        self.notes: dict[str, Note] = {}
        self.ended = False
        self.broken: str | None = None
        self.defects: dict[int, str] = {}
        # How many calls of each tool got as far as its rules.
        self.reached: Counter[str] = Counter()
        self.faults_met: set[int] = set()
        # For each of the task's events that was due, why it could not be made, or None.
        self.events_met: dict[int, str | None] = {}

    def hear(self, text: str) -> None:
        self.events.append(CallerMessage(text))

    def say(self, text: str) -> None:
        self.events.append(AgentMessage(text))

    def call(self, tool: str, args: Any, *, same_batch: bool = False) -> ToolCall:
        """Make a call and record it. The answer is the caller's own copy. Raises BrokenTool.

        `same_batch` says that the agent sent it together with its previous call. A message ends a batch.
        """
        logged = self.writes.call = self._next_call(tool, same_batch)
        call = ToolCall(tool=tool, args=_storable(args), ok=False, same_batch=logged.batch < logged.event)
        try:
            mock = self._find(tool)
            scope = structs.replace(
                mock.accept(call.args, self.scope.clock),
                trial_names=lambda: self.expression_names() | {"tool": tool},
            )
            logged.args = scope.args
            self._check_rules(PendingCall(tool, scope, self.world, self._earlier, logged.batch))
            call = self._perform(mock, scope, call, logged)
        except ToolError as error:
            call, logged.status = structs.replace(call, error=str(error)), error.status or 400
        except (BrokenTool, TooSlow) as error:
            self.broken = self.broken or str(error)
            self._record(structs.replace(call, error=str(error)), logged)
            raise BrokenTool(str(error)) from error
        self._record(call, logged)
        return structs.replace(call, args=copied(call.args), result=copied(call.result))

    def replay(self, events: Iterable[Event]) -> list[int]:
        """Play stored events again. Returns the indexes of the calls that now answer differently."""
        differing = []
        for index, event in enumerate(list(events)):
            if not isinstance(event, ToolCall):
                self.events.append(event)
                continue
            with suppress(BrokenTool):
                self.call(event.tool, event.args, same_batch=event.same_batch)
            if not same(_answer(self.events[-1]), _answer(event)):
                differing.append(index)
        return differing

    def restore(self, events: Iterable[Event], changes: Iterable[RowChange]) -> None:
        """Take on a stored trial's calls and final world, which is all that its expectations look at.

        Unlike `replay`, this runs no tool, and so none of the suite's code. It checks no invariant.
        """
        for event in events:
            if not isinstance(event, ToolCall):
                self.events.append(event)
                continue
            logged = self._next_call(event.tool, event.same_batch)
            logged.ok, logged.took_effect = event.ok, event.took_effect
            with suppress(ToolError, BrokenTool):
                mock = self._find(event.tool)
                logged.args = mock.accept(event.args, self.scope.clock).args
                logged.wrote = logged.took_effect and any(map(mock.spec.may_write, self.compiled.seed))
                self.ended = event.ok and mock.spec.ends_conversation
            self._record(event, logged)
        for change in changes:
            with self.world.transaction(change.by) as transaction:
                if change.after is None:
                    transaction[change.table].remove(change.key)
                else:
                    transaction[change.table].put(change.key, change.after)

    def changes(self) -> tuple[RowChange, ...]:
        return self.world.changes()

    def keys_to_compare(self, table: str, said: str) -> Iterable[str]:
        """`said` if it is a key, and otherwise all that the table has or had earlier in the trial."""
        rows = self.world.table(table)
        if rows.get(said) is not None:
            return [said]
        return [*(key for name, key in self.writes.by_row if name == table), *dict(rows.items())]

    def row_at(self, table: str, key: str, event: int) -> Row | None:
        """A row as it was just before an event."""
        for write in self.writes.by_row.get((table, key), ()):
            if write.call is None or write.call.event >= event:
                return write.change.before
        return self.world.table(table).get(key)

    def expression_names(self) -> dict[str, Any]:
        """What an expression can read of the trial as it stands. A call adds `args` and `tool`."""
        world = WorldView(self.compiled.seed, self.world.table)
        return (
            {"world": world, "context": self.context}
            | self._event_lists.names()
            | clock_names(self.scope.clock)
        )

    def is_held_to(self, expression: str) -> bool:
        return not (self.calls_only and reads_speech(expression))

    def _next_call(self, tool: str, same_batch: bool) -> LoggedCall:
        event = len(self.events)
        continues = same_batch and event > 0 and isinstance(self.events[-1], ToolCall)
        return LoggedCall(event=event, batch=self.calls[-1].batch if continues else event, tool=tool)

    def _find(self, tool: str) -> MockTool:
        if self.ended:
            raise ToolError("The conversation has ended, so no more tools can be called.", status=409)
        if tool not in self.compiled.tools:
            raise ToolError(f"Unknown tool {shown(tool)}.{suggestion(tool, self.compiled.tools)}", status=404)
        return self.compiled.tools[tool]

    def _check_rules(self, pending: PendingCall) -> None:
        self.reached[pending.tool] += 1
        undecided = None
        for invariant, rule in self.compiled.call_rules[pending.tool]:
            if isinstance(rule, Assert) and not self.is_held_to(rule.that):
                continue
            try:
                if (why := self._breach(invariant, rule, pending)) is not None:
                    self.violations.append(Violation(why, event=len(self.events), invariant=invariant))
                elif isinstance(rule, Before) and pending.batch < len(self.events):
                    self._note_if_unseen(invariant.id, Prerequisite(rule, pending))
            except TooSlow as slow:  # It must not excuse the breach of a later rule.
                undecided = undecided or BrokenTool(f'The rule "{invariant.id}" cannot be judged. {slow}')
        if undecided is not None:
            raise undecided

    def _breach(self, invariant: Invariant, rule: CallRule, pending: PendingCall) -> str | None:
        """An episode that plays a trace overrides this, `_perform` and `_record`."""
        return breach(rule, pending)

    def _note_if_unseen(self, invariant: str, prerequisite: Prerequisite) -> None:
        if invariant not in self.notes and (why := prerequisite.unseen()) is not None:
            text = f"{why} To fail this, give the rule {invariant} `seen: true`."
            turn = sum(isinstance(event, CallerMessage) for event in self.events)
            self.notes[invariant] = Note(about="agent", kind="result_unseen", text=text, turn=turn or None)

    def _perform(self, mock: MockTool, scope: Scope, call: ToolCall, logged: LoggedCall) -> ToolCall:
        fault = self._fault(call.tool)
        result, error, writes = None, None, self.world.writes
        if fault.error is None or fault.after_commit:
            try:
                result, logged.took_effect = mock.run(self.world, scope), True
                logged.status = mock.spec.success_status
            except ToolError as rejection:
                error = str(rejection) or "The call was rejected."
                logged.status = rejection.status or mock.spec.refusal_status
                self._note_if_defect(rejection)
        if fault.error is not None:
            result, error = None, _fault_message(fault, self.scope)
            logged.status = _FAULT_STATUSES.get(fault.error, fault.status)
            logged.retry_after = fault.retry_after if fault.error == "rate_limit" else None
        ok, wrote = error is None, self.world.writes > writes
        self.ended = ok and mock.spec.ends_conversation
        self._apply_world_events(call.tool)
        logged.ok, logged.wrote = ok, wrote
        return structs.replace(
            call,
            ok=ok,
            result=result,
            error=error,
            fault=fault.error,
            after_commit=logged.took_effect and not ok,
            latency_ms=fault.latency_ms,
        )

    def _fault(self, tool: str) -> Fault:
        """The first of the task's faults that applies to the tool's present call."""
        for index, fault in enumerate(self.task.faults):
            if fault.tool == tool and (fault.call is None or self.reached[tool] in listed(fault.call)):
                self.faults_met.add(index)
                return fault
        return _NO_FAULT

    def _apply_world_events(self, tool: str) -> None:
        for index, event in enumerate(self.task.events):
            if (event.after.tool, event.after.call) != (tool, self.reached[tool]):
                continue
            op = Op(
                update=event.update, key=event.key, set=event.set, create=event.create, values=event.values
            )
            try:
                with self.world.transaction("event") as transaction:
                    run_op(op, transaction, self.scope)
                self.events_met[index] = None
            except ToolError as error:
                self.events_met[index] = str(error)
                self._note_if_defect(error)

    def _note_if_defect(self, error: ToolError) -> None:
        if isinstance(error, ToolDefect):
            self.defects.setdefault(len(self.events), error.cause)

    def _record(self, call: ToolCall, logged: LoggedCall) -> None:
        self.events.append(call)
        self.call_log.setdefault(call.tool, []).append(logged)
        self.calls.append(logged)
        logged.result = call.result


def _start_time(setting: str | None, recorded: str | None) -> str | None:
    if setting != "now":
        return setting
    now = recorded or spell_time(recorded_now().replace(tzinfo=None))
    if parse_time(now) is None:
        raise EvalctlError(
            Code.CASE_INVALID, f'A trial cannot start at "{now}".', "Use a time such as 2026-11-02T09:00."
        )
    return now


def _storable(args: Any) -> Any:
    """The arguments as a transcript gives them back, so that a replay gets the very same answer.

    Their keys are sorted, and what JSON cannot hold becomes null, which every tool refuses.
    """
    try:
        return json.loads(json.dumps(plain(args), sort_keys=True))
    except NotJson:
        return None


def _answer(event: Event) -> list[Any]:
    return [event.ok, event.result, event.error] if isinstance(event, ToolCall) else []


def _fault_message(fault: Fault, scope: Scope) -> str:
    if fault.message is not None:
        return scope.text(fault.message)
    if fault.error == "timeout":
        return "Timeout: the request timed out before the server answered."
    if fault.error == "rate_limit":
        return f"429 Too Many Requests: rate limit reached. Retry after {as_text(fault.retry_after)} s."
    return f"{fault.status} {_STATUS_PHRASES.get(fault.status, 'Error')}: server error."
