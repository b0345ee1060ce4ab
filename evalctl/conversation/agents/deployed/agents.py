"""A deployed agent for a whole run, and how its calls are told apart from trial to trial."""

import os
from functools import cache
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.credentials import mask_url
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.stderr import print_to_stderr
from evalctl.conversation.agents.deployed.agent import DeployedAgent
from evalctl.conversation.agents.deployed.client import Service
from evalctl.conversation.agents.deployed.code import agent_code
from evalctl.conversation.agents.deployed.instances import (
    Instances,
    ProcessPool,
    SharedService,
    SoleService,
    StartFailed,
)
from evalctl.conversation.agents.deployed.reading import read_agent_file, templates_of
from evalctl.conversation.agents.deployed.secrets import holds_credential
from evalctl.conversation.agents.deployed.templates import WORLD_NAMES, uses
from evalctl.conversation.agents.exchange import cannot_start
from evalctl.conversation.agents.files import digest_of, locate
from evalctl.conversation.serving.addresses import WorldAddress
from evalctl.conversation.serving.mcp.installation import error_if_no_sdk
from evalctl.conversation.serving.server import TOKEN_VARIABLE, WorldServer
from evalctl.conversation.trials.live import LiveTrial
from evalctl.conversation.trials.sides import Agents
from evalctl.runs.record import Participant


class DeployedAgents(Agents):
    """The agent that a file describes.

    If the file passes a world URL on, each process or each trial gets its own. Otherwise the agent was told
    of one fixed address beforehand, and trials take turns at it.
    """

    uses_served_world = True

    def __init__(self, path: str, server: WorldServer, timeout: float) -> None:
        self._file, shown = locate(path)
        self._spec = spec = read_agent_file(self._file, shown)
        self._server, self._timeout = server, timeout
        code = agent_code(self._file, shown, spec)
        self._code_names = list(code)
        self.participant = Participant(
            spec=shown,
            digest=digest_of(code),
            flags=server.listening.flags,
            remote=not (spec.start or spec.files),
        )
        self._is_fixed = not uses([written for _, written, _ in templates_of(spec)], *WORLD_NAMES)
        self._has_one_port = spec.start is not None and not uses(spec.url, "port")
        self.max_jobs = 1 if self._is_fixed or self._has_one_port else None
        self._service: Service | None = None
        self._instances: Instances | None = None
        if self._is_fixed:
            self._require_fixed_address()

    def code_files(self) -> list[Path]:
        if holds_credential(self._spec):
            cause = f"{self.participant.spec} holds a credential, and no secret is sent to a cluster."
            hint = "Give the workers the secret in their own environment, and write env:VARIABLE instead."
            raise bad_value("--agent", cause, hint)
        return [Path(os.path.normpath(self._file.parent / name)) for name in self._code_names]

    async def check(self) -> None:
        if self._instances is not None:
            return
        needs_mcp = uses([written for _, written, _ in templates_of(self._spec)], "mcp_url")
        if needs_mcp and (error := error_if_no_sdk()) is not None:
            raise error
        self._service = Service(self._spec, self.participant.spec)
        self._instances = self._choose_instances(self._service)
        try:
            await self._instances.check()
        except StartFailed as failure:
            raise cannot_start(self.participant.spec, str(failure), failure.hint) from None

    def open(self, live: LiveTrial) -> DeployedAgent:
        assert self._service is not None and self._instances is not None
        return DeployedAgent(self._service, self._instances, live)

    async def close(self) -> None:
        if self._instances is not None:
            await self._instances.close()
        if self._service is not None:
            await self._service.endpoint.close()

    def _choose_instances(self, service: Service) -> Instances:
        next_address = cache(self._server.fixed_address) if self._is_fixed else self._server.new_address
        if self._is_fixed:
            print_to_stderr(_fixed_address_line(next_address()))
        elif self._has_one_port:
            print_to_stderr("Trials go one at a time, since the agent's `url` has a fixed port and no $port.")
        if self._spec.start is not None:
            return ProcessPool(service, next_address, self._file.parent)
        if self._is_fixed:
            return SoleService(service, next_address(), self._timeout)
        return SharedService(service, self._server)

    def _require_fixed_address(self) -> None:
        listening = self._server.listening
        if not listening.port:
            raise EvalctlError(
                Code.CASE_INVALID,
                f"{self.participant.spec} never gives the agent a world URL, so its tools would call "
                "their real back end.",
                "Put $world_url or $mcp_url under `env` (with `start`), `request` or `headers`. Or point the "
                "agent's tools at http://127.0.0.1:PORT yourself, and add --serve PORT.",
                flag="--agent",
            )
        if not listening.is_private and TOKEN_VARIABLE not in os.environ:
            cause = "off loopback the world's URL has a token, which the agent must know beforehand."
            hint = (
                f"Set ${TOKEN_VARIABLE} to a random word, and end the agent's base URL in /w/ and that word."
            )
            raise bad_value("--serve", cause, hint)


def _fixed_address_line(address: WorldAddress) -> str:
    token = os.environ.get(TOKEN_VARIABLE)
    url = mask_url(address.url.replace(token, f"${TOKEN_VARIABLE}") if token else address.url)
    return f"Trials go one at a time. The agent's tools must call {url}, or {url}/mcp for MCP."
