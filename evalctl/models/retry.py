"""The one retry policy, for every provider."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from evalctl.models.failures import ChatError

T = TypeVar("T")

# In seconds. The last bounds all that one call loses to waits and failed tries.
FIRST_WAIT = 0.5
LONGEST_WAIT = 30
MAX_LOST_TIME = 300
# By the kind of failure. A call that fails in another way is not tried again.
TRIES = {"busy": 8, "flaky": 5}


class Retrier:
    """The retry loop of one provider.

    All its callers share it, so that a rate limit met by any of them slows them all.
    """

    def __init__(self) -> None:
        self._paused_until = 0.0
        self._answers = 0

    async def call(self, send: Callable[[], Awaitable[T]], exclude_time: Callable[[float], None]) -> T:
        """`exclude_time` hears of each stretch of seconds that is the provider's fault, ahead of any wait."""
        failures, answers, wait = 0, self._answers, 0.0
        deadline = time.monotonic() + MAX_LOST_TIME
        while True:
            await self._wait(wait, deadline, exclude_time)
            began = time.monotonic()
            try:
                answer = await send()
            except ChatError as error:
                now, busy = time.monotonic(), error.kind == "busy"
                exclude_time(now - began)
                # While other calls get through, a rate limit is a queue and not an outage.
                failures = 1 if busy and answers != self._answers else failures + 1
                answers = self._answers
                backoff = min(FIRST_WAIT * 2 ** (failures - 1), LONGEST_WAIT)
                wait = max(backoff, error.retry_after)
                if failures >= TRIES.get(error.kind, 1) or now + wait > deadline:
                    error.cause += _describe_tries(failures, error.retry_after)
                    raise
                if busy:
                    self._paused_until = max(self._paused_until, now + wait)
            else:
                self._answers += 1
                return answer

    async def _wait(self, wait: float, deadline: float, exclude_time: Callable[[float], None]) -> None:
        while (wait := max(wait, min(self._paused_until, deadline) - time.monotonic())) > 0:
            wait *= random.uniform(1, 1.25)  # Or else all who waited would return at the same moment.
            exclude_time(wait)
            await asyncio.sleep(wait)
            wait = 0


def _describe_tries(failures: int, retry_after: float) -> str:
    tries = f" ({failures} tries)" if failures > 1 else ""
    return tries + (f" and asked for a wait of {retry_after:,.0f} s" if retry_after >= 1 else "")
