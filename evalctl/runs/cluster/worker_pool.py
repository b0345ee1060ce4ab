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
from evalctl.runs.cluster.relay import HostAnswer

_POLL_SECONDS = 0.2
_LEFT = "it left the cluster"


@dataclass(kw_only=True)
class PoolWorker:
    """A worker with a host for this run. `lease` is the Dask future that keeps that host alive."""

    address: str
    threads: int
    lease: Any
    left: asyncio.Future[None]
    busy: int = 0

    async def answer(self, asked: Awaitable[HostAnswer]) -> HostAnswer:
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

    def give_up(self) -> None:
        """Treat its attempts as lost."""
        if not self.left.done():
            self.left.set_result(None)


class WorkerPool:
    """The Dask workers that are ready for a run's trials, and how busy each one is.

    `prepare` starts a worker's host. It answers False if the worker went away, and raises to refuse it.
    """

    def __init__(
        self,
        client: Any,
        scheduler: str | None,
        seconds: float,
        prepare: Callable[[PoolWorker], Awaitable[bool]],
    ) -> None:
        self._client, self._scheduler, self._seconds, self._prepare = client, scheduler, seconds, prepare
        self._ready: dict[str, PoolWorker] = {}
        self._present: dict[str, asyncio.Future[None]] = {}
        self._admitting: dict[str, asyncio.Task[None]] = {}
        self._refused: dict[str, Exception] = {}
        self._started = False
        self._changed, self._turn = asyncio.Event(), asyncio.Lock()
        self._watching = asyncio.create_task(self._watch())
        self._watching.add_done_callback(lambda _: self._changed.set())

    async def start(self) -> None:
        """Wait until every worker that is there has been checked. If one is refused, so is the run."""
        while not self._refused and (self._admitting or not self._ready):
            await self._wait_for_change()
        if self._refused:
            raise self._refused[min(self._refused)]
        self._started = True

    @asynccontextmanager
    async def reserve(self, *, alone: bool) -> AsyncIterator[PoolWorker]:
        """Room for one trial on the least busy worker, or with `alone` a whole worker."""
        async with self._turn:  # First come, first served, or a whole worker might never come free.
            while (worker := self._least_busy(alone)) is None:
                await self._wait_for_change()
        taken = worker.threads if alone else 1
        worker.busy += taken
        try:
            yield worker
        finally:
            worker.busy -= taken
            self._changed.set()

    def retire(self, worker: PoolWorker) -> None:
        """Send it nothing more. If its worker is still there, that gets a new host."""
        if self._ready.get(worker.address) is worker:
            del self._ready[worker.address]

    async def close(self) -> None:
        tasks = [self._watching, *self._admitting.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.gather(*(m.answer(self._stop(m)) for m in self._ready.values()), return_exceptions=True)

    async def _stop(self, worker: PoolWorker) -> HostAnswer:
        if self._client.status == "running":
            await self._client.run(relay.close_host, worker.lease.key, workers=[worker.address])
        return "it was dismissed"

    def _least_busy(self, alone: bool) -> PoolWorker | None:
        free = [worker for worker in self._ready.values() if worker.busy < (1 if alone else worker.threads)]
        return min(free, key=lambda worker: worker.busy / worker.threads, default=None)

    async def _wait_for_change(self) -> None:
        if self._watching.done():
            await self._watching  # It ends only by raising.
        self._changed.clear()
        await self._changed.wait()

    async def _watch(self) -> None:
        last_usable = time.monotonic()
        try:
            while True:
                workers = await self._list_workers()
                self._keep_only(workers)
                if self._ready:
                    last_usable = time.monotonic()
                elif not self._admitting and time.monotonic() - last_usable > self._seconds:
                    raise self._no_worker_error()
                for address in sorted(workers.keys() - {*self._ready, *self._admitting, *self._refused}):
                    self._admitting[address] = asyncio.create_task(self._admit(address, workers[address]))
                await asyncio.sleep(_POLL_SECONDS)
        except Exception:
            self._keep_only({})
            raise

    async def _list_workers(self) -> dict[str, int]:
        try:
            return await list_workers(self._client, self._seconds)
        except OSError as error:
            raise unreachable(self._code, self._scheduler, error) from error

    def _keep_only(self, workers: dict[str, int]) -> None:
        given_up = {address for address, left in self._present.items() if left.done()}
        for address in (self._present.keys() - workers.keys()) | given_up:
            if not (left := self._present.pop(address)).done():
                left.set_result(None)
            self._ready.pop(address, None)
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
                worker = PoolWorker(address=address, threads=threads, lease=lease, left=left)
                if await self._prepare(worker) and not left.done():
                    self._ready[address] = worker
        except Exception as error:  # noqa: BLE001 (raised by start, or shown)
            self._refused[address] = error
            if self._started:
                print(printable(f"evalctl: {address} gets no trial. {error}"), file=sys.stderr, flush=True)
        finally:
            del self._admitting[address]
            self._changed.set()

    @property
    def _code(self) -> Code:
        return Code.DASK_LOST if self._started else Code.DASK_UNAVAILABLE

    def _no_worker_error(self) -> EvalctlError:
        where = f" at {self._scheduler}" if self._scheduler else ""
        message = f"The Dask cluster{where} has had no usable worker for {self._seconds:g} s."
        refusal = "".join(f" {error}" for error in list(self._refused.values())[:1])
        return EvalctlError(self._code, message + refusal, "Start a worker. Finished trials are kept.")
