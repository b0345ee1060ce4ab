"""Holds a call's arguments to a tool's `input_schema`, with no coercion."""

from collections.abc import Iterator
from typing import Any, get_args

from evalctl.contract.words import clip
from evalctl.domain.spec.tools import Param, ParamType, Tool
from evalctl.domain.tools.calls import BrokenTool, ToolError
from evalctl.files import json_schema
from evalctl.files.regexes import TooSlow
from evalctl.files.shape import Flaw


def params_of(tool: Tool) -> dict[str, Param]:
    """The arguments that templates, rules and expectations may name."""
    if tool.input_schema is None:
        return tool.params
    return {name: Param(_type_of(schema)) for name, schema in _properties(tool.input_schema)}


def _properties(schema: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(schema, dict):
        return
    for keyword in ("allOf", "anyOf", "oneOf"):
        for branch in schema[keyword] if isinstance(schema.get(keyword), list) else ():
            yield from _properties(branch)
    if isinstance(schema.get("properties"), dict):
        yield from schema["properties"].items()


def _type_of(schema: Any) -> Any:
    """A property of no single type may be an object, so dots are allowed to reach into it."""
    written = schema.get("type") if isinstance(schema, dict) else None
    kinds = [kind for kind in (written if isinstance(written, list) else [written]) if kind != "null"]
    return kinds[0] if len(kinds) == 1 and kinds[0] in get_args(ParamType) else "object"


class SchemaChecker:
    """The check of a call's arguments against one `input_schema`."""

    def __init__(self, schema: dict[str, Any]) -> None:
        from evalctl.files.schema_validator import SchemaValidator

        self._schema = SchemaValidator(schema)

    def check(self, args: dict[str, Any]) -> None:
        try:
            error = self._schema.clearest_violation(args)
        except OverflowError:
            raise ToolError("Invalid arguments: a number is too large.") from None
        except RecursionError:
            raise BrokenTool("The input_schema refers to itself without end.") from None
        except TooSlow as slow:
            raise BrokenTool(f"The input_schema cannot be applied. {slow}") from None
        except ValueError as cause:
            raise BrokenTool(f"The input_schema cannot be applied: {cause}.") from None
        if error is not None:
            path = ".".join(map(str, error.absolute_path))
            subject = f'argument "{path}"' if path else "arguments"
            raise ToolError(clip(f"Invalid {subject}: {error.message}.", 500))


def schema_flaws(schema: dict[str, Any]) -> list[Flaw]:
    if found := json_schema.schema_flaws(schema):
        return found
    if schema.get("type") != "object":
        return [((), "A tool's arguments are an object. Add `type: object` at the top.")]
    try:
        SchemaChecker(schema).check({})
    except BrokenTool as error:
        return [((), str(error))]
    except ToolError:
        pass
    return []
