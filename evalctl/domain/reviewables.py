"""The parts of a domain that can await review."""

from collections.abc import Iterator

from msgspec import Struct

from evalctl.domain.spec.domain import DomainSpec
from evalctl.domain.spec.fields import Judged
from evalctl.domain.spec.invariants import Invariant
from evalctl.domain.spec.tasks import Task
from evalctl.domain.spec.tools import Tool
from evalctl.files.document import Keys


class Reviewable(Struct, frozen=True):
    """A tool, an invariant, a task or a criterion. `keys` lead to it in the domain."""

    kind: str
    id: str
    keys: Keys
    part: Tool | Invariant | Task | Judged

    @property
    def ref(self) -> str:
        """Names just this item for `review --accept`."""
        return f"{self.kind}:{self.id}"

    @property
    def is_pending(self) -> bool:
        return self.part.review == "pending"

    @property
    def affects_scores(self) -> bool:
        return not isinstance(self.part, Judged) or self.part.gate


def reviewables(spec: DomainSpec) -> Iterator[Reviewable]:
    """A task's own criterion is named `TASK/ID`, since several tasks may use one id."""
    for index, tool in enumerate(spec.tools):
        yield Reviewable("tool", tool.name, ("tools", index), tool)
    for index, invariant in enumerate(spec.invariants):
        yield Reviewable("invariant", invariant.id, ("invariants", index), invariant)
    for index, criterion in enumerate(spec.judged):
        yield Reviewable("criterion", criterion.id, ("judged", index), criterion)
    for index, task in enumerate(spec.tasks):
        yield Reviewable("task", task.id, ("tasks", index), task)
        for position, own in enumerate(task.judged):
            yield Reviewable("criterion", f"{task.id}/{own.id}", ("tasks", index, "judged", position), own)
