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
from evalctl.files.canon import short_hash
from evalctl.files.removal import remove_tree
from evalctl.files.store import decode_json, encode_json
from evalctl.runs.cluster import relay
from evalctl.runs.cluster.connection import connect, patience
from evalctl.runs.cluster.packing import slimmed, unpack
from evalctl.runs.cluster.wire import SPENDING_TOPIC, Order, Outcome, Parcel
from evalctl.runs.cluster.worker_pool import Member, WorkerPool
from evalctl.runs.executor import AttemptLost
from evalctl.runs.suite import WORTH_FLUSHING_SECONDS, Attempt, Graded, Suite
from evalctl.scores.trial import TrialError
from evalctl.scores.usage import Spend

MAX_LOSSES = 3


@dataclass
class _Tab:
    """What one order has spent. Each call is heard of twice: as it happens, and with the answer."""

    spend: Callable[[Spend], None]
    calls: int = 0

    def add(self, number: int, spend: Spend) -> None:
        if number > self.calls:
            self.calls = number
            self.spend(spend)


class DaskExecutor:
    """With no `scheduler` it starts a cluster. `make_parcel` is called only if there is something to do."""

    def __init__(
        self, suite: Suite, make_parcel: Callable[[], Parcel], scheduler: str | None, jobs: int
    ) -> None:
        self._suite, self._make_parcel, self._scheduler, self._jobs = suite, make_parcel, scheduler, jobs
        self._opened = AsyncExitStack()
        self._client: Any = None
        self._pool: WorkerPool | None = None
        self._tabs: dict[str, _Tab] = {}
        self._losses: Counter[tuple[str, int]] = Counter()

    def load(self) -> None:
        self._suite.load_grader()

    async def check(self, first: Attempt) -> None:
        if self._pool is None:
            parcel, seconds = self._make_parcel(), patience()
            self._client = await self._opened.enter_async_context(
                connect(self._scheduler, self._jobs, seconds)
            )
            self._client.subscribe_topic(SPENDING_TOPIC, self._hear_spend)
            self._pool = WorkerPool(
                self._client, self._scheduler, seconds, partial(self._prepare, parcel, first)
            )
            self._opened.push_async_callback(self._pool.dismiss)
            await self._pool.start()

    async def attempt(self, attempt: Attempt) -> Graded:
        assert self._pool is not None
        trial = attempt.case.id, attempt.trial
        # A trial that crashes its host takes its neighbours along, so a last try has none.
        async with self._pool.place(alone=self._losses[trial] == MAX_LOSSES - 1) as member:
            began, (ticket, order) = time.monotonic(), self._order(attempt)
            key, where = f"evalctl-trial-{ticket}", [member.address]
            task = self._client.submit(relay.attempt, member.lease.key, ticket, order, key=key, workers=where)
            answer = await member.answer(task)
            if isinstance(answer, str):
                self._pool.retire(member)
                self._losses[trial] += 1
                raise AttemptLost(
                    TrialError(Code.DASK_LOST, f"The attempt was lost: {answer}."),
                    _gave_up(attempt, member, answer) if self._losses[trial] == MAX_LOSSES else None,
                )
        outcome = self._settle(ticket, answer[0], member)
        assert outcome.graded is not None
        is_dear = bool(outcome.spends) or time.monotonic() - began >= WORTH_FLUSHING_SECONDS
        evidence = set(outcome.graded.artifacts.values())
        await asyncio.to_thread(_bring_home, answer[1], attempt, evidence, evidence if is_dear else set())
        return outcome.graded

    async def close(self) -> None:
        try:
            await self._opened.aclose()
        finally:
            await self._suite.close()

    async def _prepare(self, parcel: Parcel, first: Attempt, member: Member) -> bool:
        # Each host starts an agent to see that it can, and no two may share a session.
        ticket, order = self._order(structs.replace(first, nonce=f"check-{uuid4().hex[:8]}"))
        arguments = (member.lease.key, parcel.module, ticket, order, parcel.files)

        async def open_host() -> relay.Answer:
            answers = await self._client.run(relay.open_host, *arguments, workers=[member.address])
            answer: relay.Answer = answers[member.address]
            if isinstance(answer, str):
                message = f"On the Dask worker {member.address}, {answer} before any trial."
                raise EvalctlError(Code.DASK_UNAVAILABLE, message, "Read the worker's log for the cause.")
            return answer

        if isinstance(answer := await member.answer(open_host()), str):
            return False
        self._settle(ticket, answer[0], member)
        return True

    def _order(self, attempt: Attempt) -> tuple[str, bytes]:
        ticket = uuid4().hex
        self._tabs[ticket] = _Tab(attempt.spend)
        return ticket, encode_json(
            Order(**{name: getattr(attempt, name) for name in Order.__struct_fields__})
        )

    def _hear_spend(self, event: tuple[float, tuple[str, int, bytes]]) -> None:
        ticket, number, spend = event[1]
        if tab := self._tabs.get(ticket):
            tab.add(number, decode_json(spend, Spend))

    def _settle(self, ticket: str, body: bytes, member: Member) -> Outcome:
        outcome = decode_json(body, Outcome)
        for number, spend in enumerate(outcome.spends, 1):
            self._tabs[ticket].add(number, spend)
        if outcome.failure is not None:
            raise _on_worker(outcome.failure, member)
        if (
            outcome.graded is None or outcome.graded.grade.error is None
        ):  # Else its agent may still be at work.
            del self._tabs[ticket]
        return outcome


def _bring_home(files: bytes, attempt: Attempt, evidence: set[str], durable: set[str]) -> None:
    """A disk with no room for a trial's workspace may have room for what a resume needs to grade it."""
    try:
        _land(files, attempt, durable)
    except OSError:
        with suppress(OSError):
            _land(slimmed(files, evidence), attempt, durable)
        raise


def _land(files: bytes, attempt: Attempt, durable: set[str]) -> None:
    """In one step, since a resume would grade whatever half a folder held."""
    arriving = attempt.run_dir / f".arriving-{short_hash(attempt.folder.name)}"
    if arriving.exists():
        remove_tree(arriving)
    try:
        unpack(files, arriving, durable)
        arriving.rename(attempt.folder)
    except OSError:
        with suppress(OSError):
            remove_tree(arriving)
        raise


def _on_worker(failure: Failure, member: Member) -> EvalctlError:
    message = f"On the Dask worker {member.address}: {failure.message}"
    error = EvalctlError(Code(failure.code), message, failure.hint)
    return error.amend(**structs.asdict(failure) | {"message": message})


def _gave_up(attempt: Attempt, member: Member, how: str) -> EvalctlError:
    return EvalctlError(
        Code.DASK_LOST,
        f'Trial {attempt.trial} of "{attempt.case.id}" was lost {MAX_LOSSES} times. '
        f"The last was on the Dask worker {member.address}, where it ran alone: {how}.",
        "Read that worker's log: the trial may run out of memory or end its process. The others are kept.",
    )
