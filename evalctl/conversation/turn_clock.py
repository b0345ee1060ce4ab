"""The time that an agent takes for a turn, without what a provider's failures and rate limits cost it."""

import asyncio
import time
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


class TurnClock:
    """`milliseconds` is what the latest turn took."""

    def __init__(self) -> None:
        self.milliseconds = 0
        self._timeout: asyncio.Timeout | None = None
        self._excused = 0.0

    async def time(self, turn: Awaitable[T], limit: float) -> T:
        """Raises TimeoutError once the turn has taken `limit` seconds of its own."""
        began, self._excused = time.perf_counter(), 0.0
        try:
            async with asyncio.timeout(limit) as self._timeout:
                return await turn
        finally:
            self._timeout = None
            self.milliseconds = max(round((time.perf_counter() - began - self._excused) * 1000), 0)

    def exclude_time(self, seconds: float) -> None:
        timeout = self._timeout
        if timeout is not None and not timeout.expired() and (when := timeout.when()) is not None:
            self._excused += seconds
            timeout.reschedule(when + seconds)
