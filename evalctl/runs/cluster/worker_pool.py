"""The workers that may attempt a run's trials, as they come and go.

Each trial is sent to one named worker. Left to itself, Dask would send it to a worker that was never checked,
and after a crash would run it again under the same session id.
"""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from distributed import KilledWorker

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import printable
from evalctl.runs.cluster import relay
from evalctl.runs.cluster.connection import list_workers, require_worker_version, unreachable
from evalctl.runs.cluster.relay import Answer

_POLL_SECONDS = 0.2
_LEFT = "it left the cluster"


@dataclass(kw_only=True)
class Member:
    """A worker with a host for this run. `lease` is the Dask future that keeps that host alive."""

    address: str
    threads: int
    lease: Any
    left: asyncio.Future[None]
    busy: int = 0

    async def answer(self, asked: Awaitable[Answer]) -> Answer:
        waiting = asyncio.ensure_future(asked)
        try:
            either: list[asyncio.Future[Any]] = [waiting, self.left]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            # A worker that shuts down cancels its tasks. That must not pass for our own cancellation.
            return waiting.result() if waiting.done() and not waiting.cancelled() else _LEFT
        except (CancelledError, KilledWorker, OSError):
            return _LEFT
        finally:
            waiting.cancel()


class WorkerPool:
    """`prepare` starts a member's host. It answers False if the worker went away, and raises to refuse it."""

    def __init__(
        self, client: Any, scheduler: str | None, seconds: float, prepare: Callable[[Member], Awaitable[bool]]
    ) -> None:
        self._client, self._scheduler, self._seconds, self._prepare = client, scheduler, seconds, prepare
        self._members: dict[str, Member] = {}
        self._present: dict[str, asyncio.Future[None]] = {}
        self._admitting: dict[str, asyncio.Task[None]] = {}
        self._refused: dict[str, Exception] = {}
        self._is_at_work = False
        self._changed, self._line = asyncio.Event(), asyncio.Lock()
        self._watching = asyncio.create_task(self._watch())
        self._watching.add_done_callback(lambda _: self._changed.set())

    async def start(self) -> None:
        """Wait until every worker that is there has been checked. If one is refused, so is the run."""
        while not self._refused and (self._admitting or not self._members):
            await self._change()
        if self._refused:
            raise self._refused[min(self._refused)]
        self._is_at_work = True

    @asynccontextmanager
    async def place(self, *, alone: bool) -> AsyncIterator[Member]:
        """Room for one trial on the least busy member, or with `alone` a whole member."""
        async with self._line:  # First come, first served, or a whole member might never come free.
            while (member := self._roomiest(alone)) is None:
                await self._change()
        taken = member.threads if alone else 1
        member.busy += taken
        try:
            yield member
        finally:
            member.busy -= taken
            self._changed.set()

    def retire(self, member: Member) -> None:
        """Send it nothing more. If its worker is still there, that gets a new host."""
        if self._members.get(member.address) is member:
            del self._members[member.address]

    async def dismiss(self) -> None:
        tasks = [self._watching, *self._admitting.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.gather(
            *(m.answer(self._stop(m)) for m in self._members.values()), return_exceptions=True
        )

    async def _stop(self, member: Member) -> Answer:
        if self._client.status == "running":
            await self._client.run(relay.close_host, member.lease.key, workers=[member.address])
        return "it was dismissed"

    def _roomiest(self, alone: bool) -> Member | None:
        free = [member for member in self._members.values() if member.busy < (1 if alone else member.threads)]
        return min(free, key=lambda member: member.busy / member.threads, default=None)

    async def _change(self) -> None:
        if self._watching.done():
            await self._watching  # It ends only by raising.
        self._changed.clear()
        await self._changed.wait()

    async def _watch(self) -> None:
        manned = time.monotonic()
        try:
            while True:
                workers = await self._workers()
                self._keep_only(workers)
                if self._members:
                    manned = time.monotonic()
                elif not self._admitting and time.monotonic() - manned > self._seconds:
                    raise self._deserted()
                for address in sorted(workers.keys() - {*self._members, *self._admitting, *self._refused}):
                    self._admitting[address] = asyncio.create_task(self._admit(address, workers[address]))
                await asyncio.sleep(_POLL_SECONDS)
        except Exception:
            self._keep_only({})
            raise

    async def _workers(self) -> dict[str, int]:
        try:
            return await list_workers(self._client, self._seconds)
        except OSError as error:
            raise unreachable(self._code, self._scheduler, error) from error

    def _keep_only(self, workers: dict[str, int]) -> None:
        for address in self._present.keys() - workers.keys():
            self._present.pop(address).set_result(None)
            self._members.pop(address, None)
            self._refused.pop(address, None)
        for address in workers.keys() - self._present.keys():
            self._present[address] = asyncio.get_running_loop().create_future()

    async def _admit(self, address: str, threads: int) -> None:
        try:
            left = self._present[address]
            with suppress(OSError):  # It has gone, or else the next poll tries again.
                # A worker that hangs must not keep the run from starting on the others.
                await asyncio.wait_for(require_worker_version(self._client, address), self._seconds)
                # Data, and not a task, which would wait for a thread on a worker that is busy with others.
                key = f"evalctl-lease-{uuid4().hex}"
                lease = (await self._client.scatter({key: key}, workers=[address], direct=False))[key]
                member = Member(address=address, threads=threads, lease=lease, left=left)
                if await self._prepare(member) and not left.done():
                    self._members[address] = member
        except Exception as error:  # noqa: BLE001 (raised by start, or shown)
            self._refused[address] = error
            if self._is_at_work:
                print(printable(f"evalctl: {address} gets no trial. {error}"), file=sys.stderr, flush=True)
        finally:
            del self._admitting[address]
            self._changed.set()

    @property
    def _code(self) -> Code:
        return Code.DASK_LOST if self._is_at_work else Code.DASK_UNAVAILABLE

    def _deserted(self) -> EvalctlError:
        where = f" at {self._scheduler}" if self._scheduler else ""
        message = f"The Dask cluster{where} has had no usable worker for {self._seconds:g} s."
        refusal = "".join(f" {error}" for error in list(self._refused.values())[:1])
        return EvalctlError(self._code, message + refusal, "Start a worker. Finished trials are kept.")
