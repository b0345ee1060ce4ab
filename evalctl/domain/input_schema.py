"""A tool's `input_schema`: plain JSON Schema, checked as written."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from evalctl.domain.calls import BrokenTool, ToolError
from evalctl.domain.spec import Param, Tool
from evalctl.domain.spec.tools import ParamType
from evalctl.domain.values import shorten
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


def _dialect(schema: dict[str, Any]) -> Any:
    from jsonschema import Draft202012Validator, validators

    if not isinstance(schema.get("$schema"), str):
        return Draft202012Validator
    try:
        return validators.validator_for(schema, default=Draft202012Validator)
    except ValueError:
        return Draft202012Validator


class SchemaChecker:
    def __init__(self, schema: dict[str, Any]) -> None:
        from referencing import Registry

        # Without a registry of its own, jsonschema downloads whatever a `$ref` points at.
        self._validator = _dialect(schema)(schema, registry=Registry())

    def check(self, args: dict[str, Any]) -> None:
        from jsonschema.exceptions import best_match
        from referencing.exceptions import Unresolvable

        try:
            error = best_match(self._validator.iter_errors(args))
        except OverflowError:
            raise ToolError("Invalid arguments: a number is too large.") from None
        except RecursionError:
            raise BrokenTool("The input_schema refers to itself without end.") from None
        except (Unresolvable, re.error, AttributeError, TypeError, ValueError) as cause:
            # A `$ref` can point at a part of the schema that the metaschema does not cover.
            raise BrokenTool(f"The input_schema cannot be applied: {cause}.") from None
        if error is not None:
            path = ".".join(map(str, error.absolute_path))
            subject = f'argument "{path}"' if path else "arguments"
            raise ToolError(shorten(f"Invalid {subject}: {error.message}.", 500))


def schema_flaws(schema: dict[str, Any]) -> list[Flaw]:
    from jsonschema.exceptions import best_match

    dialect = _dialect(schema)
    meta = dialect(dialect.META_SCHEMA, format_checker=dialect.FORMAT_CHECKER)
    try:
        errors = [best_match([error]) for error in meta.iter_errors(schema)]
    except (RecursionError, OverflowError):
        return [((), "This schema is too deep, or has a pattern that is too large, to be checked.")]
    if errors:
        return [
            (tuple(e.absolute_path), f"This is not JSON Schema: {shorten(e.message, 200)}.") for e in errors
        ]
    if schema.get("type") != "object":
        return [((), "A tool's arguments are an object. Add `type: object` at the top.")]
    return list(_unresolved(schema)) or _unusable(schema)


def _unresolved(schema: dict[str, Any]) -> Iterator[Flaw]:
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    empty: Registry[Any] = Registry()
    pending = [(root, empty.resolver_with_root(root))]
    while pending:
        resource, resolver = pending.pop()
        keywords = resource.contents if isinstance(resource.contents, dict) else {}
        for target in (keywords[name] for name in ("$ref", "$dynamicRef") if name in keywords):
            try:
                found = resolver.lookup(target).contents
            except (Unresolvable, AttributeError, TypeError, ValueError):
                found = None
            if not isinstance(found, dict | bool):
                yield (
                    (),
                    f'The $ref "{target}" is no schema inside this one. Nothing is fetched, so copy it in.',
                )
        pending += [(inner, resolver.in_subresource(inner)) for inner in resource.subresources()]


def _unusable(schema: dict[str, Any]) -> list[Flaw]:
    try:
        SchemaChecker(schema).check({})
    except BrokenTool as error:
        return [((), str(error))]
    except ToolError:
        pass
    return []
