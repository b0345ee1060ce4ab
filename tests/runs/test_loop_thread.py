"""Work on the engine's loop is cancelled by an interrupt, whenever that comes."""

import asyncio
import sys
import threading
from concurrent import futures

import pytest

from evalctl.runs.execution.loop_thread import LoopThread


@pytest.fixture
def loop():
    made = LoopThread("test")
    yield made
    made.stop()


def test_an_interrupt_that_lands_as_the_work_is_handed_over_cancels_it(loop):
    """On a busy machine the work can be well under way before the thread that handed it over runs again."""
    began, cancelled = threading.Event(), threading.Event()

    async def work():
        began.set()
        try:
            await asyncio.sleep(600)
        finally:
            cancelled.set()

    def interrupt(frame, event, _):
        if (event, frame.f_code.co_name) == ("return", "call_soon_threadsafe"):
            assert began.wait(60)
            raise KeyboardInterrupt

    sys.setprofile(interrupt)  # Raising unsets it.
    with pytest.raises(KeyboardInterrupt):
        loop.run(work())
    assert cancelled.wait(10)


def test_work_that_outlasts_its_time_is_cancelled(loop):
    cancelled = threading.Event()

    async def work():
        try:
            await asyncio.sleep(600)
        finally:
            cancelled.set()

    with pytest.raises(TimeoutError):
        loop.run(work(), timeout=0.01)
    assert cancelled.wait(60)


def test_work_that_cancels_itself_ends_in_an_ordinary_exception(loop):
    async def work():
        raise asyncio.CancelledError

    with pytest.raises(futures.CancelledError):
        loop.run(work())
