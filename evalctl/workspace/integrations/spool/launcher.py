"""The Launcher that queues each runner in the run's own spoolctl database."""

import asyncio
import time
from contextlib import ExitStack

from msgspec import structs

from evalctl.contract.errors import EvalctlError
from evalctl.runs.suite import Attempt
from evalctl.sandbox.launch import LaunchRequest, ProcessResult
from evalctl.workspace.integrations.spool.client import SpoolClient, SpoolJob
from evalctl.workspace.integrations.spool.compatibility import require_spoolctl
from evalctl.workspace.integrations.spool.handover import JobHandover
from evalctl.workspace.integrations.spool.records import DATABASE
from evalctl.workspace.integrations.spool.workers import SpoolWorkers
from evalctl.workspace.runners.process import LocalLauncher

_TICK_SECONDS = 0.02
# Asking spoolctl costs a process, and until a job exits the only news can be that someone cancelled it.
_FIRST_POLL_SECONDS, _SLOWEST_POLL_SECONDS = 1.0, 5.0


class SpoolLauncher(LocalLauncher):
    """Starts each runner as a job of the queue, and a scorer's program directly."""

    def __init__(self, slots: int) -> None:
        """Raises unless a usable spoolctl is on PATH. No worker starts before the first runner."""
        super().__init__()
        self._binary, self._slots = require_spoolctl().binary, slots
        self._workers: SpoolWorkers | None = None
        self._opening = asyncio.Lock()
        self._jobs: set[JobHandover] = set()

    async def launch(self, launch: LaunchRequest) -> ProcessResult:
        if (attempt := launch.attempt) is None:
            return await super().launch(launch)
        workers = await self._open(attempt)
        with ExitStack() as held:
            handover = JobHandover(launch, held)
            self._jobs.add(handover)
            held.callback(self._jobs.discard, handover)
            workers.scale_to(len(self._jobs))
            id = await workers.client.add(handover.argv, launch, attempt)
            # Only now: until it is served the job stays active, so a repeated `add` finds it by its key.
            serving = asyncio.create_task(handover.serve())
            try:
                job = await self._wait_for(id, handover, workers)
            finally:
                handover.end()
                serving.cancel()
                await asyncio.wait([serving])
            if not serving.cancelled():
                serving.result()
            return _result_of(job, handover)

    async def close(self) -> None:
        await super().close()
        for handover in self._jobs:
            handover.end()
        if self._workers is not None:
            await self._workers.close()

    async def _open(self, attempt: Attempt) -> SpoolWorkers:
        async with self._opening:
            if self._workers is None:
                client = SpoolClient(self._binary, (attempt.run_dir / DATABASE).absolute())
                await client.prepare()
                self._workers = SpoolWorkers(client, self._slots)
            return self._workers

    async def _wait_for(self, id: str, handover: JobHandover, workers: SpoolWorkers) -> SpoolJob:
        pause, polled, exited = _FIRST_POLL_SECONDS, time.monotonic(), False
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            workers.scale_to(len(self._jobs))
            if not exited and (exited := handover.has_exited()):
                pause = _TICK_SECONDS
            if time.monotonic() - polled < pause:
                continue
            try:
                if (job := await workers.client.show(id)).is_finished:
                    return job
            except EvalctlError:
                # A runner at work is being paid for, and the queue may have recovered by its end.
                if exited or not handover.started or handover.timed_out:
                    raise
            pause, polled = min(pause * 2, _SLOWEST_POLL_SECONDS), time.monotonic()


def _result_of(job: SpoolJob, handover: JobHandover) -> ProcessResult:
    result = structs.replace(job.outcome(), stdout=handover.stdout.drain(), stderr=handover.stderr.drain())
    if not handover.started:  # Whatever the job's exit was, it was not the runner's.
        cause = handover.refusal or result.spawn_error or f"The queue's job {job.id} never reached its runner"
        return structs.replace(result, exit_code=None, timed_out=False, spawn_error=cause)
    if handover.timed_out:
        return structs.replace(result, exit_code=None, timed_out=True, spawn_error=None)
    return result
