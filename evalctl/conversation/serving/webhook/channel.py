"""Answers `/webhook` and `/webhook/<tool>`."""

import asyncio
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from msgspec import structs
from starlette.responses import Response

from evalctl.conversation.recorded.steps import Malformed
from evalctl.conversation.serving.rest.api import RestApi
from evalctl.conversation.serving.rest.arguments import is_credential
from evalctl.conversation.serving.rest.request_body import sent_in_body
from evalctl.conversation.serving.rest.responses import error_data, json_response
from evalctl.conversation.serving.rest.routes import Routes
from evalctl.conversation.serving.visit import TOO_LARGE, Visit
from evalctl.conversation.serving.webhook.events import (
    CallEnded,
    CallStarted,
    PlatformEvent,
    ToolRequest,
    read_event,
)
from evalctl.domain.compiled import CompiledDomain
from evalctl.domain.tools.calls import ToolResult
from evalctl.files.document import spell_path

WEBHOOK_PATH = "/webhook"

# What the agent is to say while it waits. A platform may add this to the tool's own arguments.
_SPOKEN_MEANWHILE = "execution_message"
_NO_TOOL = (
    "This is no request of Vapi, Retell or ElevenLabs, and it names no tool. "
    f"Send bare arguments to {WEBHOOK_PATH}/<tool>."
)


class Webhook:
    """The webhook side of a domain's worlds. A tool's error is a 200, so that the agent gets to read it."""

    def __init__(self, compiled: CompiledDomain, rest: RestApi) -> None:
        self._compiled, self._rest, self._routes = compiled, rest, Routes(compiled.spec)

    async def answer(self, visit: Visit) -> Response:
        request = visit.request
        if request.method != "POST" or self._routes.matches("POST", visit.path, request.query_params):
            return await self._rest.answer(visit)
        tool = unquote(visit.path.removeprefix(WEBHOOK_PATH).strip("/"))
        if visit.body is None and not tool:  # It may well be a call's audio, which is no act of the agent.
            return json_response({"error": "The body is too large."}, 413)
        body = TOO_LARGE if visit.body is None else await sent_in_body(request, visit.body)
        try:
            event = self._for_tool(tool, body) if tool else read_event(body)
        except Malformed as fault:
            return await self._unreadable(visit, f"{spell_path(fault.keys)}: {fault.message}")
        if event is None:
            return await self._unreadable(visit, _NO_TOOL)
        if isinstance(event, ToolRequest):
            return await self._call_tools(visit, event)
        return await self._pass_on(visit, event)

    def _for_tool(self, tool: str, body: Any) -> PlatformEvent:
        """A body is bare arguments if the tool has all of its keys, however much it looks like an event."""
        mock = self._compiled.tools.get(tool)
        is_bare = not isinstance(body, dict) or (mock is not None and body.keys() <= mock.params.keys())
        event = None if is_bare else read_event(body)
        if not isinstance(event, ToolRequest):
            return ToolRequest(None, [(tool, body)])
        if len(event.calls) != 1:
            return event
        return structs.replace(event, calls=[(tool, event.calls[0][1])])

    async def _call_tools(self, visit: Visit, event: ToolRequest) -> Response:
        if event.call_id is not None:
            visit = structs.replace(visit, call_id=event.call_id)
        # Each call is made before the first wait, so the batch is unbroken and its latencies overlap.
        answers = await asyncio.gather(
            *(
                visit.call(tool, self._own_arguments(tool, args), same_batch=index > 0)
                for index, (tool, args) in enumerate(event.calls)
            )
        )
        return json_response((event.reply or self._only_result)([answer.result for answer in answers]))

    def _own_arguments(self, tool: str, args: Any) -> Any:
        mock = self._compiled.tools.get(tool)
        if mock is None or not isinstance(args, dict):
            return args
        return {
            name: value
            for name, value in args.items()
            if name in mock.params or not (name == _SPOKEN_MEANWHILE or is_credential(name))
        }

    def _only_result(self, results: Sequence[ToolResult]) -> Any:
        [result] = results
        return result.result if result.ok else error_data(result, self._compiled.spec.error_body)

    async def _pass_on(self, visit: Visit, event: PlatformEvent) -> Response:
        """In `run`, the trial loop says when a conversation starts and ends."""
        switchboard = visit.address.switchboard
        if switchboard is not None and isinstance(event, CallEnded):
            status, data = await switchboard.end_call(event.call_id, event.conversation)
            return json_response(data, status)
        if switchboard is not None and isinstance(event, CallStarted) and event.call_id is not None:
            switchboard.start_call(event.call_id)
        return json_response({})

    async def _unreadable(self, visit: Visit, why: str) -> Response:
        """It is recorded as a route that the domain lacks, since no rule saw what the agent meant to do."""
        await visit.call(f"POST {WEBHOOK_PATH}", {})
        return json_response({"error": why}, 400)
