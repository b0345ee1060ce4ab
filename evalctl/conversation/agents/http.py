"""The agent behind a URL, which evalctl drives one step at a time."""

import json
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from evalctl.contract.credentials import mask_header
from evalctl.conversation.agents.endpoint import Endpoint, parse_header
from evalctl.conversation.agents.exchange import answer_of, read_usage
from evalctl.conversation.trials.live import LiveTrial
from evalctl.conversation.trials.sides import MAX_ROUNDS, Agent, Agents
from evalctl.files.document import spell_path
from evalctl.files.formats.json_reader import json_or_text
from evalctl.files.hashing import canonical_json
from evalctl.files.shape import flaws
from evalctl.runs.record import Participant


class _RequestedCall(Struct, frozen=True, kw_only=True):
    """The shape of a tool call that an HTTP agent asks for."""

    id: str | int | None = None
    name: str
    arguments: Any = None


class _StepResponse(Struct, frozen=True, kw_only=True):
    """The shape of an HTTP agent's answer to one step: a reply, or calls."""

    reply: str | None = None
    tool_calls: list[_RequestedCall] | None = None


class HttpAgent(Agent):
    """An HTTP agent in one trial."""

    def __init__(self, endpoint: Endpoint, live: LiveTrial) -> None:
        self._endpoint, self._live = endpoint, live
        given = canonical_json({"session_id": live.id, "system": live.episode.system} | live.known())
        # What every step repeats is encoded once, as an object that is still open.
        self._prefix = given[:-1] + b',"tools":' + live.tools_json + b","

    async def reply(self, message: str) -> str | None:
        request: dict[str, Any] = {"message": message}
        for _ in range(MAX_ROUNDS):
            answer = await self._step(request)
            if answer.get("reply") is not None:
                return str(answer["reply"])
            calls = enumerate(answer["tool_calls"])
            request = {"tool_results": [await self._run(call, same_batch=index > 0) for index, call in calls]}
            if self._live.episode.ended:
                return None
        self._live.note("agent", "round_limit", f"The turn was ended after {MAX_ROUNDS} rounds of calls.")
        return None

    async def _step(self, request: dict[str, Any]) -> Any:
        """The service's answer, which has the shape of a `_StepResponse`.

        It is not converted to one: msgspec raises on a lone surrogate in a key that it would ignore.
        """
        answer = await self._endpoint.post(self._prefix + canonical_json(request)[1:])
        try:
            self._check(answer)
        except ValueError as error:
            raise self._endpoint.failure("broke the step protocol", str(error)) from None
        if answer.get("reply") is None and not answer.get("tool_calls"):
            raise self._endpoint.failure("answered with neither `reply` nor `tool_calls`", json.dumps(answer))
        return answer

    def _check(self, answer: Any) -> None:
        """Usage is counted even if the rest of the answer is at fault."""
        if isinstance(answer, dict):
            if answer.get("usage") is not None:
                self._live.spend(read_usage(answer["usage"]))
            if answer.get("reply") is not None:
                answer.pop("tool_calls", None)
        for keys, message in flaws(answer, _StepResponse):
            raise ValueError(f"{spell_path(keys) or 'body'}: {message}")

    async def _run(self, call: dict[str, Any], *, same_batch: bool) -> dict[str, Any]:
        arguments = {} if call.get("arguments") in (None, "") else call["arguments"]
        if isinstance(arguments, str):  # As a service that passes on an OpenAI-style call sends them.
            arguments = json_or_text(arguments)
        result = await self._live.acall(call["name"], arguments, same_batch=same_batch)
        return {"id": call.get("id")} | answer_of(result)


class HttpAgents(Agents):
    """An HTTP agent, for a whole run."""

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
