"""A client of the drafted API. It goes through the REST layer's own mapping, and needs no socket."""

import copy
import json
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote, urlencode

from msgspec import Struct

from evalctl.conversation.serving.rest.api import RestApi
from evalctl.conversation.serving.rest.request_body import fields_of_query, nested_fields
from evalctl.conversation.serving.rest.responses import response_to, wrapped_result
from evalctl.conversation.trials.live import CallAnswer
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.episode import Episode
from evalctl.domain.spec.fields import Row
from evalctl.domain.spec.tasks import Expect, Task, User
from evalctl.domain.tools.calls import BrokenTool, ToolResult
from evalctl.domain.world.seed import SeedTable
from evalctl.domain.world.values import as_text, copied, leaves
from evalctl.drafting.openapi.operations import PLACEHOLDER, Operation
from evalctl.drafting.openapi.tools.params import Argument

_TASK = Task(id="self-check", user=User("Call each tool."), expect=Expect())


class CheckFailed(Exception):
    """A tool did not do what its operation does. The text is a whole sentence."""


class ApiRequest(Struct):
    """What a client sends, under the API's own names. `body` is None if there is none."""

    path: dict[str, Any] = {}
    query: dict[str, Any] = {}
    header: dict[str, Any] = {}
    body: Any = None

    def having(self, argument: Argument, value: Any) -> "ApiRequest":
        """A copy with one value set. In a list, it is set in each item."""
        changed, place = copy.deepcopy(self), argument.input.place
        if place == "whole":
            changed.body = _having(changed.body, argument.sent_as[1:], value)
        else:
            setattr(changed, place, _having(getattr(changed, place), argument.sent_as, value))
        return changed

    def value_of(self, argument: Argument) -> list[Any]:
        """What is sent for an argument: nothing, one value, or one for each item of a list."""
        is_whole = argument.input.place == "whole"
        found = [self.body if is_whole else getattr(self, argument.input.place)]
        for step in argument.sent_as[is_whole:]:
            holders = [item for each in found for item in (each if isinstance(each, list) else [each])]
            found = [each[step] for each in holders if isinstance(each, dict) and step in each]
        return found


def _having(holder: Any, path: Sequence[str], value: Any) -> Any:
    if not path:
        return copied(value)
    if isinstance(holder, list):
        return [_having(item, path, value) for item in holder]
    return (holder or {}) | {path[0]: _having((holder or {}).get(path[0]), path[1:], value)}


class ApiReply(Struct, frozen=True):
    """What a client gets. `body` is None if there is none, and `error` says why a call failed.

    `with_keys` is the body with the fields that the route omits, by which the check tells rows apart.
    """

    status: int
    body: Any
    error: str | None
    with_keys: Any


class DraftClient:
    """Sends requests to one trial of a draft at a time."""

    def __init__(self, compiled: CompiledDomain) -> None:
        self._compiled, self._rest = compiled, RestApi(compiled)
        self._episode = Episode(compiled, _TASK)

    def restart(self, **rows: Sequence[Row]) -> None:
        """Begin a new trial, in which the named tables have just these rows."""
        compiled = copy.copy(self._compiled)
        compiled.seed = dict(compiled.seed)
        for name, listed in rows.items():
            table = compiled.seed[name]
            keyed = {as_text(row[table.key_field or ""]): row for row in listed}
            compiled.seed[name] = SeedTable(name, table.key_field, keyed, table.key_format)
        self._episode = Episode(compiled, _TASK)

    def rows(self, table: str) -> dict[str, Row]:
        return dict(self._episode.world.table(table).items()) if table in self._compiled.seed else {}

    def send(self, tool: str, operation: Operation, request: ApiRequest) -> ApiReply:
        """Raises CheckFailed if the request does not reach that tool."""
        template, _, fixed = operation.path.partition("#")[0].partition("?")
        path = PLACEHOLDER.sub(lambda at: quote(as_text(request.path.get(at[1], "x")), safe=""), template)
        delimiters = {each.name: each.delimiter for each in operation.sent}
        pairs = urlencode(list(_pairs(request.query, delimiters)), errors="replace")
        query = fields_of_query(f"{fixed}&{pairs}".encode())
        body = {} if request.body is None else copied(request.body)
        if operation.is_form and isinstance(body, dict):
            body = nested_fields(_pairs(body, {}))
        matches = self._rest.matches(operation.method.upper(), path, query)
        if not matches:
            raise CheckFailed(f"{operation.method.upper()} {path} reaches no tool.")
        headers = [(name.lower(), as_text(value)) for name, value in request.header.items()]
        route, args = self._rest.read(matches, query, headers, body)
        if route.tool != tool:
            raise CheckFailed(
                f"{operation.method.upper()} {path} reaches {route.tool}, which shares its route."
            )
        try:
            call = self._episode.call(tool, args)
        except BrokenTool as error:
            raise CheckFailed(str(error)) from None
        logged = self._episode.calls[-1]
        result = ToolResult(call.ok, call.result, call.error, logged.status)
        response = response_to(CallAnswer(result), self._compiled.spec.error_body, route)
        error_text = self._episode.defects.get(logged.event, call.error)
        data = json.loads(bytes(response.body) or "null")
        with_keys = wrapped_result(call.result, route) if route.omit and data is not None else data
        return ApiReply(response.status_code, data, error_text, with_keys)


def _pairs(fields: dict[str, Any], delimiters: dict[str, str]) -> Iterator[tuple[str, str]]:
    """As a query or a form has them."""
    for name, value in fields.items():
        if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
            texts, delimiter = list(map(as_text, value)), delimiters.get(name)
            yield from [(name, delimiter.join(texts))] if delimiter else ((name, text) for text in texts)
        else:
            yield from (
                (name + "".join(f"[{key}]" for key in keys), as_text(leaf)) for keys, leaf in leaves(value)
            )
