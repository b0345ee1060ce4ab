"""The two hashes that tell whether a case is still the same test."""

import ast
from functools import cache, cached_property
from typing import Any

from msgspec import NODEFAULT, UNSET, Struct, structs

from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.prompt import system_prompt
from evalctl.domain.spec.tasks import Task
from evalctl.domain.tools.suite_function import SuiteFunction
from evalctl.domain.world.clock import SOME_TIME
from evalctl.domain.world.values import same
from evalctl.files.formats.python_imports import UNPARSABLE, parse_python
from evalctl.files.hashing import hash_bytes, hash_value, short_hash

# msgspec evaluates a type's annotations anew each time that it is asked.
_fields = cache(structs.fields)


class Hasher:
    """Hashes tasks. What they share is hashed once."""

    def __init__(self, compiled: CompiledDomain) -> None:
        self._compiled = compiled
        self._program_hash = cache(_program_hash)

    def hashes(self, task: Task) -> tuple[str, str]:
        """The short hashes of what the task gives the agent and the caller, and of how it is graded."""
        compiled, clock = self._compiled, self._compiled.clock(task)
        inputs = {
            "world_and_tools": self._world_and_tools,
            "prompt": system_prompt(compiled.spec.policy, clock and SOME_TIME, None),
            "error_body": compiled.spec.error_body,
            "responses": self._responses,
            "dropped_fields": self._dropped_fields,
            "key_formats": self._key_formats,
            "clock": clock,
            "max_turns": compiled.max_turns(task),
            "persona": compiled.persona(task),
            "user": _without_defaults(task.user),
            "given": _without_defaults(task.given),
            "faults": _without_defaults(task.faults),
            "events": _without_defaults(task.events),
        }
        grading = {
            "expect": _without_defaults(task.expect),
            "invariants": self._invariants,
            "fail_on_max_turns": compiled.spec.fail_on_max_turns,
            "reference": _without_defaults(task.reference) if task.expect.uses_reference else None,
            "always_allowed": sorted(set(compiled.spec.always_allowed)),
            "python": {where: self._code(check) for where, check in compiled.python_checks_of(task).items()},
        }
        return _hash_what_is_set(inputs), _hash_what_is_set(grading)

    @cached_property
    def _world_and_tools(self) -> str:
        tables = {
            name: [table.key_field, list(table.rows.items())] for name, table in self._compiled.seed.items()
        }
        tools = [
            [_without_defaults(tool.spec, "review", "http", "python"), tool.code and self._code(tool.code)]
            for tool in self._compiled.tools.values()
        ]
        return hash_value([tables, tools])

    @cached_property
    def _responses(self) -> dict[str, Any]:
        tools = self._compiled.spec.tools
        return {tool.name: tool.http.response for tool in tools if tool.http and tool.http.response}

    @cached_property
    def _dropped_fields(self) -> dict[str, list[list[str]]]:
        routes = {tool.name: tool.http for tool in self._compiled.spec.tools if tool.http}
        return {
            name: [sorted(at.ignore), sorted(at.omit)] for name, at in routes.items() if at.ignore or at.omit
        }

    @cached_property
    def _key_formats(self) -> dict[str, str]:
        return {name: table.key_format for name, table in self._compiled.seed.items() if table.key_format}

    @cached_property
    def _invariants(self) -> str:
        invariants = self._compiled.spec.invariants
        return hash_value(
            {each.id: _without_defaults(each, "description", "source", "review") for each in invariants}
        )

    def _code(self, code: SuiteFunction) -> list[Any]:
        imported = {file: self._program_hash(content) for file, content in code.sources.items()}
        return [code.function, imported.pop(code.file), imported]


def _hash_what_is_set(parts: dict[str, Any]) -> str:
    return short_hash({name: part for name, part in parts.items() if part})


def _without_defaults(value: Any, *ignored: str) -> Any:
    """Plain data without defaults, so that a field which the format gains later changes no hash."""
    if isinstance(value, Struct):
        return {
            field.name: _without_defaults(item)
            for field in _fields(type(value))
            if field.name not in ignored and not _is_default(item := getattr(value, field.name), field)
        }
    if isinstance(value, dict):
        return {key: _without_defaults(item) for key, item in value.items()}
    return [_without_defaults(item) for item in value] if isinstance(value, tuple | list) else value


def _is_default(value: Any, field: structs.FieldInfo) -> bool:
    if field.default_factory is not NODEFAULT:
        return same(value, field.default_factory())
    return value is UNSET or same(value, field.default)


def _program_hash(content: bytes) -> str:
    """Comments, layout and line endings make no difference."""
    try:
        return hash_value(_outline(parse_python(content, "")))
    except UNPARSABLE:
        return hash_bytes(content)


def _outline(node: Any) -> Any:
    """Unlike `ast.dump`, this is the same in every version of Python."""
    if isinstance(node, ast.AST):
        fields = {name: _outline(item) for name, item in ast.iter_fields(node) if item not in (None, [])}
        return [type(node).__name__, fields]
    return [_outline(item) for item in node] if isinstance(node, list) else ascii(node)
