"""Waits for a process to end, without blocking the event loop."""

import asyncio
import os
import subprocess
import threading
from contextlib import suppress


def exit_of(process: "subprocess.Popen[bytes]") -> asyncio.Event:
    """asyncio's own subprocesses can be cancelled while they start, before their group is known."""
    loop, exited = asyncio.get_running_loop(), asyncio.Event()
    if process.poll() is not None:
        exited.set()
        return exited

    def wait() -> None:
        process.wait()
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(exited.set)

    def reap() -> None:
        loop.remove_reader(descriptor)
        os.close(descriptor)
        process.wait()
        exited.set()

    try:
        descriptor = os.pidfd_open(process.pid)
    except (AttributeError, OSError):  # Only Linux has this, which saves a thread per process.
        threading.Thread(target=wait, daemon=True).start()
    else:
        loop.add_reader(descriptor, reap)
    return exited


async def is_set_within(event: asyncio.Event, seconds: float) -> bool:
    if not event.is_set():
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await event.wait()
    return event.is_set()
