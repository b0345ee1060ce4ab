"""The OpenAPI step: reads a spec, picks its operations, and writes their tables and tools into a draft."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.contract.suggest import MAX_VALID_VALUES, unknown
from evalctl.contract.words import count
from evalctl.domain.world.values import as_text
from evalctl.drafting.edit import Draft, YamlEntry
from evalctl.drafting.openapi.credentials import drop_credentials
from evalctl.drafting.openapi.names import legal_name, singular, snake_case, words
from evalctl.drafting.openapi.operations import Operation, read_operations
from evalctl.drafting.openapi.prose import listing, short_text
from evalctl.drafting.openapi.routes import READS, ApiRoute, read_routes
from evalctl.drafting.openapi.shapes import ApiShapes
from evalctl.drafting.openapi.spec import Map, OpenApiSpec, as_map
from evalctl.drafting.openapi.tools.answers import error_body
from evalctl.drafting.openapi.tools.draft import ToolDraft
from evalctl.drafting.openapi.tools.hints import OperationHints
from evalctl.drafting.openapi.tools.paging import add_undeclared_paging
from evalctl.drafting.openapi.tools.parts import ToolParts
from evalctl.drafting.openapi.world.keys import TableKeys
from evalctl.drafting.openapi.world.rows import ExampleRows
from evalctl.drafting.openapi.world.tables import ApiTables
from evalctl.files.text import compose_accents, unusable
from evalctl.payloads.drafting import NOT_PICKED, LeftOut, OpenApiData, SelfCheck

LARGE_DRAFT = 40

_NEED_ROWS = ("table", "get", "list", "update", "delete")


class Api:
    """An API as read from its spec, ready to be drafted.

    `routes` are all of the spec's, since those not `picked` still tell what the tables are. `served`
    holds the keys of a domain with which the API's own client can call it.
    """

    def __init__(self, path: Path, include: Sequence[str]) -> None:
        self.file, self.shapes = str(path), ApiShapes(OpenApiSpec(path))
        found = list(read_operations(self.shapes))
        operations = [each for each in found if isinstance(each, Operation)]
        self.left_out = [each for each in found if isinstance(each, LeftOut)]
        if not operations:
            cause = "".join(f" {each.operation}: {each.reason}" for each in self.left_out[:1])
            raise unusable(self.file, f"Nothing under `paths` can be a tool, and a domain needs one.{cause}")
        self.picked = _pick(operations, include)
        drop_credentials(operations, self.shapes.spec.credentials)
        self.routes = read_routes(operations, self.shapes)
        add_undeclared_paging(self.routes, self.shapes)
        self.left_out += [LeftOut(o.route, NOT_PICKED) for o in operations if o.route not in self.picked]
        info = as_map(self.shapes.spec.root.get("info"))
        title = compose_accents(short_text(as_text(info.get("title")), 200)).lower()
        self.name = "-".join(re.findall(r"[^\W_]+", title) or words(path.stem))[:64].rstrip("-") or "api"
        self.description = short_text(info.get("description"), 300)
        served = {
            "base_path": self.shapes.spec.base_path(),
            "error_body": error_body(self.routes, self.shapes),
        }
        self.served = {key: value for key, value in served.items() if value}


def _pick(operations: Sequence[Operation], include: Sequence[str]) -> set[str]:
    """A path also picks what lies under it."""
    picked = set() if include else {operation.route for operation in operations}
    for pattern in include:
        parts = map(re.escape, re.split(r"\*+", pattern.rstrip("/") or pattern))
        matches = re.compile(".*".join(parts) + r"([/.:].*)?" * ("/" in pattern), re.IGNORECASE).fullmatch
        found, names = set(), list[str]()
        for each in operations:
            if any(map(matches, (*each.tags, each.id, each.path, each.route, snake_case(each.id)))):
                found.add(each.route)
            names += [each.path] if "/" in pattern else [*each.tags, each.id]
        if not found:
            message = f'--include: no operation has the tag, path or id "{pattern}".'
            raise unknown(Code.CASE_INVALID, message, pattern, filter(None, names), flag="--include")
        picked |= found
    return picked


def draft_api(draft: Draft, api: Api) -> tuple[OpenApiData, list[Notice]]:
    from evalctl.drafting.openapi.check.run import failed_checks  # It loads the REST layer and jsonschema.

    tables = ApiTables(api.routes, api.shapes)
    hints = OperationHints([route.operation for route in api.routes])
    keys = TableKeys(tables, api.shapes)
    log = legal_name("actions", {table.name for table in tables.all}, "table")
    tools = [
        ToolDraft(name, ToolParts(route, tables, keys, api.shapes), log, hints.common_headers)
        for name, route in _named(api.routes)
        if route.operation.route in api.picked
    ]
    for tool in tools:
        tool.notes += hints.notes(tool.route.operation, writes=tool.route.kind not in READS)
    world = _world(tools, tables, keys, ExampleRows(tables, api.shapes, keys))
    if any(op.get("create") == log for tool in tools for op in tool.ops):
        world[log] = {"key": "id"}
    failures = failed_checks(tools, world, api.served, api.shapes.spec)
    for tool in tools:
        tool.notes += [f"It fails the self-check. {failures[tool.name]}"] if tool.name in failures else []
    entries = [YamlEntry(tool.written(), list(dict.fromkeys(tool.notes))) for tool in tools]
    draft.extend(("world", "tables"), [YamlEntry(table, key=name) for name, table in world.items()])
    if hints.common_headers:
        draft.comment("tools", f"These headers change no answer: {listing(hints.common_headers)}.")
    draft.extend(("tools",), entries)
    draft.comment("tools", *(f"Left out: {each.operation}: {each.reason}" for each in api.left_out))
    data = OpenApiData(
        file=api.file,
        operations=len(tools) + len(api.left_out),
        tools=len(tools),
        tables=len(world),
        rows=sum(len(table.get("rows", ())) for table in world.values()),
        notes=sum(len(entry.notes) for entry in entries),
        self_check=SelfCheck(passed=len(tools) - len(failures), failed=len(failures)),
        left_out=tuple(api.left_out[:MAX_VALID_VALUES]),
        left_out_count=len(api.left_out),
    )
    return data, list(_notices(api, len(tools)))


def _named(routes: Sequence[ApiRoute]) -> Iterator[tuple[str, ApiRoute]]:
    """Names do not depend on --include. An operation with no id is named for what it does."""
    taken: set[str] = set()
    for route in routes:
        nouns = [singular(words(segment)) for segment in route.home if words(segment)][-2:]
        if not route.has_table:
            described = (route.operation.method, *(word for noun in nouns[:-1] for word in noun), *route.noun)
        else:
            described = (route.kind, *(route.noun if route.kind == "list" else singular(route.noun)))
        name, spare = snake_case(route.operation.id), "_".join(described)
        if not name.isascii() or not name or name in taken:
            name = spare if spare not in taken else "_".join((route.kind, *words(route.operation.path)))
        taken.add(name := legal_name(name, taken, route.operation.method))
        yield name, route


def _world(
    tools: Sequence[ToolDraft], tables: ApiTables, keys: TableKeys, seed: ExampleRows
) -> dict[str, Map]:
    """The tables in use. A doubt about the rows of one goes on its first tool, where `review` sees it."""
    users: dict[str, list[ToolDraft]] = {}
    steps = [(tool, step) for tool in tools for step in tool.ops] + [(t, c) for t in tools for c in t.checks]
    needed = {step[key] for _, step in steps for key in _NEED_ROWS if key in step}
    for tool, step in steps:
        name = next((step[key] for key in (*_NEED_ROWS, "create") if key in step), "")
        users.setdefault(name, []).append(tool)
    used = [table for table in tables.all if table.name in users]
    for table in used:
        seed.rows(table, needed=table.name in needed)
    seed.link_invented()
    world = {}
    for table in used:
        rows = seed.rows(table, needed=False)
        first = users[table.name][0]
        for tool in users[table.name]:
            if tool is first or (tool.route in table.routes and tool.route.row_input):
                tool.notes += table.doubts
        if table in seed.invented:
            first.notes.append(
                f"The spec shows no whole row of {table.name}, so one is made up, from its fields' examples "
                "where they have any."
            )
        first.notes += seed.dangling_references(table, used)
        # Examples leave fields out, and validation suspects the use of one that no row has.
        for field in (field for tool in users[table.name] for field in tool.fields_read(table)):
            if rows and not any(field in row for row in rows):
                rows[0][field] = seed.stand_in(table, field)
        written = {"key": table.key, "key_format": table.grows and keys.formats[table], "rows": rows}
        world[table.name] = {key: value for key, value in written.items() if value}
    return world


def _notices(api: Api, tools: int) -> Iterator[Notice]:
    if unresolved := list(api.shapes.spec.unresolved):
        more = f" The same goes for {len(unresolved) - 1} more." if len(unresolved) > 1 else ""
        yield Notice(Code.DRAFT_PARTIAL, f"{api.file}: {unresolved[0]}{more}", unresolved[:MAX_VALID_VALUES])
    if lost := [each.operation for each in api.left_out if each.reason != NOT_PICKED]:
        yield Notice(
            Code.DRAFT_PARTIAL, f"{count(len(lost), 'operation')} can be no tool: {listing(lost, 3)}."
        )
    if tools > LARGE_DRAFT:
        tags = list(dict.fromkeys(tag for route in api.routes for tag in route.operation.tags))
        yield Notice(
            Code.DRAFT_LARGE,
            f"The draft has {tools:,} tools. Every model call pays for them all, and some providers refuse "
            "more than 128. Pick the ones that the agent needs with --include"
            + (f", by path, id or tag: {listing(tags, 5)}." if tags else "."),
        )
