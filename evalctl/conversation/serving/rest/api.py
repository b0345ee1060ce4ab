"""Answers a REST request by making one tool call."""

from typing import Any

from msgspec import structs
from starlette.responses import Response

from evalctl.contract.words import clip
from evalctl.conversation.live import CallAnswer
from evalctl.conversation.serving.rest.arguments import ArgumentReader
from evalctl.conversation.serving.rest.request_body import Fields, nested_fields, sent_in_body
from evalctl.conversation.serving.rest.responses import json_response, response_to
from evalctl.conversation.serving.rest.routes import Routes
from evalctl.conversation.serving.visit import TOO_LARGE, Visit
from evalctl.domain.compiled import CompiledDomain

# Clients ask for these to learn whether a server is up, or how to log in to it.
_PROBES = ("/", "/health", "/healthz", "/favicon.ico")


class RestApi:
    """The REST side of a domain's worlds."""

    def __init__(self, compiled: CompiledDomain) -> None:
        self._spec, self._routes = compiled.spec, Routes(compiled.spec.tools)
        self._readers = {name: ArgumentReader(tool) for name, tool in compiled.tools.items()}

    async def answer(self, visit: Visit) -> Response:
        """Even a request that cannot be read is recorded, since an attempt at a forbidden tool is a fault."""
        request, path = visit.request, visit.path
        matches = list(self._routes.matches(request.method, path))
        if not matches and request.method in ("GET", "HEAD"):
            if path in _PROBES:
                return json_response(
                    {"name": self._spec.name, "openapi": f"{visit.address.url}/openapi.json"}
                )
            if path.startswith("/.well-known/"):
                return json_response({"error": "This server needs no login."}, 404)
        query = (
            nested_fields(request.query_params.multi_items()) if request.scope["query_string"] else Fields()
        )
        body = TOO_LARGE if visit.body is None else await sent_in_body(request, visit.body)
        if not matches:
            return await self._unknown_route(visit)
        readings = [
            (tool, self._readers[tool].read(values, query, request.headers.items(), body))
            for tool, values in matches
        ]
        fitting = (each for each in readings if len(readings) > 1 and self._readers[each[0]].knows(each[1]))
        answer = await visit.call(*next(fitting, readings[0]))
        if visit.body is None and answer.result.status == 400:
            answer = _reworded(answer, error="The body is too large.", status=413)
        return response_to(answer, self._spec.error_body)

    async def _unknown_route(self, visit: Visit) -> Response:
        """Its arguments are left out, since they may hold a credential that no tool declares."""
        route = clip(f"{visit.request.method} {visit.path}", 200)
        answer = await visit.call(route, {})
        if answer.result.status == 404:
            answer = _reworded(answer, error=f"There is no route {route}.")
        return response_to(answer, self._spec.error_body)


def _reworded(answer: CallAnswer, **changes: Any) -> CallAnswer:
    return CallAnswer(structs.replace(answer.result, **changes))
