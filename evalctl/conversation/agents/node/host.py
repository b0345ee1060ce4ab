"""One `node` process that runs node_bridge.mjs, and the channel to it."""

import asyncio
import codecs
import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.conversation.trials.live import MAX_REPLY_BYTES

BridgeMessage = dict[str, Any]

_BRIDGE = Path(__file__).with_name("node_bridge.mjs")
# JSON may spell one character with six.
_MAX_LINE_BYTES = 7 * MAX_REPLY_BYTES
_OUTPUT_KEPT = 8192
_DRAIN_SECONDS = 0.3


class HostExit(Struct, frozen=True, kw_only=True):
    """Why a host is gone. `code` is Node's for the error, or the bridge's for a module that it refuses."""

    cause: str
    code: str = ""
    output: str = ""


class _Process(asyncio.SubprocessProtocol):
    """The events of a `node` process.

    Relays what the agent prints. Given our stderr itself, Node would make it non-blocking for us too.
    """

    def __init__(self) -> None:
        self.output = ""
        self.exited, self.drained = asyncio.Event(), asyncio.Event()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        text = self._decoder.decode(data)
        self.output = (self.output + text)[-_OUTPUT_KEPT:]
        with suppress(OSError, ValueError, AttributeError):
            sys.stderr.write(text)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()


class NodeHost:
    """One `node` process, which hosts sessions of the agent.

    `sessions` has the listener of each open session. A `retired` host is given no new one.
    """

    def __init__(self, node: str, file: Path) -> None:
        self.sessions: dict[int, Callable[[BridgeMessage | HostExit], None]] = {}
        self.retired = False
        self.exited: HostExit | None = None
        self._closing: dict[int, Callable[[BridgeMessage | HostExit], None]] = {}
        self._crash: BridgeMessage | None = None
        self._writer: asyncio.StreamWriter | None = None
        self._settled, self._must_stop = asyncio.Event(), asyncio.Event()
        self._supervisor = asyncio.create_task(self._supervise(node, file))

    async def ready(self) -> None:
        """Wait until the agent's module has loaded, or the host has died."""
        await self._settled.wait()

    def send(self, kind: str, **fields: Any) -> None:
        if self._writer is not None and not self._writer.is_closing():
            self._writer.write(json.dumps({"kind": kind, **fields}).encode() + b"\n")

    def release(self, session: int) -> None:
        """A session may still report usage while it closes."""
        if (listener := self.sessions.pop(session, None)) is None:
            return
        self._closing[session] = listener
        self.send("close", session=session)
        if self.retired and not self.sessions:
            self._must_stop.set()

    async def stop(self) -> None:
        """Give the sessions a moment to close, and then end the process and all that it started."""
        self.send("quit")
        try:
            await asyncio.wait([self._supervisor], timeout=2 * _DRAIN_SECONDS)
        finally:
            self._must_stop.set()
        await self._supervisor

    async def _supervise(self, node: str, file: Path) -> None:
        ours, theirs = socket.socketpair()
        reader, self._writer = await asyncio.open_unix_connection(sock=ours, limit=_MAX_LINE_BYTES)
        try:
            with theirs:
                transport, process = await asyncio.get_running_loop().subprocess_exec(
                    _Process,
                    *(node, _BRIDGE, file, str(theirs.fileno())),
                    stderr=subprocess.STDOUT,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,  # Ctrl-C is ours to handle, and one signal ends its children.
                )
        except OSError as error:
            self._mark_exited(HostExit(cause=f"{node} cannot be run: {error.strerror}."))
        else:
            self._mark_exited(await self._watch(transport, process, reader))

    async def _watch(
        self, transport: asyncio.SubprocessTransport, process: _Process, reader: asyncio.StreamReader
    ) -> HostExit:
        listening = asyncio.create_task(self._listen(reader))
        ends = [asyncio.create_task(event.wait()) for event in (process.exited, self._must_stop)]
        try:
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.retired = True
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(transport.get_pid(), signal.SIGKILL)
        await process.exited.wait()
        # A process that left the group could hold these open for ever.
        drains = [listening, asyncio.create_task(process.drained.wait())]
        await asyncio.wait(drains, timeout=_DRAIN_SECONDS)
        for task in (*ends, *drains):
            task.cancel()
        transport.close()
        status = transport.get_returncode() or 0
        ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        crash = self._crash or {}
        cause = crash.get("cause", f"Its node process {ending}.")
        return HostExit(cause=cause, code=crash.get("code", ""), output=process.output)

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        try:
            while (line := await reader.readline()).endswith(b"\n"):
                self._deliver(json.loads(line))
        except (ValueError, RecursionError):
            self._crash = {"cause": "It sent a message that is too large or malformed."}
            self._must_stop.set()
        except ConnectionError:
            pass  # It died with a message of ours unread, and its exit is on the way.

    def _deliver(self, message: BridgeMessage) -> None:
        match message["kind"]:
            case "ready":
                self._settled.set()
            case "crash":
                self._crash = message | {"cause": f"It crashed with {message['cause']}"}
            case "unfit":
                self._crash = message
                self._must_stop.set()
            case "closed":
                self._closing.pop(message["session"], None)
            case _:
                session = message["session"]
                if listener := self.sessions.get(session) or self._closing.get(session):
                    listener(message)

    def _mark_exited(self, exited: HostExit) -> None:
        self.retired, self.exited = True, exited
        self._settled.set()
        if self._writer is not None:
            self._writer.close()
        for listener in self.sessions.values():
            listener(exited)
