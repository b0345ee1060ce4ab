"""A deployed agent in one trial."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from evalctl.contract.codes import Code
from evalctl.conversation.agents.deployed.client import Service, TrialClient
from evalctl.conversation.agents.deployed.format import Opening
from evalctl.conversation.agents.deployed.instances import Instance, Instances
from evalctl.conversation.agents.deployed.log import LOG_FILE
from evalctl.conversation.agents.deployed.process import AgentProcess
from evalctl.conversation.agents.deployed.protocols import PROTOCOLS, AgentProtocol
from evalctl.conversation.agents.deployed.protocols.chat import text_at
from evalctl.conversation.agents.deployed.templates import fill, fill_text
from evalctl.conversation.trials.live import LiveTrial, SideFailed
from evalctl.conversation.trials.sides import Agent
from evalctl.runs.processes.waiting import is_set_within

# After a request has failed, for the process to finish dying, or to print its traceback.
_SETTLE_SECONDS = 0.25


class DeployedAgent(Agent):
    """One conversation with a deployed agent.

    `_turn` is its latest request. Unless that has ended well, the agent may still be at work on it.
    """

    _client: TrialClient

    def __init__(self, service: Service, instances: Instances, live: LiveTrial) -> None:
        self._service, self._instances, self._live = service, instances, live
        self._instance: Instance | None = None
        self._protocol: AgentProtocol | None = None
        self._messages: list[dict[str, str]] = []
        self._turn: asyncio.Task[str] | None = None
        self._log = ""

    async def reserve(self) -> None:
        instance = self._instance = await self._instances.borrow(self._live)
        self._client = TrialClient(self._service, self._live, instance.names)

    async def greet(self) -> str | None:
        opening = self._service.spec.open
        return None if opening is None else await self._watched(self._open(opening))

    async def reply(self, message: str) -> str:
        return await self._watched(self._exchange(message))

    def close(self) -> None:
        instance, self._instance = self._instance, None
        if instance is None:
            return
        turn = self._turn
        is_clean = turn is None or (turn.done() and not turn.cancelled() and turn.exception() is None)
        self._log = f"[evalctl: this trial's token is {self._client.token}]\n"
        self._log += instance.process.log.take() if instance.process else ""
        self._instances.give_back(instance, None if is_clean else turn)

    def files(self) -> dict[str, str]:
        return {LOG_FILE: self._log} if self._log else {}

    async def _open(self, opening: Opening) -> str:
        client, greetings = self._client, []
        if opening.has_request:
            body = {} if opening.request is None else fill(opening.request, client.names)
            answer = await client.post(body, client.url(opening.path))
            client.take_session(answer, opening.session)
            if opening.reply is not None:
                greetings.append(self._heard(text_at(client, answer, opening.reply)))
        if opening.message is not None:
            greetings.append(await self._exchange(fill_text(opening.message, client.names)))
        return "\n\n".join(filter(None, greetings))

    async def _exchange(self, message: str) -> str:
        self._client.names["messages"] = self._messages
        self._protocol = self._protocol or PROTOCOLS[self._service.spec.protocol](self._client)
        self._client.names["message"] = message
        self._messages.append({"role": "user", "content": message})
        return self._heard(await self._protocol.turn(message))

    def _heard(self, text: str) -> str:
        if text:
            self._messages.append({"role": "assistant", "content": text})
        return self._service.secrets.reply(text)

    async def _watched(self, request: Coroutine[Any, Any, str]) -> str:
        """A timeout leaves the request open, so that its end can show when the agent has stopped."""
        assert self._instance is not None
        turn = self._turn = asyncio.create_task(request)
        if (process := self._instance.process) is None:
            return await asyncio.shield(turn)
        exited = asyncio.create_task(process.exited.wait())
        try:
            await asyncio.wait([turn, exited], return_when=asyncio.FIRST_COMPLETED)
        finally:
            exited.cancel()
        await asyncio.wait([turn], timeout=_SETTLE_SECONDS)  # It may have answered with its last breath.
        if not turn.done():
            raise _died(process)
        try:
            return turn.result()
        except SideFailed as failure:
            if await is_set_within(process.exited, _SETTLE_SECONDS):
                raise _died(process) from None
            raise _with_log(failure, process) from None


def _died(process: AgentProcess) -> SideFailed:
    failure = SideFailed(Code.AGENT_FAILED, f"The agent's process {process.how_it_ended}.")
    failure.service_down = False
    return _with_log(failure, process)


def _with_log(failure: SideFailed, process: AgentProcess) -> SideFailed:
    told = SideFailed(Code.AGENT_FAILED, f"{str(failure).rstrip('.')}. {process.log.ending()}")
    told.service_down = failure.service_down
    return told
