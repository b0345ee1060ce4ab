"""Reads `schemas/`, which `make generate` derives from the types. Deriving them imports most of evalctl."""

from typing import Any

from evalctl.cli.registry import TOP_LEVEL
from evalctl.contract.codes import Code
from evalctl.contract.suggest import unknown
from evalctl.files.shipped import SHIPPED
from evalctl.files.store import read_json
from evalctl.payloads.discovery import SchemaData

_FOLDER, _SUFFIX = SHIPPED / "schemas", ".schema.json"


def schema_names() -> list[str]:
    files = sorted(file.name.removesuffix(_SUFFIX) for file in (_FOLDER / "files").glob(f"*{_SUFFIX}"))
    return [*TOP_LEVEL, *files]


def read_schemas(name: str | None) -> SchemaData:
    """Of one verb or file, or else of every verb."""
    if name is not None and name not in (known := schema_names()):
        raise unknown(Code.UNKNOWN_COMMAND, f'No verb or file "{name}" has a schema.', name, known)
    names = TOP_LEVEL if name is None else [name]
    return SchemaData(
        envelope_schema=_read("envelope"),
        schemas={each: _read(f"{'verbs' if each in TOP_LEVEL else 'files'}/{each}") for each in names},
        definitions=_read("vocabularies")["$defs"],
    )


def _read(name: str) -> dict[str, Any]:
    return read_json(_FOLDER / f"{name}{_SUFFIX}", dict[str, Any])
