"""What can be known of a task without any agent. The suite's code runs only if that was acknowledged."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from evalctl.domain.grading.grader import all_checks
from evalctl.domain.grading.reference import ReferenceRun, play_reference
from evalctl.domain.load import Domain
from evalctl.domain.spec.invariants import Require
from evalctl.domain.spec.tasks import Task
from evalctl.domain.spec.tools import has_computed
from evalctl.domain.tools.input_schema import params_of
from evalctl.domain.world.templates import Scope
from evalctl.domain.world.values import as_text
from evalctl.domain.world.where import bind
from evalctl.scores.trial import Check

# The checks of what is said, on which a reference has no bearing.
SPEECH = ("reply", "reply_excludes", "max_turns")


class TaskFacts:
    """What triage knows of one task. `start` is the world and prompts that a trial at `now` begins with."""

    def __init__(self, domain: Domain, task: Task, now: str | None, code_may_run: bool = False) -> None:
        self.domain, self.task, self._code_may_run = domain, task, code_may_run
        self.start = domain.start(task, now)

    @cached_property
    def reference(self) -> list[tuple[str, dict[str, Any]]]:
        return [(step.tool, self.start.scope.value(step.args)) for step in self.task.reference or ()]

    @property
    def _calls_python(self) -> bool:
        coded = {tool.name for tool in self.domain.spec.tools if tool.python}
        return any(tool in coded for tool, _ in self.reference)

    @property
    def reference_needs_trust(self) -> bool:
        """Whether the reference could be played and graded, if only the suite's code were allowed to run."""
        has_code = self._calls_python or bool(self.domain.compiled.python_checks_of(self.task))
        return self.task.reference is not None and has_code and not self._code_may_run

    @cached_property
    def reference_run(self) -> ReferenceRun | None:
        """None if there is no reference, or if playing it would run a Python tool that may not run."""
        if self.task.reference is None or (self._calls_python and not self._code_may_run):
            return None
        return play_reference(self.domain.compiled, self.task, self.start.now)

    @cached_property
    def reference_failures(self) -> dict[tuple[str, str], Check]:
        checks = all_checks(self.reference_run.episode) if self.reference_run else []
        return {(c.scorer, c.name): c for c in checks if c.fails and c.scorer not in SPEECH}

    @property
    def reference_passes(self) -> bool:
        """False too if that hangs on a Python check, which may not run."""
        played = None if self.reference_needs_trust else self.reference_run
        return played is not None and not played.surprises and not self.reference_failures

    @cached_property
    def choices(self) -> list[Any]:
        """The values that the tools' own enums show the agent."""
        params = (param for tool in self.domain.spec.tools for param in params_of(tool).values())
        return [value for param in params for value in param.enum or ()]

    def tables_written(self, tool: str) -> set[str]:
        """As far as its ops show. What a Python tool writes is not known."""
        known = self.domain.compiled.tools.get(tool)
        return {op.written_table for op in known.spec.ops if op.written_table} if known else set()

    def is_key(self, value: Any) -> bool:
        world = self.start.world
        return any(world.table(name).get(as_text(value)) is not None for name in world.seed)

    def refusals(self, tool: str, key: str) -> Iterator[str]:
        """Each way in which the row with this key is one that the tool, or a hard rule on it, refuses."""
        compiled = self.domain.compiled
        spec = compiled.tools[tool].spec
        guards = [(c.table, c.where) for c in spec.checks if c.table and not has_computed(c.where)]
        guards += [
            (rule.table, rule.where)
            for invariant, rule in compiled.call_rules[tool]
            if isinstance(rule, Require) and not invariant.soft
        ]
        scope = Scope(self.start.scope.clock, params_of(spec))  # Conditions on arguments drop out.
        for table, where in guards:
            row = self.start.world.table(table).get(key)
            for miss in () if row is None else bind(where, scope).misses(row):
                yield f"{tool} is not allowed on {table} {key}: {miss}."
