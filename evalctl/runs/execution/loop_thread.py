"""An event loop on a thread of its own.

The invoker's thread stays free to take Ctrl-C whatever the loop is doing, and may itself be running a
loop, as a notebook's is.
"""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent import futures
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_GRACE_SECONDS = 0.7
_WAKE_SECONDS = 0.1


class LoopThread:
    """An event loop that runs on a daemon thread until `stop` is called."""

    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._stopping = False
        self._thread = threading.Thread(target=self._run_until_stopped, name=name, daemon=True)
        self._thread.start()

    def submit(self, work: Coroutine[Any, Any, T]) -> "futures.Future[T]":
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def call_soon(self, callback: Callable[..., object], *args: Any) -> None:
        """Once the loop has closed, there is nothing left on it to act on."""
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(callback, *args)

    def run(self, work: Coroutine[Any, Any, T], timeout: float = math.inf) -> T:
        """Wait for `work`. If the wait is interrupted, cancel it and give it a moment to clean up."""
        ended, started = threading.Event(), list[asyncio.Task[T]]()
        deadline = time.monotonic() + timeout

        def start() -> None:
            started.append(task := self._loop.create_task(work))
            task.add_done_callback(lambda _: ended.set())

        def cancel() -> None:
            for task in started:
                task.cancel()

        try:
            # In the `try`, since the work may be under way before this thread runs again.
            self._loop.call_soon_threadsafe(start)
            # A signal can land on any thread, and Python only handles it when this one wakes.
            while not ended.wait(_WAKE_SECONDS):
                if time.monotonic() > deadline:
                    raise TimeoutError
        except BaseException:
            self.call_soon(cancel)
            ended.wait(_GRACE_SECONDS)
            raise
        if started[0].cancelled():
            raise futures.CancelledError  # Unlike asyncio's, `except Exception` catches it.
        return started[0].result()

    def stop_after(self, cleanup: Coroutine[Any, Any, object], seconds: float) -> None:
        """Give `cleanup` this long to end, and then stop."""
        with suppress(TimeoutError):
            self.run(cleanup, seconds)
        self.stop()

    def stop(self) -> None:
        if not self._stopping:
            self._stopping = True
            self._loop.call_soon_threadsafe(self._loop.stop)

    def _run_until_stopped(self) -> None:
        asyncio.set_event_loop(self._loop)
        while True:
            # `sys.exit` in any task unwinds the loop itself. It must end that task alone.
            with suppress(SystemExit, KeyboardInterrupt):
                self._loop.run_forever()
                if self._stopping:
                    break
        for task in (tasks := asyncio.all_tasks(self._loop)):
            task.cancel()
        if tasks:
            self._loop.run_until_complete(asyncio.wait(tasks, timeout=_GRACE_SECONDS))
        self._loop.close()
