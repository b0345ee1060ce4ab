"""Runs the self-check on every tool of a draft."""

from collections.abc import Sequence

import msgspec

from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.spec.domain import DomainSpec
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.values import as_text, plain
from evalctl.drafting.edit.escaping import escape_templates
from evalctl.drafting.openapi.check.calls import ToolCalls
from evalctl.drafting.openapi.check.client import CheckFailed, DraftClient
from evalctl.drafting.openapi.check.reads import check_get, check_list
from evalctl.drafting.openapi.check.schemas import ResponseSchemas
from evalctl.drafting.openapi.check.writes import WriteCheck
from evalctl.drafting.openapi.routes import READS
from evalctl.drafting.openapi.spec import Map, OpenApiSpec
from evalctl.drafting.openapi.tools.draft import ToolDraft


def failed_checks(tools: Sequence[ToolDraft], tables: Map, served: Map, spec: OpenApiSpec) -> dict[str, str]:
    """For each tool that fails, the first reason. `tables` and `served` are as the domain will have them."""
    client, schemas = DraftClient(_compiled(tools, tables, served)), ResponseSchemas(spec)
    failures: dict[str, str] = {}
    readers: dict[str, list[ToolCalls]] = {}
    # The reads come first, so that a write is not blamed for the fault of the tool that reads it back.
    for tool in sorted(tools, key=lambda tool: tool.route.kind not in READS):
        client.restart()
        calls = ToolCalls(tool, client, schemas)
        try:
            _check(calls, readers)
        except CheckFailed as failure:
            failures[tool.name] = str(failure)
    return failures


def _check(calls: ToolCalls, readers: dict[str, list[ToolCalls]]) -> None:
    tool, kind = calls.tool, calls.tool.route.kind
    if not tool.route.has_table:
        calls.succeed(next(calls.requests.examples(), None) or calls.requests.made())
        return
    own = readers.setdefault(tool.parts.table.name, [])
    if kind in READS:
        if tool.listing:
            check_list(calls, tool.listing)
        else:
            check_get(calls)
        own.append(calls)
        return
    write = WriteCheck(calls, own)
    if kind in ("create", "upsert"):
        write.create()
    if kind == "update" or (kind == "upsert" and "update" in tool.ops[0]):
        write.update()
    if kind == "delete":
        write.delete()


def _compiled(tools: Sequence[ToolDraft], tables: Map, served: Map) -> CompiledDomain:
    """The domain as it will read from its file, without the cost of writing and parsing that."""
    written = {"name": "draft", "policy": "None.", "world": {"tables": tables}} | served
    written["tools"] = [tool.written() for tool in tools]
    escaped = {key: escape_templates(value, (key,)) for key, value in written.items()}
    spec = msgspec.convert(plain(escaped), DomainSpec)
    seed = {
        name: SeedTable(
            name, table.key, {as_text(row[table.key or ""]): row for row in table.rows}, table.key_format
        )
        for name, table in spec.world.tables.items()
    }
    return CompiledDomain(spec, seed, {})
