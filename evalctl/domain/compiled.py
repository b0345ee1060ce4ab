"""What all the trials of a domain share."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from msgspec import Struct, structs

from evalctl.domain.grading.generated_keys.creations import WrittenRows
from evalctl.domain.python_checks.function import PythonCheck
from evalctl.domain.spec.domain import DomainSpec
from evalctl.domain.spec.invariants import CallRule, Invariant
from evalctl.domain.spec.tasks import Task
from evalctl.domain.tools.mock_tool import MockTool
from evalctl.domain.tools.python_tools import PythonTool
from evalctl.domain.world.seed import SeedTable


class EndState(Struct, frozen=True, kw_only=True):
    """The world that a task's reference leaves.

    One is kept for every task, so it holds only what grading needs.
    `rows` are those that the reference wrote. `fault` says why they prove nothing.
    """

    task: Task
    now: str | None
    rows: WrittenRows
    fault: str | None
    tool_broke: bool
    rejections: tuple[str, ...]


class CompiledDomain:
    """What all the trials of a domain share: its seed, its callable tools, and its rules by tool."""

    def __init__(
        self,
        spec: DomainSpec,
        seed: Mapping[str, SeedTable],
        code: Mapping[str, PythonTool],
        python_checks: Mapping[str, PythonCheck] = MappingProxyType({}),
    ) -> None:
        self.spec, self.seed, self.python_checks = spec, seed, python_checks
        self.tools = {tool.name: MockTool(tool, code.get(tool.name)) for tool in spec.tools}
        self.call_rules: dict[str, list[tuple[Invariant, CallRule]]] = {name: [] for name in self.tools}
        for invariant in spec.invariants:
            if isinstance(rule := invariant.rule, CallRule):
                for name in invariant.tools:
                    self.call_rules[name].append((invariant, rule))
        # The latest playing of each task's reference, which `end_state` would otherwise repeat per trial.
        self.end_states: dict[str, EndState] = {}
        self._personas = {persona.id: persona.description for persona in spec.personas}

    def with_parts(self, **parts: Any) -> "CompiledDomain":
        """The same world and tools, with other `invariants`, `tasks` or `judged` in place of its own."""
        code = {name: tool.code for name, tool in self.tools.items() if tool.code is not None}
        spec = structs.replace(self.spec, **parts)
        return CompiledDomain(spec, self.seed, code, self.python_checks)

    def clock(self, task: Task) -> str | None:
        setting = task.clock or self.spec.clock
        return setting and setting.replace(" ", "T")

    def max_turns(self, task: Task) -> int:
        return task.max_turns or self.spec.max_turns

    def persona(self, task: Task) -> str | None:
        return None if task.persona is None else self._personas[task.persona]

    def hears_parting_words(self, task: Task) -> bool:
        """Whether a reply that comes with the call which ends the conversation is a part of it.

        It is where a rule can fail a lie or an insult in it. Other suites' transcripts end at that call.
        """
        has_rule = any(each.never_say or each.claim or each.grounded for each in self.spec.invariants)
        return has_rule or any(part.reply_excludes for _, part in task.expect.parts())

    def python_checks_of(self, task: Task) -> dict[str, PythonCheck]:
        """The Python checks that grade the task, invariants included, by their location."""
        locations = [invariant.python for invariant in self.spec.invariants if invariant.python]
        locations += [location for _, part in task.expect.parts() for _, location in part.python_checks]
        return {location: self.python_checks[location] for location in locations}

    def tools_write(self, table: str) -> bool:
        return any(tool.may_write(table) for tool in self.spec.tools)

    def restricted_tools_write(self, table: str) -> bool:
        """Whether a tool that is not always allowed can write the table."""
        allowed = self.spec.always_allowed
        return any(tool.may_write(table) for tool in self.spec.tools if tool.name not in allowed)

    def may_change(self, task: Task, table: str) -> bool:
        """Whether any tool, or an event of the task, can write the table."""
        return self.tools_write(table) or any(event.table == table for event in task.events)
