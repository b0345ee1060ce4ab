"""Loading a domain from its directory."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from msgspec import structs, to_builtins

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Problem, invalid
from evalctl.contract.suggest import unknown
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.episode import Episode
from evalctl.domain.hashes import Hasher
from evalctl.domain.reviewables import reviewables
from evalctl.domain.spec.source import DomainSource
from evalctl.domain.spec.tasks import Task
from evalctl.domain.task_index import TaskIndex
from evalctl.domain.tools.calls import BrokenTool
from evalctl.domain.tools.suite_function import DEFAULT_SECONDS, SuiteFunction
from evalctl.domain.validation.code import check_locations
from evalctl.domain.validation.domain import validate
from evalctl.files.document import Keys
from evalctl.files.store import UNREADABLE, read_json, write_bytes
from evalctl.files.suite_files import SuiteFiles
from evalctl.files.text import unusable
from evalctl.suites.definition import PendingItem

DOMAIN_FILES = ("domain.yaml", "sandtable.yaml")
# In a snapshot, the tasks that a probe played in place of the suite's own.
DERIVED_TASKS = ".derived-tasks.json"


class Domain:
    """A valid domain. Its trials share it, and none of them changes it."""

    def __init__(
        self,
        source: DomainSource,
        compiled: CompiledDomain,
        warnings: tuple[Problem, ...],
        *,
        is_derived: bool = False,
    ) -> None:
        self.source, self.compiled, self.warnings = source, compiled, warnings
        self._is_derived = is_derived
        self.spec, self.files = compiled.spec, source.files
        self.name, self.description, self.tasks = self.spec.name, self.spec.description, self.spec.tasks
        self.tool_schemas = tuple(tool.schema() for tool in compiled.tools.values())
        self.judged_count = len(self.spec.judged) + sum(len(task.judged) for task in self.tasks)
        self.runs_code = any(tool.python for tool in self.spec.tools) or bool(compiled.python_checks)
        self._positions = {task.id: index for index, task in enumerate(self.tasks)}
        self.hashes = Hasher(compiled).hashes

    @cached_property
    def pending(self) -> tuple[PendingItem, ...]:
        """The items that are marked `review: pending`, and that make scores provisional."""
        found = []
        for item in reviewables(self.spec):
            if item.is_pending and item.affects_scores:
                place = self.source.problem(item.keys, "")
                found.append(PendingItem(item.kind, item.id, place.file, place.line))
        return tuple(found)

    @property
    def review_count(self) -> int:
        """How many items `review` lists. Unlike `pending`, that takes in criteria that gate nothing."""
        return sum(item.is_pending for item in reviewables(self.spec))

    def with_tasks(self, tasks: Sequence[Task]) -> "Domain":
        """The same world, tools and invariants with other tasks, and with nothing for a judge."""
        unjudged = tuple(structs.replace(task, judged=()) for task in tasks)
        compiled = self.compiled.with_parts(tasks=unjudged, judged=())
        return Domain(self.source, compiled, (), is_derived=True)

    def snapshot(self, into: Path) -> None:
        self.files.snapshot(into)
        TaskIndex.of(self.spec).write(into)
        if self._is_derived:
            # Unlike `write_json`, this keeps the order of keys, in which an agent is shown a row's fields.
            write_bytes(into / DERIVED_TASKS, json.dumps(to_builtins(self.tasks)).encode())

    def load_code(self, seconds: float = DEFAULT_SECONDS) -> None:
        """Import the Python tools and checks, which runs the suite's code. `seconds` limits a call of one."""
        problems = []
        for function, keys in self._functions().items():
            function.seconds = seconds
            try:
                function.load()
            except BrokenTool as error:
                problems.append(self.source.problem(keys, str(error)))
        if problems:
            raise invalid(problems)
        for check in self.compiled.python_checks.values():
            check.may_run = True

    def _functions(self) -> dict[SuiteFunction, Keys]:
        """Each function of the suite, with the first place that names it."""
        found: dict[SuiteFunction, Keys] = {}
        for index, tool in enumerate(self.compiled.tools.values()):
            if tool.code is not None:
                found[tool.code] = ("tools", index, "python")
        for keys, location in check_locations(enumerate(self.spec.invariants), enumerate(self.tasks)):
            found.setdefault(self.compiled.python_checks[location], keys)
        return found

    def task(self, id: str) -> Task:
        if id not in self._positions:
            raise unknown(Code.CASE_INVALID, f'{self.name} has no task "{id}".', id, self._positions)
        return self.tasks[self._positions[id]]

    def problem(self, task: Task, keys: Keys, message: str) -> Problem:
        return self.source.problem(("tasks", self._positions[task.id], *keys), message)

    def start(self, task: Task, now: str | None = None) -> Episode:
        """A fresh trial. Under `clock: now`, `now` is a recorded time to use instead of the present."""
        return Episode(self.compiled, task, now)


def load_domain(directory: Path, *, is_snapshot: bool = False) -> Domain:
    """Raises one error that lists every problem. None of the suite's code runs."""
    files = SuiteFiles(directory, is_snapshot=is_snapshot)
    source = DomainSource(files, main_file(files))
    domain, derived = Domain(source, *validate(source)), directory / DERIVED_TASKS
    if not (is_snapshot and derived.exists()):
        return domain
    try:
        return domain.with_tasks(read_json(derived, tuple[Task, ...]))
    except UNREADABLE as error:
        raise unusable(str(derived), f"It is damaged: {error}.") from None


def is_domain(directory: Path) -> bool:
    return any(os.path.isfile(directory / name) for name in DOMAIN_FILES)


def main_file(files: SuiteFiles) -> str:
    found = [name for name in DOMAIN_FILES if os.path.lexists(files.directory / name)]
    if len(found) > 1:
        raise unusable(files.name(found[1]), f"{found[0]} is here too, and only one can be the domain.")
    if not found:
        raise EvalctlError(
            Code.SUITE_NOT_FOUND,
            f"{files.directory} has no {DOMAIN_FILES[0]}.",
            "Give the directory that holds the domain's files.",
        )
    return found[0]
