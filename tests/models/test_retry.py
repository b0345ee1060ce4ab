"""The retry policy, on a clock that only the waits move."""

import asyncio
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from evalctl.models import retry
from evalctl.models.failures import ChatError, refused


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)

    async def sleep(seconds):
        clock.now += seconds

    monkeypatch.setattr(retry, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(retry, "asyncio", SimpleNamespace(sleep=sleep))
    return clock


def call(retrier, outcomes, waits):
    async def send():
        outcome = outcomes.pop(0)
        if isinstance(outcome, ChatError):
            raise outcome
        return await outcome() if callable(outcome) else outcome

    return retrier.call(send, lambda seconds: seconds and waits.append(seconds))


@pytest.mark.parametrize(
    ("kind", "least"),
    [("busy", [0.5, 1, 2, 4, 8, 16, 30]), ("flaky", [0.5, 1, 2, 4]), ("rejected", []), ("fatal", [])],
)
def test_waits_double_with_jitter_until_the_tries_run_out(clock, kind, least):
    waits = []
    with pytest.raises(ChatError):
        asyncio.run(call(retry.Retrier(), [ChatError(kind, "No") for _ in range(9)], waits))
    assert all(base < wait <= 1.25 * base for base, wait in zip(least, waits, strict=True))
    assert sum(waits) == pytest.approx(clock.now)


def test_retry_after_is_obeyed_only_while_the_whole_wait_stays_within_five_minutes(clock):
    waits = []
    with pytest.raises(ChatError) as raised:
        asyncio.run(
            call(retry.Retrier(), [ChatError("busy", "No", retry_after=110) for _ in range(9)], waits)
        )
    assert [wait >= 110 for wait in waits] == [True, True]
    assert raised.value.cause == "No (3 tries) and asked for a wait of 110 s"


@pytest.mark.parametrize(("kind", "slowed"), [("busy", True), ("flaky", False)])
def test_a_rate_limit_met_by_one_call_makes_the_others_wait(clock, kind, slowed):
    retrier, waits = retry.Retrier(), []
    sleep = retry.asyncio.sleep

    async def meanwhile(seconds):
        retry.asyncio.sleep = sleep
        assert await call(retrier, ["second"], waits) == "second"

    retry.asyncio.sleep = meanwhile
    assert asyncio.run(call(retrier, [ChatError(kind, "No", retry_after=20), "first"], [])) == "first"
    assert (sum(waits) >= 20) is slowed


def test_a_call_keeps_its_place_in_the_queue_while_others_get_through(clock):
    retrier = retry.Retrier()

    async def overtaken():
        await call(retrier, ["another"], [])
        raise ChatError("busy", "No")

    assert asyncio.run(call(retrier, [*[overtaken] * 20, "at last"], [])) == "at last"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [({"retry-after": "7"}, 7), ({"retry-after-ms": "1500"}, 1.5), ({"retry-after": "nan"}, 0), ({}, 0)],
)
def test_retry_after_is_read_in_seconds_or_milliseconds(headers, seconds):
    assert refused("It", 429, headers, b"").retry_after == seconds


def test_retry_after_may_be_a_date():
    tomorrow = formatdate(time.time() + 86400, usegmt=True)
    assert refused("It", 429, {"retry-after": tomorrow}, b"").retry_after == pytest.approx(86400, rel=0.01)


def test_an_empty_account_is_not_waited_out():
    assert refused("It", 429, {}, b'{"error": {"code": "insufficient_quota"}}').kind == "fatal"
