"""Calls of one tool that must succeed or must find nothing, with answers that fit the spec."""

from collections.abc import Iterator
from typing import Any

from evalctl.domain.spec.fields import Row
from evalctl.domain.world.values import MISSING, as_text, equal, lookup
from evalctl.drafting.openapi.check.client import ApiReply, ApiRequest, CheckFailed, DraftClient
from evalctl.drafting.openapi.check.requests import ToolRequests, typed_for
from evalctl.drafting.openapi.check.schemas import ResponseSchemas
from evalctl.drafting.openapi.samples import fitted, scalars
from evalctl.drafting.openapi.tools.draft import ToolDraft

_MOST_PAGES = 12


class ToolCalls:
    """The means to try one tool. Each method raises CheckFailed."""

    def __init__(self, tool: ToolDraft, client: DraftClient, schemas: ResponseSchemas) -> None:
        self.tool, self.client, self._schemas = tool, client, schemas
        self.requests = ToolRequests(tool, client)

    def stored(self) -> dict[str, Row]:
        """The rows that its table has now, by key."""
        return self.client.rows(self.tool.parts.table.name)

    def first_row(self) -> Row:
        """The first that has all the fields by which a request would name it."""
        needed = self.requests.naming_arguments()
        for row in self.stored().values():
            if all(row.get(field) not in (None, "") for field in needed):
                return row
        raise CheckFailed(f"It cannot be tried, since no row has {', '.join(needed) or 'been drafted'}.")

    def unused_key(self, number: int = 0) -> Any:
        return self.tool.parts.keys.unused(self.tool.parts.table, number)

    def send(self, request: ApiRequest) -> ApiReply:
        return self.client.send(self.tool.name, self.tool.route.operation, request)

    def succeed(self, request: ApiRequest, what: str = "A request", *, validate: bool = True) -> Any:
        """The body of the answer."""
        operation, reply = self.tool.route.operation, self.send(request)
        if reply.status != operation.status:
            raise CheckFailed(
                f"{what} gets {reply.status}: {(reply.error or '').partition('. ')[0].rstrip('.')}."
            )
        if validate and reply.body is not None:
            self._validate(operation.result_schema, reply.body, f"The answer of {self.tool.name}")
        return reply.with_keys

    def find_nothing(self, request: ApiRequest, what: str) -> None:
        reply = self.send(request)
        if reply.status != 404:
            raise CheckFailed(f"{what} gets {reply.status}, and not 404.")
        self._validate(self.tool.route.operation.errors.get("404"), reply.body, "The body of its 404")

    def refuse_unknown_row(self, row: Row) -> None:
        parts, route = self.tool.parts, self.tool.route
        field = parts.tables.naming_field(route)
        if (argument := self.requests.naming_arguments().get(field)) is None:
            return
        held, shape = [each.get(field) for each in self.stored().values()], argument.input.shape
        keys = [fitted(shape, self.unused_key())] if field == parts.table.key else []
        for value in (*keys, *scalars(shape, argument.name)):
            if value is not MISSING and not any(equal(value, each) for each in held):
                request = self.requests.made(row=row).having(argument, value)
                self.find_nothing(request, "A request for a row that does not exist")
                break

    def rows_in(self, body: Any) -> list[Row]:
        return list(self.tool.route.response.rows_in(body))

    def keys_in(self, body: Any) -> list[str]:
        return [as_text(row.get(self.tool.parts.table.key)) for row in self.rows_in(body)]

    def pages(self, request: ApiRequest, role: str | None = None) -> Iterator[Any]:
        """Each answer that a client gets as it goes on to the end, by cursor, page or offset."""
        paging, seen = self.tool.listing.paging if self.tool.listing else None, 0
        roles = paging.roles if paging else {}
        role = role or next((each for each in ("cursor", "page", "offset") if each in roles), None)
        for number in range(1, _MOST_PAGES):
            yield (body := self.succeed(request))
            keys = self.keys_in(body)
            if paging is None or role is None or not keys or lookup(body, ".".join(paging.more_at)) is False:
                return
            seen += len(keys)
            if role == "cursor":
                value = lookup(body, ".".join(paging.cursor_at)) if paging.cursor_at else keys[-1]
            else:
                value = paging.first_offset + seen if role == "offset" else paging.first_page + number
            if not as_text(value):
                return
            request = request.having(roles[role], typed_for(roles[role], value))
        raise CheckFailed(f"Paging by {roles[role or ''].name} never ends.")

    def read(self, row: Row) -> Row | None:
        """A row as this tool, which is a get or a list, shows it."""
        request, key = self.requests.made(row=row), self.tool.parts.table.key
        if self.tool.route.kind == "get" and self.send(request).status == 404:
            return None
        found = (each for body in self.pages(request) for each in self.rows_in(body))
        return next((each for each in found if as_text(each.get(key)) == as_text(row[key])), None)

    def _validate(self, schema: Any, body: Any, what: str) -> None:
        if violation := self._schemas.violation(schema, body):
            raise CheckFailed(f"{what} does not fit the spec's schema: {violation}.")
