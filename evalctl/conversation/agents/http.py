"""The agent behind a URL, which evalctl drives one step at a time."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct

from evalctl.contract.credentials import mask_header
from evalctl.conversation.agents.endpoint import Endpoint
from evalctl.conversation.agents.exchange import answer_of, read_usage
from evalctl.conversation.agents.headers import parse_header
from evalctl.conversation.live import LiveTrial
from evalctl.conversation.sides import MAX_ROUNDS, Agent, Agents
from evalctl.files.document import spell_path
from evalctl.files.formats import json_reader
from evalctl.files.hashing import canonical_json
from evalctl.files.shape import flaws
from evalctl.runs.record import Participant


class _RequestedCall(Struct, frozen=True, kw_only=True):
    id: str | int | None = None
    name: str
    arguments: Any = None


class _StepResponse(Struct, frozen=True, kw_only=True):
    reply: str | None = None
    tool_calls: list[_RequestedCall] | None = None


class HttpAgent(Agent):
    def __init__(self, endpoint: Endpoint, live: LiveTrial) -> None:
        self._endpoint, self._live = endpoint, live
        episode = live.episode
        fields = {
            "session_id": live.id,
            "system": episode.system,
            "context": episode.context,
            "now": episode.now,
        }
        given = canonical_json({name: value for name, value in fields.items() if value is not None})
        # What every step repeats is encoded once, as an object that is still open.
        self._prefix = given[:-1] + b',"tools":' + live.tools_json + b","

    async def reply(self, message: str) -> str | None:
        request: dict[str, Any] = {"message": message}
        for _ in range(MAX_ROUNDS):
            step = await self._step(request)
            if step.reply is not None:
                return step.reply
            request = {"tool_results": [await self._answer(call) for call in step.tool_calls or ()]}
            if self._live.episode.ended:
                return None
        self._live.note("agent", "round_limit", f"The turn was ended after {MAX_ROUNDS} rounds of calls.")
        return None

    async def _step(self, request: dict[str, Any]) -> _StepResponse:
        answer = await self._endpoint.post(self._prefix + canonical_json(request)[1:])
        try:
            step = self._read(answer)
        except ValueError as error:
            raise self._endpoint.failure("broke the step protocol", str(error)) from None
        if step.reply is None and not step.tool_calls:
            raise self._endpoint.failure("answered with neither `reply` nor `tool_calls`", json.dumps(answer))
        return step

    def _read(self, answer: Any) -> _StepResponse:
        if isinstance(answer, dict):
            if answer.get("usage") is not None:
                self._live.spend(read_usage(answer["usage"]))
            if answer.get("reply") is not None:
                answer.pop("tool_calls", None)
        for keys, message in flaws(answer, _StepResponse):
            raise ValueError(f"{spell_path(keys) or 'body'}: {message}")
        # Not msgspec.convert, which raises on a lone surrogate in a key that it would ignore.
        calls = [
            _RequestedCall(id=call.get("id"), name=call["name"], arguments=call.get("arguments"))
            for call in answer.get("tool_calls") or ()
        ]
        return _StepResponse(reply=answer.get("reply"), tool_calls=calls)

    async def _answer(self, call: _RequestedCall) -> dict[str, Any]:
        arguments = {} if call.arguments in (None, "") else call.arguments
        if isinstance(arguments, str):  # As a service that passes on an OpenAI-style call sends them.
            with suppress(ValueError):
                arguments = json_reader.loads(arguments)
        return {"id": call.id} | answer_of(await self._live.acall(call.name, arguments))


class HttpAgents(Agents):
    def __init__(self, url: str, headers: Sequence[str]) -> None:
        self._endpoint = Endpoint(url, [parse_header(header) for header in headers])
        self.participant = Participant(
            spec=self._endpoint.shown,
            flags=tuple(("--agent-header", mask_header(header)) for header in headers),
        )
        self._checked = False

    async def check(self) -> None:
        if not self._checked:
            self._checked = True
            await self._endpoint.check()

    def open(self, live: LiveTrial) -> HttpAgent:
        return HttpAgent(self._endpoint, live)

    async def close(self) -> None:
        await self._endpoint.close()
