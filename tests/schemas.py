"""JSON Schemas, derived from the types that evalctl really reads and writes, for `make generate`."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any, get_args

import msgspec

from evalctl.cli.registry import family
from evalctl.contract.envelope import Envelope
from evalctl.payloads.running.plan import PlanAction
from evalctl.runs.progress import RunState
from evalctl.runs.results import RunOutcome
from evalctl.scores.cases import Verdict
from evalctl.scores.trial import Outcome, Status

Schema = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_VOCABULARIES = {
    "case_status": Status,
    "case_verdict": Verdict,
    "trial_outcome": Outcome,
    "run_state": RunState,
    "run_outcome": RunOutcome,
    "plan_action": PlanAction,
}


def _file(module: str, name: str, *, many: bool = False) -> Callable[[], Schema]:
    def build() -> Schema:
        shape = getattr(import_module(f"evalctl.{module}"), name)
        return {"$schema": _DIALECT, **msgspec.json.schema(list[shape] if many else shape)}  # type: ignore[valid-type]

    return build


FILE_SCHEMAS = {
    "domain.yaml": _file("domain.spec.domain", "DomainFile"),
    "world.yaml": _file("domain.spec.domain", "World"),
    "tools.yaml": _file("domain.spec.tools", "Tool", many=True),
    "invariants.yaml": _file("domain.spec.invariants", "Invariant", many=True),
    "tasks.yaml": _file("domain.spec.tasks", "Task", many=True),
    "agent.yaml": _file("conversation.agents.deployed.format", "AgentFile"),
    "suite.json": _file("workspace.spec.formats", "SuiteFile"),
    "cases.jsonl": _file("workspace.spec.formats", "CaseRecord"),
    "models.yaml": _file("workflows.leaderboard.models_file", "ModelsFile"),
    "leaderboard.json": _file("payloads.running.leaderboard", "Board"),
    "events.jsonl": _file("runs.execution.events", "TrialEvent"),
    "results.json": _file("runs.results", "Results"),
    "transcript.json": _file("conversation.trials.transcript", "Transcript"),
}


def definitions() -> dict[str, Schema]:
    return {
        name: {"type": "string", "enum": sorted(get_args(words))} for name, words in _VOCABULARIES.items()
    }


def vocabularies_schema() -> Schema:
    return {"$schema": _DIALECT, "$defs": definitions()}


def envelope_schema() -> Schema:
    return _Outputs([Envelope]).schema([Envelope])


def verb_schema(top: str) -> Schema:
    return verb_schemas([top])[top]


def verb_schemas(tops: Iterable[str]) -> dict[str, Schema]:
    shapes = {top: [shape for verb in family(top) for shape in verb.data_types()] for top in tops}
    outputs = _Outputs([shape for each in shapes.values() for shape in each])
    return {top: outputs.schema(each) for top, each in shapes.items()}


class _Outputs:
    """Verbs share most of their types, so each type is described once, and its schema is shared."""

    def __init__(self, shapes: Sequence[type]) -> None:
        roots, self._components = msgspec.json.schema_components(shapes, ref_template="{name}")
        self._roots = dict(zip(shapes, roots, strict=True))
        self._vocabularies = definitions()
        self._done: dict[str, tuple[Schema, dict[str, Schema]]] = {}

    def schema(self, shapes: Sequence[type]) -> Schema:
        """Self-contained, with every object written in place and every vocabulary referred to by its name."""
        used: dict[str, Schema] = {}
        choices = [self._inline(self._roots[shape], used) for shape in shapes]
        schema = choices[0] if len(choices) == 1 else {"type": "object", "anyOf": choices}
        return {"$schema": _DIALECT, **schema, **({"definitions": used} if used else {})}

    def _inline(self, node: Any, used: dict[str, Schema]) -> Any:
        if isinstance(node, list):
            return [self._inline(item, used) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return self._component(node["$ref"], used)
        for name, vocabulary in self._vocabularies.items() if "enum" in node else ():
            if node["enum"] == vocabulary["enum"]:
                used[name] = vocabulary
                return {"$ref": f"#/definitions/{name}"}
        return {key: self._inline(value, used) for key, value in node.items()}

    def _component(self, name: str, used: dict[str, Schema]) -> Schema:
        if name not in self._done:
            inside: dict[str, Schema] = {}
            self._done[name] = self._inline(self._components[name], inside), inside
        schema, inside = self._done[name]
        used.update(inside)
        return schema
