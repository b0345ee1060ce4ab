"""An ES module, hosted by `node`."""

import asyncio
import json
import shutil
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from evalctl.conversation.agents.exchange import answer_of, cannot_start, checked_reply, failed, read_usage
from evalctl.conversation.agents.files import locate
from evalctl.conversation.agents.node import source
from evalctl.conversation.agents.node.host import BridgeMessage, HostExit, NodeHost
from evalctl.conversation.trials.live import LiveTrial, SideFailed, TrialOver
from evalctl.conversation.trials.sides import Agent, Agents
from evalctl.files.formats import json_reader
from evalctl.runs.record import Participant

# Up to this many trials at once, each has a process to itself, so a crash costs no other trial.
# Past it they share, since a process takes about 60 MB.
MAX_HOSTS = 16
LOAD_SECONDS = 60


class NodeAgent(Agent):
    """A JavaScript agent in one trial, which is one session of a `NodeHost`.

    `_unfinished` is true while the agent's code is at work, or was abandoned and may be for ever.
    """

    def __init__(self, agents: "NodeAgents", live: LiveTrial, number: int) -> None:
        self._agents, self._live, self._number = agents, live, number
        self._host: NodeHost | None = None
        self._answers: asyncio.Queue[BridgeMessage | SideFailed | TrialOver] = asyncio.Queue()
        self._unfinished = False

    async def start(self) -> None:
        host = self._host = self._agents.free_host()
        host.sessions[self._number] = partial(self._receive, host)
        self._unfinished = True
        await host.ready()
        live = self._live
        given = {"sessionId": live.id, "system": live.episode.system, "tools": json.loads(live.tools_json)}
        await self._ask("open", given=given | live.known())

    async def reply(self, message: str) -> str:
        answer = await self._ask("turn", text=message)
        return checked_reply(answer["text"], answer["type"])

    def close(self) -> None:
        if self._host is not None:
            self._host.retired |= self._unfinished
            self._host.release(self._number)

    async def _ask(self, kind: str, **fields: Any) -> BridgeMessage:
        assert self._host is not None
        self._unfinished = True
        self._host.send(kind, session=self._number, **fields)
        answer = await self._answers.get()
        if isinstance(answer, BaseException):
            raise answer
        self._unfinished = False
        if answer["kind"] == "raised":
            raise failed(f"The agent raised {answer['cause']}")
        return answer

    def _receive(self, host: NodeHost, message: BridgeMessage | HostExit) -> None:
        if isinstance(message, HostExit):
            self._answers.put_nowait(failed(f"The agent is gone. {message.cause}"))
        elif message["kind"] == "call":
            self._call(host, message)
        elif message["kind"] == "usage":
            try:
                self._live.spend(read_usage(message["usage"]))
            except ValueError as error:
                self._answers.put_nowait(failed(f"The agent's recordUsage() was given bad {error}"))
        else:
            self._answers.put_nowait(message)

    def _call(self, host: NodeHost, message: BridgeMessage) -> None:
        args = None
        with suppress(ValueError):
            args = json_reader.loads(message["args"])
        try:
            answer = self._live.call(message["name"], args, same_batch=message["sameBatch"])
        except TrialOver as over:
            self._answers.put_nowait(over)  # The call is never answered, which stops the agent there.
        else:
            send = partial(host.send, "result", call=message["call"], result=answer_of(answer.result))
            asyncio.get_running_loop().call_later(answer.latency, send)


class NodeAgents(Agents):
    """A JavaScript agent for a whole run, with the `node` processes that host it."""

    def __init__(self, path: str) -> None:
        self._file, spec = locate(path)
        self.participant = Participant(spec=spec, digest=source.digest(self._file))
        self._node = shutil.which("node")
        self._hosts: list[NodeHost] = []
        self._numbers = count()

    def code_files(self) -> list[Path]:
        return source.code_files(self._file)

    async def check(self) -> None:
        spec = self.participant.spec
        if self._node is None:
            hint = "Install Node 20 or later, or add its folder to PATH."
            raise cannot_start(spec, "There is no `node` on PATH.", hint)
        host = self.free_host()
        try:
            await asyncio.wait_for(host.ready(), LOAD_SECONDS)
        except TimeoutError:
            hint = "Move what it waits for at its top level into createSession."
            raise cannot_start(spec, f"Importing it took over {LOAD_SECONDS} s.", hint) from None
        if host.exited is not None:
            raise cannot_start(spec, *source.diagnose(self._file, host.exited))

    def open(self, live: LiveTrial) -> NodeAgent:
        return NodeAgent(self, live, next(self._numbers))

    async def close(self) -> None:
        await asyncio.gather(*(host.stop() for host in self._hosts))

    def free_host(self) -> NodeHost:
        self._hosts = [host for host in self._hosts if host.exited is None]
        usable = [host for host in self._hosts if not host.retired]
        host = min(usable, key=lambda host: len(host.sessions), default=None)
        if host is None or (host.sessions and len(usable) < MAX_HOSTS):
            self._hosts.append(host := NodeHost(self._node or "node", self._file))
        return host
