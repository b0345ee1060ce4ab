"""The spoolctl workers of one run. A worker runs one job at a time, so there is one for each busy slot."""

import asyncio
import subprocess
import time

from evalctl.runs.processes.killing import kill_group
from evalctl.runs.processes.watchdog import start_supervisor
from evalctl.workspace.integrations.spool.client import QUEUE_NAME, SpoolClient
from evalctl.workspace.integrations.spool.compatibility import incompatible

# Ends a worker when its stdin closes, which even a SIGKILL of evalctl brings about. spoolctl takes the
# first signal as "stop after this job" and the second as "kill the job".
_STOP_WITH_EVALCTL = """exec 3<&0
(trap '' TERM; read -r _ <&3; kill -TERM 0; sleep 0.2; kill -TERM 0) &
exec "$@" 3<&- </dev/null"""
_CLOSE_SECONDS = 0.5
_REPLACEMENTS = 3


class SpoolWorkers:
    """The `spoolctl work` processes of one run. `client` calls the queue that they serve."""

    def __init__(self, client: SpoolClient, slots: int) -> None:
        self._argv = client.command(
            "work", "--queue", QUEUE_NAME, "--slots", str(slots), "--poll-interval", "0.05"
        )
        self.client, self._slots = client, slots
        self._alive: list[subprocess.Popen[bytes]] = []
        self._exits: list[int] = []

    def scale_to(self, jobs: int) -> None:
        """See that there are workers for this many jobs. One that died is replaced, a few times over."""
        for worker in [worker for worker in self._alive if worker.poll() is not None]:
            self._stop(worker)
            self._exits.append(worker.returncode)
        while len(self._alive) < min(jobs, self._slots) and len(self._exits) < self._slots + _REPLACEMENTS:
            self._alive.append(start_supervisor(_STOP_WITH_EVALCTL, "sh", *self._argv))
        if not self._alive:
            raise incompatible(f"`spoolctl work` keeps ending, the last time with exit {self._exits[-1]}.")

    async def close(self) -> None:
        deadline = time.monotonic() + _CLOSE_SECONDS
        try:
            for worker in self._alive:
                worker.terminate()
            while any(worker.poll() is None for worker in self._alive) and time.monotonic() < deadline:
                await asyncio.sleep(0.01)
        finally:
            for worker in list(self._alive):
                self._stop(worker)

    def _stop(self, worker: "subprocess.Popen[bytes]") -> None:
        self._alive.remove(worker)
        kill_group(worker.pid)
        worker.communicate()
