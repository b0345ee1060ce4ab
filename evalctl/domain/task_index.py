"""A snapshot's tasks as JSON, so that a reader of one trial need not parse and validate all the YAML."""

import json
from pathlib import Path

import msgspec
from msgspec import Raw, Struct, structs

from evalctl.domain.spec.domain import DomainSpec, World
from evalctl.domain.spec.tasks import Task
from evalctl.files.store import decode_json, write_bytes

TASK_INDEX = ".task-index.json"


class TaskIndex(Struct, frozen=True):
    """A domain without its rows, and its tasks by id. A task is decoded only when it is asked for."""

    spec: DomainSpec
    tasks: dict[str, Raw]

    @classmethod
    def of(cls, spec: DomainSpec) -> "TaskIndex":
        # A probe's tasks can quote an agent, whose lone surrogates only this encoder takes.
        tasks = {task.id: Raw(json.dumps(msgspec.to_builtins(task)).encode()) for task in spec.tasks}
        tables = {name: structs.replace(table, rows=()) for name, table in spec.world.tables.items()}
        return cls(structs.replace(spec, world=World(tables), tasks=()), tasks)

    def task(self, id: str) -> Task | None:
        return decode_json(bytes(self.tasks[id]), Task) if id in self.tasks else None

    def write(self, snapshot: Path) -> None:
        """Unlike `write_json`, this keeps the order of keys, which a check's id depends on."""
        write_bytes(snapshot / TASK_INDEX, msgspec.json.encode(self))
