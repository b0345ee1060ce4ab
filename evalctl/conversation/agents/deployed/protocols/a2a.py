"""An agent that speaks A2A over JSON-RPC, in version 1.0 or 0.3, as its card says."""

import asyncio
import uuid
from contextlib import suppress
from typing import Any

import httpx
from msgspec import Struct

from evalctl.conversation.agents.deployed.client import TrialClient
from evalctl.conversation.agents.deployed.paths import texts_at, value_at, values_at
from evalctl.conversation.trials.live import SideFailed

_CARD = "/.well-known/agent-card.json"
_POLL_SECONDS = 0.2
_AT_WORK = ("submitted", "working")
# An agent that rejects a task has declined it, which may be the right thing to do.
_ANSWERED = ("completed", "input_required", "rejected")


class _Version(Struct, frozen=True):
    """The words in which the two versions differ."""

    number: str
    send: str
    get: str
    message: dict[str, str]
    part: dict[str, str]
    params: dict[str, Any]


_CURRENT = _Version("1.0", "SendMessage", "GetTask", {"role": "ROLE_USER"}, {}, {})
_EARLIER = _Version(
    "0.3",
    "message/send",
    "tasks/get",
    {"role": "user", "kind": "message"},
    {"kind": "text"},
    {"configuration": {"blocking": True}},
)


class A2aProtocol:
    """A conversation with an A2A agent. `_ids` are those of its context, and of a task that awaits input."""

    def __init__(self, client: TrialClient) -> None:
        self._client = client
        self._interface: tuple[_Version, httpx.URL] | None = None
        self._ids: dict[str, Any] = {}
        self._heard: set[tuple[str, ...]] = set()

    async def turn(self, message: str) -> str:
        version, url = self._interface = self._interface or await self._read_card()
        parts = [version.part | {"text": message}]
        sent = version.message | self._ids | {"messageId": str(uuid.uuid4()), "parts": parts}
        params = self._client.request(version.params | {"message": sent})
        result = await self._call(version, url, version.send, params)
        while _state(result) in _AT_WORK:
            await asyncio.sleep(_POLL_SECONDS)
            result = await self._call(version, url, version.get, {"id": result.get("id")})
        state, context = _state(result), result.get("contextId") or self._ids.get("contextId")
        self._ids = {"contextId": context} if context else {}
        if state is None:
            return _text(result)
        said = _text(value_at(result, "status.message"))
        if state not in _ANSWERED:
            raise self._client.failure(f"left its task in the state {state}", said)
        if state == "input_required":
            self._ids["taskId"] = result.get("id")
        return "\n\n".join(dict.fromkeys(filter(None, [*self._new_artifacts(result), said])))

    def _new_artifacts(self, task: dict[str, Any]) -> list[str]:
        """A task that goes on over several turns lists its earlier artifacts again."""
        texts = []
        for artifact in values_at(task, "artifacts[*]") or ():
            key = (str(task.get("id")), str(value_at(artifact, "artifactId")), text := _text(artifact))
            if key not in self._heard:
                self._heard.add(key)
                texts.append(text)
        return texts

    async def _call(self, version: _Version, url: httpx.URL, method: str, params: Any) -> dict[str, Any]:
        """The message or the task that the agent answers with."""
        body = {"jsonrpc": "2.0", "id": str(uuid.uuid4()), "method": method, "params": params}
        answer = await self._client.post(body, url, {"A2A-Version": version.number})
        self._client.take_session(answer, self._client.spec.session)
        if error := value_at(answer.data, "error"):
            raise self._client.failure("answered with an error", str(value_at(error, "message") or error))
        for path in ("result.task", "result.message", "result"):
            found = value_at(answer.data, path)
            if isinstance(found, dict) and (_state(found) or isinstance(found.get("parts"), list)):
                return found
        raise self._client.failure("answered with neither a message nor a task", answer.text)

    async def _read_card(self) -> tuple[_Version, httpx.URL]:
        """Only the path is taken from the card. Its host is often that of production, or 0.0.0.0."""
        given = self._client.url()
        card = await self._fetch_card(given)
        offered = sorted(_interfaces(card), key=lambda interface: interface[0] is _EARLIER)
        if not offered:
            raise self._client.failure("has a card that offers no JSON-RPC interface")
        version, advertised = offered[0]
        if given.path != "/" and not given.path.endswith(".json"):
            return version, given
        try:
            return version, given.copy_with(path=httpx.URL(advertised).path)
        except httpx.InvalidURL:
            raise self._client.failure("has a card whose URL is not valid", advertised) from None

    async def _fetch_card(self, given: httpx.URL) -> Any:
        if given.path.endswith(".json"):
            return (await self._client.get(given)).data
        if below := given.path.rstrip("/"):
            with suppress(SideFailed):
                return (await self._client.get(given.copy_with(path=below + _CARD))).data
        try:
            return (await self._client.get(given.copy_with(path=_CARD))).data
        except SideFailed as failure:
            if failure.service_down:
                raise
            raise self._client.failure(f"has no agent card at {_CARD}", str(failure)) from None


def _interfaces(card: Any) -> list[tuple[_Version, str]]:
    listed = [
        (value_at(each, "protocolBinding"), value_at(each, "protocolVersion"), value_at(each, "url"))
        for each in values_at(card, "supportedInterfaces[*]") or ()
    ]
    listed.append((value_at(card, "preferredTransport") or "JSONRPC", "0.3", value_at(card, "url")))
    for each in values_at(card, "additionalInterfaces[*]") or ():
        listed.append((value_at(each, "transport"), "0.3", value_at(each, "url")))
    return [
        (_EARLIER if str(version).startswith("0.") else _CURRENT, url)
        for binding, version, url in listed
        if binding == "JSONRPC" and isinstance(url, str)
    ]


def _state(result: dict[str, Any]) -> str | None:
    """A task's, in one spelling for both versions. A message has none."""
    state = value_at(result, "status.state")
    return state.lower().removeprefix("task_state_").replace("-", "_") if isinstance(state, str) else None


def _text(holder: Any) -> str:
    """An artifact that was streamed has a part for each piece."""
    return "".join(texts_at(holder, "parts[*].text"))
