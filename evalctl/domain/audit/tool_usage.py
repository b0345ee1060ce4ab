"""What the references of a whole domain show of how each tool is called."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from evalctl.domain.audit.schema import ArgumentSchema
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.episode import Episode
from evalctl.domain.grading.call_log import LoggedCall
from evalctl.files.hashing import canonical_json


class ToolUsage:
    """Nothing here depends on the order of the tasks."""

    def __init__(self, compiled: CompiledDomain, references: Iterable[Episode]) -> None:
        made: dict[str, list[LoggedCall]] = {name: [] for name in compiled.tools}
        for episode in references:
            for name, calls in made.items():
                calls += (one for one in episode.call_log.get(name, ()) if one.took_effect)
        self.schemas = {
            name: ArgumentSchema(tool.schema().input_schema) for name, tool in compiled.tools.items()
        }
        self.samples = {name: _varied(calls) for name, calls in made.items()}
        self.writers = sorted(name for name in compiled.tools if _writes(compiled, name, made[name]))


def _writes(compiled: CompiledDomain, name: str, calls: list[LoggedCall]) -> bool:
    """A Python tool is taken to write, unless references use it and it never does."""
    spec = compiled.tools[name].spec
    if spec.python is None:
        return any(op.written_table for op in spec.ops)
    return not calls or any(logged.wrote for logged in calls)


def _varied(calls: list[LoggedCall]) -> list[dict[str, Any]]:
    """The distinct arguments. Each set of argument names comes up once before any comes up again."""
    distinct = {canonical_json(logged.args): logged.args or {} for logged in calls}
    turns, ranked = Counter[frozenset[str]](), []
    for text, args in sorted(distinct.items()):
        turns[frozenset(args)] += 1
        ranked.append((turns[frozenset(args)], text))
    return [distinct[text] for _, text in sorted(ranked)]
