"""A service that speaks the step protocol."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from evalctl.contract.credentials import mask_header
from evalctl.conversation.agents.endpoint import Endpoint
from evalctl.conversation.agents.headers import parse_header
from evalctl.conversation.stage import Stage
from evalctl.files import json_reader
from evalctl.files.canon import canon
from evalctl.files.document import spell_path
from evalctl.files.shape import flaws
from evalctl.runs.record import Participant
from evalctl.scores.usage import Spend

MAX_ROUNDS = 16

Tokens = Annotated[int, Meta(ge=0)]


class _Call(Struct, frozen=True, kw_only=True):
    id: str | int | None = None
    name: str
    arguments: Any = None


class _Usage(Struct, frozen=True, kw_only=True):
    model: str = "unknown"
    input_tokens: Tokens = 0
    output_tokens: Tokens = 0
    cache_read_tokens: Tokens = 0
    cache_write_tokens: Tokens = 0


class _Step(Struct, frozen=True, kw_only=True):
    reply: str | None = None
    tool_calls: list[_Call] | None = None
    usage: _Usage | None = None


class HttpAgent:
    def __init__(self, endpoint: Endpoint, stage: Stage) -> None:
        self._endpoint, self._stage = endpoint, stage
        episode = stage.episode
        fields = {
            "session_id": stage.id,
            "system": episode.system,
            "context": episode.context,
            "now": episode.now,
        }
        given = canon({name: value for name, value in fields.items() if value is not None})
        # What every step repeats is encoded once, as an object that is still open.
        self._prefix = given[:-1] + b',"tools":' + stage.tools_json + b","

    async def start(self) -> None:
        pass

    async def reply(self, message: str) -> str | None:
        request: dict[str, Any] = {"message": message}
        for _ in range(MAX_ROUNDS):
            step = await self._step(request)
            if step.reply is not None:
                return step.reply
            request = {"tool_results": [await self._answer(call) for call in step.tool_calls or ()]}
            if self._stage.episode.ended:
                break
        return None

    def close(self) -> None:
        pass

    async def _step(self, request: dict[str, Any]) -> _Step:
        answer = await self._endpoint.post(self._prefix + canon(request)[1:])
        if isinstance(answer, dict):
            if answer.get("reply") is not None:
                answer.pop("tool_calls", None)
            if answer.get("usage") is not None and not flaws(answer["usage"], _Usage):
                self._stage.spend(
                    Spend(role="agent", **msgspec.structs.asdict(msgspec.convert(answer["usage"], _Usage)))
                )
        if found := flaws(answer, _Step):
            raise self._endpoint.failure(
                "broke the step protocol", f"{spell_path(found[0][0]) or 'body'}: {found[0][1]}"
            )
        step = msgspec.convert(answer, _Step)
        if step.reply is None and not step.tool_calls:
            raise self._endpoint.failure("answered with neither `reply` nor `tool_calls`", json.dumps(answer))
        return step

    async def _answer(self, call: _Call) -> dict[str, Any]:
        arguments = {} if call.arguments in (None, "") else call.arguments
        if isinstance(arguments, str):  # As a service that passes on an OpenAI-style call sends them.
            with suppress(ValueError):
                arguments = json_reader.loads(arguments)
        result, latency = self._stage.call(call.name, arguments)
        if latency:
            await asyncio.sleep(latency)
        return {"id": call.id, "ok": result.ok} | (
            {"result": result.result} if result.ok else {"error": result.error}
        )


class HttpAgents:
    def __init__(self, url: str, headers: Sequence[str]) -> None:
        self._endpoint = Endpoint(url, [parse_header(header) for header in headers])
        self.participant = Participant(
            spec=self._endpoint.shown,
            flags=tuple(("--agent-header", mask_header(header)) for header in headers),
        )
        self._checked = False

    def load(self) -> None:
        pass

    async def check(self) -> None:
        if not self._checked:
            self._checked = True
            await self._endpoint.check()

    def open(self, stage: Stage) -> HttpAgent:
        return HttpAgent(self._endpoint, stage)

    async def close(self) -> None:
        await self._endpoint.close()
