"""Answers a REST request by making one tool call."""

from collections.abc import Sequence
from typing import Any

from msgspec import structs
from starlette.responses import Response

from evalctl.contract.words import clip
from evalctl.conversation.serving.rest.arguments import ArgumentReader, is_credential
from evalctl.conversation.serving.rest.openapi import describe
from evalctl.conversation.serving.rest.request_body import Fields, fields_of_query, sent_in_body
from evalctl.conversation.serving.rest.responses import json_response, response_to
from evalctl.conversation.serving.rest.routes import RouteMatch, Routes, ToolRoute
from evalctl.conversation.serving.visit import TOO_LARGE, Visit
from evalctl.conversation.trials.live import CallAnswer
from evalctl.domain.compiled import CompiledDomain

_DESCRIPTION = "/openapi.json"
# Clients ask for these to learn whether a server is up, or how to log in to it.
_PROBES = ("/", "/health", "/healthz", "/favicon.ico")


class RestApi:
    """The REST side of a domain's worlds."""

    def __init__(self, compiled: CompiledDomain) -> None:
        self._compiled, self._spec, self._routes = compiled, compiled.spec, Routes(compiled.spec)
        self._readers = {name: ArgumentReader(tool) for name, tool in compiled.tools.items()}

    async def answer(self, visit: Visit) -> Response:
        """Even a request that cannot be read is recorded, since an attempt at a forbidden tool is a fault."""
        request = visit.request
        query = fields_of_query(request.scope["query_string"])
        matches = self.matches(request.method, visit.path, query)
        if not matches:
            return self._about_server(visit) or await self._unknown_route(visit)
        body = TOO_LARGE if visit.body is None else await sent_in_body(request, visit.body)
        route, args = self.read(matches, query, request.headers.items(), body)
        answer = await visit.call(route.tool, args)
        if visit.body is None and answer.result.status == 400:
            answer = _reworded(answer, error="The body is too large.", status=413)
        return response_to(answer, self._spec.error_body, route)

    def matches(self, method: str, path: str, query: Fields) -> list[RouteMatch]:
        """The routes that fit a request. Of several, those that say most of the path's values come first."""
        found = self._routes.matches(method, path, query)
        if len(found) > 1:
            found.sort(key=lambda match: -self._readers[match[0].tool].narrowness(match[1]))
        return found

    def read(
        self, matches: Sequence[RouteMatch], query: Fields, headers: Sequence[tuple[str, str]], body: Any
    ) -> tuple[ToolRoute, Any]:
        """The first tool that the arguments fit, with those arguments. If they fit none, the first says why.

        A tool that declares a field such as `token` goes before one that would drop it as a credential.
        """
        readings = []
        for route, values in matches:
            free = Fields({name: value for name, value in query.items() if name not in route.fixed_query})
            readings.append((route, self._readers[route.tool].read(values, free, headers, body)))
        if len(readings) == 1:
            return readings[0]
        fitting = [(route, args) for route, args in readings if self._readers[route.tool].knows(args)]
        return max(fitting, key=lambda reading: sum(map(is_credential, reading[1])), default=readings[0])

    def _about_server(self, visit: Visit) -> Response | None:
        """The answer to a request that is no call, and so needs no trial."""
        if visit.request.method not in ("GET", "HEAD"):
            return None
        if visit.path == _DESCRIPTION:
            return json_response(describe(self._compiled, self._readers, visit.address.url))
        if visit.path in _PROBES:
            return json_response({"name": self._spec.name, "openapi": f"{visit.address.url}{_DESCRIPTION}"})
        if visit.path.startswith("/.well-known/"):
            return json_response({"error": "This server needs no login."}, 404)
        return None

    async def _unknown_route(self, visit: Visit) -> Response:
        """Its arguments are left out, since they may hold a credential that no tool declares."""
        route = clip(f"{visit.request.method} {visit.path}", 200)
        answer = await visit.call(route, {})
        if answer.result.status == 404:
            answer = _reworded(answer, error=f"There is no route {route}.")
        return response_to(answer, self._spec.error_body)


def _reworded(answer: CallAnswer, **changes: Any) -> CallAnswer:
    return CallAnswer(structs.replace(answer.result, **changes))
