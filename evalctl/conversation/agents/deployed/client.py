"""Requests to a deployed agent, filled in from its file."""

import asyncio
import os
import uuid
from contextlib import suppress
from typing import Any

import httpx

from evalctl.contract.credentials import mask_url
from evalctl.conversation.agents.deployed.answer import ServiceAnswer, read_answer
from evalctl.conversation.agents.deployed.format import AgentFile
from evalctl.conversation.agents.deployed.paths import value_at
from evalctl.conversation.agents.deployed.process import accepts_connections
from evalctl.conversation.agents.deployed.reading import templates_of
from evalctl.conversation.agents.deployed.secrets import CredentialMask
from evalctl.conversation.agents.deployed.templates import Names, fill, fill_text, fill_url, variables
from evalctl.conversation.agents.endpoint import HEADER_VALUE, Endpoint, Step
from evalctl.conversation.agents.exchange import cannot_start
from evalctl.conversation.trials.live import LiveTrial, SideFailed
from evalctl.domain.world.values import MISSING
from evalctl.files.hashing import canonical_json
from evalctl.models.connections import is_http_url

_READY_SECONDS = 5


class Service:
    """A deployed agent's host, for a whole run. Making one reads the environment, and connects to nothing."""

    def __init__(self, spec: AgentFile, shown: str) -> None:
        for name in variables([written for _, written, _ in templates_of(spec)]):
            if not os.environ.get(name, "").strip():
                raise cannot_start(shown, f"It needs ${name}, which is not set.", f"Set {name}.")
        for name in variables(spec.headers):
            if not HEADER_VALUE.fullmatch(os.environ[name].strip()):
                cause = f"${name} holds a character that a header cannot."
                raise cannot_start(shown, cause, f"Set {name} again, to the value alone.")
        self.spec, self.secrets = spec, CredentialMask(spec)
        if not is_http_url(url := fill_url(spec.url, {"port": 1})):
            hint = "Have it come to http://HOST:PORT/PATH."
            raise cannot_start(shown, "With its variables filled in, its `url` is not a URL.", hint)
        # Errors show the URL as it is written, which is the same in every trial.
        self.endpoint = Endpoint(url, (), shown=mask_url(spec.url), mask=self.secrets.output)

    def url(self, names: Names, path: str | None = None) -> httpx.URL:
        """`url`, or a path on its host."""
        try:
            url = httpx.URL(fill_url(self.spec.url, names))
            return url if path is None else url.copy_with(raw_path=httpx.URL(fill_url(path, names)).raw_path)
        except httpx.InvalidURL as error:
            raise self.endpoint.failure("is no URL once it is filled in", str(error)) from None

    def headers(self, names: Names) -> dict[str, str]:
        """The file's headers, filled in.

        One whose value is empty, as `$session` is until the service has issued it, is left out.
        """
        filled = {name: fill_text(value, names).strip() for name, value in self.spec.headers.items()}
        for name, value in filled.items():
            if value and not HEADER_VALUE.fullmatch(value):
                raise self.endpoint.failure(f"cannot be sent its header {name}, which is not printable ASCII")
        return {name: value for name, value in filled.items() if value}

    def host_and_port(self, names: Names) -> tuple[str, int]:
        url = self.url(names)
        return url.host, url.port or (443 if url.scheme == "https" else 80)

    async def is_up(self, names: Names) -> bool:
        if not await accepts_connections(*self.host_and_port(names)):
            return False
        if self.spec.ready is None:
            return True
        with suppress(SideFailed, TimeoutError):
            async with asyncio.timeout(_READY_SECONDS):
                url = self.url(names, self.spec.ready)
                await self.endpoint.send(Step(url=url, headers=self.headers(names), may_repeat=lambda: False))
            return True
        return False


class TrialClient:
    """One trial's requests. `names` are the values of the file's templates.

    `token` is what `$session` starts as. It is random, so the agent cannot tell the task from it.
    """

    def __init__(self, service: Service, live: LiveTrial, names: Names) -> None:
        self.spec, self.live, self.token = service.spec, live, str(uuid.uuid4())
        self._service, self.failure = service, service.endpoint.failure
        self.names = {**names, "context": live.episode.context, "now": live.episode.now}
        self.names["session"] = self.token if self.spec.session is None else MISSING

    def url(self, path: str | None = None) -> httpx.URL:
        return self._service.url(self.names, path)

    def request(self, usual: dict[str, Any]) -> Any:
        """The body that a protocol usually sends, with the file's `request` laid over it."""
        return _merged(usual, fill(self.spec.request or {}, self.names))

    async def get(self, url: httpx.URL) -> ServiceAnswer:
        return await self._send(url, None, {})

    async def post(
        self, body: Any, url: httpx.URL | None = None, headers: dict[str, str] | None = None
    ) -> ServiceAnswer:
        return await self._send(url or self.url(), canonical_json(None if body is MISSING else body), headers)

    def take_session(self, answer: ServiceAnswer, path: str | None) -> None:
        """Keep the id that an answer holds at `path`. Once there is one, later answers may leave it out."""
        if path is None:
            return
        found = (value_at(part.data, path) for part in reversed(answer.parts))
        issued = next((each for each in found if type(each) in (str, int) and each != ""), None)
        if issued is not None:
            self.names["session"] = issued
        elif self.names["session"] in (MISSING, self.token):
            raise self.failure(f"answered with no id at `{path}`", answer.text)

    async def _send(
        self, url: httpx.URL, body: bytes | None, headers: dict[str, str] | None
    ) -> ServiceAnswer:
        calls = self.live.episode.calls
        before = len(calls)
        step = Step(
            url=url,
            body=body,
            headers=(headers or {}) | self._service.headers(self.names),
            # An agent that called a tool and then answered 429 would call it again.
            may_repeat=lambda: len(calls) == before,
        )
        return read_answer(await self._service.endpoint.send(step))


def _merged(usual: Any, given: Any) -> Any:
    if not isinstance(usual, dict) or not isinstance(given, dict):
        return given
    return usual | {key: _merged(usual.get(key), value) for key, value in given.items()}
