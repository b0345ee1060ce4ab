"""Checks that a JSON Schema from a suite is itself valid. Nothing that it refers to is ever fetched."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from evalctl.contract.words import clip
from evalctl.files.shape import Flaw


def schema_flaws(schema: dict[str, Any]) -> list[Flaw]:
    from jsonschema.exceptions import best_match

    dialect = dialect_of(schema)
    meta = dialect(dialect.META_SCHEMA, format_checker=dialect.FORMAT_CHECKER)
    try:
        errors = [best_match([error]) for error in meta.iter_errors(schema)]
    except (RecursionError, OverflowError):
        return [((), "This schema is too deep, or has a pattern that is too large, to be checked.")]
    if errors:
        return [(tuple(e.absolute_path), f"This is not JSON Schema: {clip(e.message, 200)}.") for e in errors]
    return list(_unresolved(schema))


def dialect_of(schema: dict[str, Any]) -> Any:
    """The validator class for the draft that the schema names, or else for 2020-12."""
    from jsonschema import Draft202012Validator, validators

    if isinstance(schema.get("$schema"), str):
        with suppress(ValueError):
            return validators.validator_for(schema, default=Draft202012Validator)
    return Draft202012Validator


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
