"""Where a trial finds the agent: in a service that is up already, or in a process of its job's own."""

import asyncio
import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.conversation.agents.deployed.client import Service
from evalctl.conversation.agents.deployed.ports import claim_port
from evalctl.conversation.agents.deployed.process import AgentProcess, accepts_connections
from evalctl.conversation.agents.deployed.templates import fill_text
from evalctl.conversation.serving.addresses import WorldAddress
from evalctl.conversation.serving.server import WorldServer
from evalctl.conversation.trials.live import LiveTrial, SideFailed
from evalctl.runs.processes.waiting import is_set_within
from evalctl.runs.processes.watchdog import Watchdog

Request = asyncio.Task[str]

_POLL_SECONDS = 0.02


class Instance(Struct, frozen=True):
    """The agent as one trial has it: the URL at which it calls the world, and its process if it has one."""

    address: WorldAddress
    port: int | None = None
    process: AgentProcess | None = None

    @property
    def names(self) -> dict[str, Any]:
        return {"port": self.port, "world_url": self.address.url, "mcp_url": self.address.mcp_url}


class StartFailed(SideFailed):
    """The error of a process that never came to answer."""

    def __init__(self, cause: str, hint: str) -> None:
        super().__init__(Code.AGENT_FAILED, cause)
        self.hint, self.service_down = hint, True


class Instances(Protocol):
    """Lends instances to trials."""

    async def check(self) -> None:
        """Raise if no trial could have one."""

    async def borrow(self, live: LiveTrial) -> Instance:
        """One whose world URL leads to this trial. Raises StartFailed."""

    def give_back(self, instance: Instance, unfinished: Request | None) -> None:
        """`unfinished` is a request that failed or is still open, on which the agent may still be at work."""

    async def close(self) -> None: ...


class SharedService:
    """A service that takes all trials at once. Each has a world URL of its own, which ends with it."""

    def __init__(self, service: Service, server: WorldServer) -> None:
        self._service, self._server = service, server

    async def check(self) -> None:
        await self._service.endpoint.check()

    async def borrow(self, live: LiveTrial) -> Instance:
        return Instance(self._server.address_for(live))

    def give_back(self, instance: Instance, unfinished: Request | None) -> None:
        _abandon(unfinished)

    async def close(self) -> None:
        """It holds nothing."""


class SoleService:
    """A service that calls one fixed address, so that a turn which outlasts its trial could reach the next.

    The next trial therefore waits for that turn, for up to `patience` seconds.
    """

    def __init__(self, service: Service, address: WorldAddress, patience: float) -> None:
        self._service, self._address, self._patience = service, address, patience
        self._unfinished: Request | None = None

    async def check(self) -> None:
        await self._service.endpoint.check()

    async def borrow(self, live: LiveTrial) -> Instance:
        if self._unfinished is not None:
            _, still_open = await asyncio.wait([self._unfinished], timeout=self._patience)
            if still_open:
                text = "The agent was still at work on an earlier trial, whose calls may be among these."
                live.note("world", "overlap", text)
            await self.close()
        self._address.follow(live)
        return Instance(self._address)

    def give_back(self, instance: Instance, unfinished: Request | None) -> None:
        self._unfinished = unfinished

    async def close(self) -> None:
        _abandon(self._unfinished)
        self._unfinished = None


class ProcessPool:
    """The processes of an agent that has `start`: at most as many as there are trials at once.

    One that left a turn unfinished is stopped, and its world URL is never used again.
    """

    def __init__(self, service: Service, next_address: Callable[[], WorldAddress], folder: Path) -> None:
        self._service, self._next_address = service, next_address
        self._spec, self._folder = service.spec, folder
        self._watchdog = Watchdog()
        self._idle: list[Instance] = []
        self._held: dict[AgentProcess, ExitStack] = {}
        self._stopping: set[asyncio.Task[None]] = set()
        # Processes that all start at once would share the cores, and all run out of time.
        self._starting = asyncio.Semaphore(max(os.cpu_count() or 1, 2))

    async def check(self) -> None:
        """The process goes on to play the first trial."""
        await self._service.endpoint.check(connect=False)
        self._idle.append(await self._start())

    async def borrow(self, live: LiveTrial) -> Instance:
        if (instance := self._take_idle()) is None:
            async with self._starting:
                # One that is on its way out may hold the port, or the world's address.
                if self._stopping:
                    await asyncio.wait(self._stopping)
                instance = self._take_idle() or await self._start()
        instance.address.follow(live)
        return instance

    def give_back(self, instance: Instance, unfinished: Request | None) -> None:
        _abandon(unfinished)
        if unfinished is None and self._spec.process_per == "job":
            self._idle.append(instance)
        elif instance.process is not None:
            self._retire(instance.process)

    async def close(self) -> None:
        try:
            await asyncio.gather(*self._stopping, *map(self._stop, list(self._held)))
        finally:
            for held in self._held.values():
                held.close()
            self._watchdog.close()

    def _take_idle(self) -> Instance | None:
        while self._idle:
            instance = self._idle.pop()
            assert instance.process is not None
            if instance.process.is_running:
                return instance
            self._retire(instance.process)
        return None

    def _retire(self, process: AgentProcess) -> None:
        self._stopping.add(task := asyncio.create_task(self._stop(process)))
        task.add_done_callback(self._stopping.discard)

    async def _stop(self, process: AgentProcess) -> None:
        await process.stop()
        self._held.pop(process, ExitStack()).close()

    async def _start(self) -> Instance:
        with ExitStack() as held:
            try:
                port = held.enter_context(claim_port()).getsockname()[1]
            except OSError as error:
                raise StartFailed(f"It has no port: {error.strerror}.", "Lower --jobs.") from None
            instance = Instance(self._next_address(), port)
            host, port = self._service.host_and_port(instance.names)
            # Whatever that is, it was not given this world's URL.
            if await accepts_connections(host, port):
                hint = "Stop that, or let evalctl choose the port: write ${port} in `start` and in `url`."
                raise StartFailed(f"Something answers at {host}:{port} already.", hint)
            process = self._spawn(instance.names)
            held.callback(process.kill)
            await self._wait_until_up(process, instance.names)
            self._held[process] = held.pop_all()
        return Instance(instance.address, instance.port, process)

    def _spawn(self, names: dict[str, Any]) -> AgentProcess:
        argv = [fill_text(word, names) for word in self._spec.start or ()]
        variables = {name: fill_text(value, names) for name, value in self._spec.env.items()}
        mask = self._service.secrets.output
        try:
            return AgentProcess(argv, self._folder, variables, self._watchdog, mask)
        except (OSError, ValueError) as error:
            cause = f'"{mask(argv[0])}" cannot be run: {getattr(error, "strerror", None) or error}.'
            hint = "`start` is a program and its arguments, found on PATH or from the agent file's folder."
            raise StartFailed(cause, hint) from None

    async def _wait_until_up(self, process: AgentProcess, names: dict[str, Any]) -> None:
        seconds = self._spec.start_timeout
        try:
            async with asyncio.timeout(seconds):
                while not await self._service.is_up(names):
                    if await is_set_within(process.exited, _POLL_SECONDS):
                        cause = f"Its process {process.how_it_ended} before it answered."
                        hint = "Make `start` work in the agent file's folder, and stay in the foreground."
                        raise StartFailed(f"{cause} {process.log.ending()}", hint)
        except TimeoutError:
            cause = f"Its process did not answer within {seconds:g} s. {process.log.ending()}"
            hint = "Have it listen at the host and the port of `url`, or raise `start_timeout`."
            raise StartFailed(cause, hint) from None


def _abandon(request: Request | None) -> None:
    if request is not None:
        request.cancel()
        request.add_done_callback(lambda done: done.cancelled() or done.exception())  # Or asyncio logs it.
