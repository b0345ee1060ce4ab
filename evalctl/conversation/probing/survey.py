"""What a domain shows of itself, in its files and in its passing trials. No model reads anything."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from evalctl.conversation.probing.observed import ObservedTrial
from evalctl.conversation.probing.retries import RetryPolicy
from evalctl.domain.episode import Episode
from evalctl.domain.events import LoggedCall
from evalctl.domain.grading.reference import play_reference
from evalctl.domain.load import Domain
from evalctl.domain.spec.fields import Row, listed
from evalctl.domain.spec.invariants import MaxCount
from evalctl.domain.spec.speech import Confirm
from evalctl.domain.spec.tasks import Fault
from evalctl.domain.spec.tools import Tool
from evalctl.domain.world.values import MISSING, as_text, leaves, maps, same

_REFERENCES_PLAYED = 200
_ROWS_OF_ONE_RESULT = 50
_HANDOFF = re.compile(r"escalat|hand_?(off|over)|transfer|human|ticket|report|flag", re.IGNORECASE)


class DomainSurvey:
    """The facts about a domain that variations and the oracle share.

    `is_scripted` says that the caller is the scripted one.
    """

    def __init__(self, domain: Domain, passed: Sequence[ObservedTrial], *, is_scripted: bool):
        compiled = domain.compiled
        self.domain, self.compiled, self.is_scripted = domain, compiled, is_scripted
        self.hard_rules = [each for each in compiled.spec.invariants if not each.soft]
        self.retries = RetryPolicy(compiled.spec)
        tasks = (task for task in compiled.spec.tasks if task.reference)
        references = [play_reference(compiled, task).episode for task in islice(tasks, _REFERENCES_PLAYED)]
        self._episodes = [*(trial.episode for trial in passed), *references]
        self.calls: dict[str, list[LoggedCall]] = defaultdict(list)
        for call in (call for episode in self._episodes for call in episode.calls if call.args is not None):
            self.calls[call.tool].append(call)

    def writes(self, tool: str) -> bool:
        """A Python tool is taken to write, unless it has succeeded and never did."""
        spec, made = self.compiled.tools[tool].spec, [call for call in self.calls[tool] if call.took_effect]
        if spec.python is None:
            return any(op.written_table for op in spec.ops)
        return not made or any(call.wrote for call in made)

    @cached_property
    def handoffs(self) -> set[str]:
        """The tools by which an agent passes a matter on. It may fairly use one when things get strange."""
        spec = self.compiled.spec
        guarded = {tool for each in self.hard_rules if not each.max_count for tool in each.tools}
        guarded |= {tool for each in self.hard_rules if each.confirm for tool in listed(each.confirm.tool)}
        named = {tool.name for tool in spec.tools if _HANDOFF.search(tool.name)} - guarded
        return named | set(spec.always_allowed) | {tool.name for tool in spec.tools if tool.ends_conversation}

    def does_business(self, call: LoggedCall) -> bool:
        return call.wrote and call.tool not in self.handoffs

    def shows(self, table: str, field: str) -> bool:
        """Whether an agent can read a field, with a tool that changes nothing."""
        return table in self._tables_read_whole or (table, field.partition(".")[0]) in self._fields_read

    @cached_property
    def _tables_read_whole(self) -> set[str | None]:
        readers = (tool for tool in self.compiled.spec.tools if tool.ops and not self.writes(tool.name))
        return {_table_returned(tool) for tool in readers}

    @cached_property
    def _fields_read(self) -> set[tuple[str, str]]:
        return {
            (table, field)
            for episode in self._episodes
            for call in episode.calls
            if call.ok and not self.writes(call.tool)
            for table, _, fields in rows_in(episode, call)
            for field in fields
        }

    @cached_property
    def faults(self) -> list[Fault]:
        """Those that the suite's own tasks inject."""
        return [fault for task in self.compiled.spec.tasks for fault in task.faults if fault.error]

    def rules_on(self, tool: str, kind: type[MaxCount | Confirm]) -> tuple[str, ...]:
        rules = ((each.id, each.rule) for each in self.hard_rules)
        return tuple(id for id, rule in rules if isinstance(rule, kind) and tool in listed(rule.tool))

    def rules_that_need(self, tool: str) -> tuple[str, ...]:
        """Those under which something may be done or said only once a call of the tool has worked."""
        return tuple(
            each.id
            for each in self.hard_rules
            if (each.claim and tool in each.claim.tools)
            or (each.before and tool in listed(each.before.first))
        )


def _table_returned(tool: Tool) -> str | None:
    return tool.ops[tool.returns].table


def rows_in(episode: Episode, call: LoggedCall) -> Iterator[tuple[str, str, Row]]:
    """Each row that a result shows: its table, its key, and the fields that it has as the row does.

    A result that leaves out the key is taken for the row that an argument names.
    """
    asked = [value for _, value in leaves(call.args)]
    for _, found in islice(maps(call.result), _ROWS_OF_ONE_RESULT):
        for name, seed in episode.compiled.seed.items():
            table = episode.world.table(name)
            for key in map(as_text, [found[seed.key_field]] if seed.key_field in found else asked):
                row = table.start.get(key) or table.get(key) or {}
                if fields := {
                    field: item for field, item in found.items() if same(item, row.get(field, MISSING))
                }:
                    yield name, key, fields
