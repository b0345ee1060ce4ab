"""One process of an agent that evalctl starts."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from evalctl.conversation.agents.deployed.log import ProcessLog
from evalctl.conversation.serving.listening import LOOPBACK
from evalctl.runs.processes.killing import kill_session
from evalctl.runs.processes.waiting import exit_of, is_set_within
from evalctl.runs.processes.watchdog import Watchdog

# Between SIGTERM and SIGKILL. `docker run` passes the first on to its container, and cannot pass the second.
_GRACE_SECONDS = 1


class AgentProcess:
    """A command in a session of its own, which does not outlive evalctl. Making one raises OSError."""

    def __init__(
        self,
        argv: Sequence[str],
        folder: Path,
        variables: dict[str, str],
        watchdog: Watchdog,
        mask: Callable[[str], str],
    ) -> None:
        environment = _environment() | variables
        with ExitStack() as held:
            self.log = held.enter_context(closing(ProcessLog(mask)))
            row = watchdog.expect(self.log.inlet.fileno())
            held.callback(watchdog.forget, row)
            with self.log.inlet as output:
                self._process = subprocess.Popen(
                    list(map(_as_bytes, argv)),
                    cwd=folder,
                    env={_as_bytes(name): _as_bytes(value) for name, value in environment.items()},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            held.callback(kill_session, self._process.pid)
            watchdog.watch(row, self._process.pid)
            self.exited = exit_of(self._process)
            self._held = held.pop_all()
        # By the time that an idle process is found dead, its id may have passed to another.
        self._clearing = asyncio.create_task(self.exited.wait())
        self._clearing.add_done_callback(lambda _: self.kill())

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    @property
    def how_it_ended(self) -> str:
        code = self._process.returncode
        if code >= 0:
            return f"exited with {code}"
        return f"was killed by {signal.Signals(-code).name if -code in set(signal.Signals) else 'a signal'}"

    async def stop(self) -> None:
        """End it, and all that it started."""
        try:
            if self.is_running:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGTERM)
                await is_set_within(self.exited, _GRACE_SECONDS)
        finally:
            self.kill()
        await self.exited.wait()

    def kill(self) -> None:
        self._held.close()


def _as_bytes(text: str) -> bytes:
    """An agent file may hold what the locale cannot spell."""
    try:
        return os.fsencode(text)
    except UnicodeEncodeError:
        return text.encode(errors="surrogateescape")


def _environment() -> dict[str, str]:
    """evalctl's own, in which `python` is found, a log is not held back, and no proxy hides the world."""
    path = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
    environment = {"PYTHONUNBUFFERED": "1", **os.environ, "PATH": path}
    if any(name.lower() in ("http_proxy", "all_proxy") for name in environment):
        direct = environment.get("no_proxy") or environment.get("NO_PROXY")
        direct = direct if direct == "*" else ",".join(filter(None, (direct, LOOPBACK, "localhost")))
        environment |= {"no_proxy": direct, "NO_PROXY": direct}
    return environment


async def accepts_connections(host: str, port: int) -> bool:
    try:
        async with asyncio.timeout(1):
            _, writer = await asyncio.open_connection(host, port)
    except OSError:
        return False
    writer.close()
    return True
