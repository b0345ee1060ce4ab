"""The coordinator's side: sends each attempt to a worker, and puts the folder that comes back in the run."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Failure
from evalctl.files.hashing import short_hash
from evalctl.files.removal import remove_if_possible
from evalctl.files.store import decode_json, encode_json
from evalctl.runs.cluster import relay
from evalctl.runs.cluster.connection import connect, connect_timeout
from evalctl.runs.cluster.packing import evidence_only, unpack
from evalctl.runs.cluster.wire import SPENDING_TOPIC, AttemptResponse, HostRequest
from evalctl.runs.cluster.worker_pool import PoolWorker, WorkerPool
from evalctl.runs.journal import WORTH_FLUSHING_SECONDS, Journal
from evalctl.runs.suite import Attempt, AttemptLost, AttemptRequest, Graded, Suite
from evalctl.scores.trial import TrialError
from evalctl.scores.usage import Spend

MAX_LOSSES = 3


@dataclass
class _SpendTracker:
    """Passes on what one request spends, once for each model call.

    Each call is reported twice: as it happens, and with the response.
    """

    spend: Callable[[Spend], None]
    calls: int = 0

    def add(self, number: int, spend: Spend) -> None:
        if number > self.calls:
            self.calls = number
            self.spend(spend)


@dataclass
class _RunningAttempt:
    """An attempt on a worker, whose questions to its journal are answered here.

    `fault` is why a reply could not be stored.
    """

    journal: Journal
    worker: PoolWorker
    fault: OSError | None = None

    async def answer(self, kind: str, body: bytes) -> bool:
        if kind == "may_call":
            return await self.journal.may_call()
        try:
            await self.journal.keep(*decode_json(body, tuple[str, str]))
        except OSError as error:
            self.fault = error
        return self.fault is None


class DaskExecutor:
    """The `Executor` that attempts trials on Dask workers.

    With no `scheduler` it starts a cluster. Each worker runs the module `host` on the run's files.
    `make_bundle` packs them, and is called only if there is something to do.
    """

    def __init__(
        self, suite: Suite, host: str, make_bundle: Callable[[], bytes], scheduler: str | None, jobs: int
    ) -> None:
        self._suite, self._scheduler, self._jobs = suite, scheduler, jobs
        self._host_module, self._make_bundle = host, make_bundle
        self._opened = AsyncExitStack()
        self._opened.push_async_callback(suite.close)
        self._client: Any = None
        self._pool: WorkerPool | None = None
        self._trackers: dict[str, _SpendTracker] = {}
        self._running: dict[str, _RunningAttempt] = {}
        self._answering: set[asyncio.Task[None]] = set()
        self._losses: Counter[tuple[str, int]] = Counter()

    def load(self) -> None:
        self._suite.load_grader()

    async def check(self, first: Attempt) -> None:
        if self._pool is None:
            bundle, seconds = self._make_bundle(), connect_timeout()
            self._client = await self._opened.enter_async_context(
                connect(self._scheduler, self._jobs, seconds)
            )
            self._client.subscribe_topic(SPENDING_TOPIC, self._on_event)
            self._pool = WorkerPool(
                self._client, self._scheduler, seconds, partial(self._prepare, bundle, first)
            )
            self._opened.push_async_callback(self._pool.close)
            await self._pool.start()

    async def attempt(self, attempt: Attempt) -> Graded:
        assert self._pool is not None
        trial = attempt.case.id, attempt.trial
        # A trial that crashes its host takes its neighbours along, so a last try has none.
        async with self._pool.reserve(alone=self._losses[trial] == MAX_LOSSES - 1) as worker:
            began, (request_id, request) = time.monotonic(), self._new_request(attempt)
            key, where = f"evalctl-trial-{request_id}", [worker.address]
            running = self._running[request_id] = _RunningAttempt(attempt.journal, worker)
            task = self._client.submit(
                relay.attempt, worker.lease.key, request_id, request, key=key, workers=where
            )
            answer = await worker.answer(task)
            # A lost attempt that still runs gets no more answers. One that is cancelled keeps its last reply.
            del self._running[request_id]
            if isinstance(answer, str):
                self._pool.retire(worker)
                self._losses[trial] += 1
                raise AttemptLost(
                    TrialError(Code.DASK_LOST, f"The attempt was lost: {answer}."),
                    _lost_error(attempt, worker, answer) if self._losses[trial] == MAX_LOSSES else None,
                )
        if running.fault is not None:
            raise running.fault
        response = self._read_response(request_id, answer[0], worker)
        assert response.graded is not None
        is_expensive = bool(response.spends) or time.monotonic() - began >= WORTH_FLUSHING_SECONDS
        evidence = set(response.graded.artifacts.values())
        await asyncio.to_thread(
            _store_trial, answer[1], attempt, evidence, evidence if is_expensive else set()
        )
        return response.graded

    async def close(self) -> None:
        await self._opened.aclose()

    async def _prepare(self, bundle: bytes, first: Attempt, worker: PoolWorker) -> bool:
        # Each host starts an agent to see that it can, and no two may share a session.
        request_id, request = self._new_request(structs.replace(first, nonce=f"check-{uuid4().hex[:8]}"))
        arguments = (worker.lease.key, self._host_module, request_id, request, bundle)

        async def open_host() -> relay.HostAnswer:
            answers = await self._client.run(relay.open_host, *arguments, workers=[worker.address])
            answer: relay.HostAnswer = answers[worker.address]
            if isinstance(answer, str):
                message = f"On the Dask worker {worker.address}, {answer} before any trial."
                raise EvalctlError(Code.DASK_UNAVAILABLE, message, "Read the worker's log for the cause.")
            return answer

        if isinstance(answer := await worker.answer(open_host()), str):
            return False
        self._read_response(request_id, answer[0], worker)
        return True

    def _new_request(self, attempt: Attempt) -> tuple[str, bytes]:
        request_id = uuid4().hex
        self._trackers[request_id] = _SpendTracker(attempt.spend)
        request = HostRequest(
            attempt=AttemptRequest(
                **{name: getattr(attempt, name) for name in AttemptRequest.__struct_fields__}
            ),
            journal=dict(attempt.journal.earlier),
            journal_is_lost=attempt.journal.is_lost,
            has_cap=attempt.journal.has_cap,
        )
        return request_id, encode_json(request)

    def _on_event(self, event: tuple[float, tuple[str, str, int, bytes]]) -> None:
        """A worker's events come in order, so a call is in the ledger before its reply is kept."""
        if event[1][0] not in self._trackers:  # Another run's, which may be of another version.
            return
        request_id, kind, number, body = event[1]
        if kind == "spent":
            self._trackers[request_id].add(number, decode_json(body, Spend))
        elif running := self._running.get(request_id):
            task = asyncio.create_task(self._answer(running, request_id, kind, number, body))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)

    async def _answer(
        self, running: _RunningAttempt, request_id: str, kind: str, number: int, body: bytes
    ) -> None:
        answer, worker = encode_json(await running.answer(kind, body)), running.worker
        try:
            await self._client.run(
                relay.answer, worker.lease.key, request_id, number, answer, workers=[worker.address]
            )
        except Exception:  # noqa: BLE001 (with no answer, the attempt would wait for ever)
            worker.give_up()

    def _read_response(self, request_id: str, body: bytes, worker: PoolWorker) -> AttemptResponse:
        response = decode_json(body, AttemptResponse)
        for number, spend in enumerate(response.spends, 1):
            self._trackers[request_id].add(number, spend)
        if response.failure is not None:
            raise _worker_error(response.failure, worker)
        # After an error, the trial's agent may still be at work.
        if response.graded is None or response.graded.grade.error is None:
            del self._trackers[request_id]
        return response


def _store_trial(files: bytes, attempt: Attempt, evidence: set[str], durable: set[str]) -> None:
    """A disk with no room for a trial's workspace may have room for what a resume needs to grade it."""
    try:
        _unpack_atomically(files, attempt, durable)
    except OSError:
        with suppress(OSError):
            _unpack_atomically(evidence_only(files, evidence), attempt, durable)
        raise


def _unpack_atomically(files: bytes, attempt: Attempt, durable: set[str]) -> None:
    """In one step, since a resume would grade whatever half a folder held."""
    arriving = attempt.run_dir / f".arriving-{short_hash(attempt.folder.name)}"
    remove_if_possible(arriving)
    try:
        unpack(files, arriving, durable)
        arriving.rename(attempt.folder)
    except OSError:
        remove_if_possible(arriving)
        raise


def _worker_error(failure: Failure, worker: PoolWorker) -> EvalctlError:
    message = f"On the Dask worker {worker.address}: {failure.message}"
    error = EvalctlError(Code(failure.code), message, failure.hint)
    return error.amend(**structs.asdict(failure) | {"message": message})


def _lost_error(attempt: Attempt, worker: PoolWorker, how: str) -> EvalctlError:
    return EvalctlError(
        Code.DASK_LOST,
        f'Trial {attempt.trial} of "{attempt.case.id}" was lost {MAX_LOSSES} times. '
        f"The last was on the Dask worker {worker.address}, where it ran alone: {how}.",
        "Read that worker's log: the trial may run out of memory or end its process. The others are kept.",
    )
