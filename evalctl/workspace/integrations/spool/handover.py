"""evalctl's end of one job: hands it the runner, and keeps hold of its streams and its process group."""

import asyncio
import marshal
import os
import socket
import sys
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from evalctl.runs.processes.killing import kill_session
from evalctl.sandbox.launch import LaunchRequest
from evalctl.workspace.runners.process import OutputPipe

_JOB_SCRIPT = Path(__file__).with_name("job.py")
# A socket's whole path must fit in about 100 bytes.
_LONGEST_TEMP_DIR = 60


class JobHandover:
    """The socket and the pipes through which one queued job becomes its runner.

    `argv` is the job to queue. `started` says that it became the runner, and `refusal` why not.
    """

    def __init__(self, launch: LaunchRequest, held: ExitStack) -> None:
        self._launch, self._held, self._loop = launch, held, asyncio.get_running_loop()
        self._pid: int | None = None
        self.started = self._gone = self.timed_out = False
        self.refusal: str | None = None
        # The inlets stay open to the end, since it is the runner's exit that ends a trial.
        self.stdout = held.enter_context(closing(OutputPipe(launch.keep_bytes)))
        self.stderr = held.enter_context(closing(OutputPipe(launch.keep_bytes)))
        self.stdout.watch()
        self.stderr.watch()
        fits = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_DIR
        self._folder = tempfile.TemporaryDirectory(prefix="evalctl-job-", dir=None if fits else "/tmp")
        address = str(Path(held.enter_context(self._folder), "socket"))
        self._listener = held.enter_context(socket.socket(socket.AF_UNIX))
        self._listener.bind(address)
        self._listener.listen(1)
        self._listener.setblocking(False)
        held.callback(self.end)
        self.argv = [sys.executable, "-I", "-S", str(_JOB_SCRIPT), address]

    async def serve(self) -> None:
        """Returns once the one job that may connect has become the runner, or has failed to."""
        launch, loop = self._launch, self._loop
        connection, _ = await loop.sock_accept(self._listener)
        self._listener.close()
        self._folder.cleanup()
        with connection, suppress(ConnectionError):  # The job was cancelled just as it began.
            if not (greeting := await loop.sock_recv(connection, 32)):
                return
            self._pid = int(greeting)
            self._held.callback(loop.call_later(launch.timeout_seconds, self._expire).cancel)
            socket.send_fds(connection, [b"\0"], [self.stdout.inlet.fileno(), self.stderr.inlet.fileno()])
            stdin = launch.stdin or os.devnull
            await loop.sock_sendall(connection, marshal.dumps((list(launch.argv), launch.env, stdin)))
            connection.shutdown(socket.SHUT_WR)
            # A successful exec closes the line with nothing said.
            self.refusal = (await loop.sock_recv(connection, 4096)).decode(errors="replace") or None
            self.started = self.refusal is None

    def has_exited(self) -> bool:
        """Whether the job's own process has come and gone. If so, the rest of its group is ended."""
        if self._pid is not None and not self._gone:
            try:
                os.kill(self._pid, 0)
            except (ProcessLookupError, PermissionError):
                self.end()
                self._gone = True
        return self._gone

    def end(self) -> None:
        if self._pid is not None and not self._gone:
            kill_session(self._pid)

    def _expire(self) -> None:
        """spoolctl counts whole seconds and grants a grace period, where a local runner gets neither."""
        if not self.has_exited():
            self.timed_out = True
            self.end()
