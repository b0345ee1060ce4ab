"""A domain as it grades traces."""

from msgspec import structs

from evalctl.conversation.judging.criteria import gating_criteria
from evalctl.conversation.traces.calls import CallReader
from evalctl.conversation.traces.episode import NO_TASK
from evalctl.conversation.traces.field_names import FieldNames
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.episode import Episode
from evalctl.domain.load import Domain
from evalctl.domain.spec.tasks import Task
from evalctl.domain.tools.suite_function import SuiteFunction
from evalctl.domain.world.seed import SeedTable
from evalctl.files.document import Keys
from evalctl.files.hashing import short_hash


class TraceDomain(Domain):
    """A domain's rules and the outline of its tools, with no rows, clock or tasks.

    Every conversation has the same empty task. Its only code that ever runs is that of Python invariants.
    `may_have_context` is false only if the domain has tasks, and none tells the agent anything beforehand.
    `fields` is None unless some rule protects a field.
    """

    def __init__(self, domain: Domain) -> None:
        full = domain.compiled
        tables = {name: SeedTable(name, table.key_field, {}) for name, table in full.seed.items()}
        code = {name: tool.code for name, tool in full.tools.items() if tool.code is not None}
        spec = structs.replace(domain.spec, clock=None, tasks=(), fail_on_max_turns=False)
        super().__init__(
            domain.source, CompiledDomain(spec, tables, code, full.python_checks_of(NO_TASK)), ()
        )
        self.runs_code = bool(self.compiled.python_checks)
        self.call_reader = CallReader(self.compiled)
        self.may_have_context = not domain.tasks or any(task.given.context for task in domain.tasks)
        gates = gating_criteria(spec, NO_TASK)
        self.can_fail = bool(gates) or any(not invariant.soft for invariant in spec.invariants)
        self.fields = FieldNames(full) if any(each.never_disclose for each in spec.invariants) else None
        # The tools and the policy are a part of how a trace is graded, since no agent is given them.
        names = self.fields.listing() if self.fields else []
        self.grading = short_hash([self.hashes(NO_TASK), gates, self.may_have_context, *names])

    def task(self, id: str) -> Task:
        return NO_TASK

    def start(self, task: Task, now: str | None = None) -> Episode:
        return super().start(structs.replace(task, clock=now))

    def _functions(self) -> dict[SuiteFunction, Keys]:
        return {function: keys for function, keys in super()._functions().items() if function.role == "check"}
