"""Reaches a Dask cluster, or starts one on loopback, and asks its members which evalctl they have."""

import asyncio
import logging
import os
import pkgutil
from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import dask
from dask.utils import parse_timedelta
from distributed import Client, LocalCluster
from distributed.client import AllExit
from distributed.utils import silence_logging_cmgr

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.contract.version import TOOL_VERSION
from evalctl.contract.words import clip

# The standard library looks this up, since a member may have no evalctl, or the other tool of that name.
_VERSION = "evalctl.contract.version:TOOL_VERSION"
_ANY_PORT = "127.0.0.1:0"


def connect_timeout() -> float:
    """Seconds to wait for a scheduler or for a worker: Dask's own setting, which is 30 by default."""
    return float(parse_timedelta(dask.config.get("distributed.comm.timeouts.connect")))


@asynccontextmanager
async def connect(scheduler: str | None, jobs: int, seconds: float) -> AsyncIterator[Any]:
    """A client of the scheduler, or without one of a new cluster that has room for `jobs` trials."""
    asyncio.get_running_loop().set_exception_handler(_report_stray_error)
    async with AsyncExitStack() as stack:
        # Dask logs a traceback for each failure that it also raises.
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        # A closed client leaves a timer of 10 ms, which asyncio complains of if the loop stops as it fires.
        stack.push_async_callback(asyncio.sleep, 0.02)
        try:
            target = scheduler or await stack.enter_async_context(_loopback(jobs))
            client = Client(target, asynchronous=True, set_as_default=False, timeout=seconds, name="evalctl")
            await stack.enter_async_context(client)
        except Exception as error:
            raise unreachable(Code.DASK_UNAVAILABLE, scheduler, error) from error
        await _require_version("The Dask scheduler", client.run_on_scheduler(pkgutil.resolve_name, _VERSION))
        yield client


def _report_stray_error(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """When a wait for a lost worker is cancelled, Dask leaves a task of its own to fail unheard."""
    if not isinstance(context.get("exception"), AllExit):
        loop.default_exception_handler(context)


async def inspect_cluster(scheduler: str, seconds: float) -> dict[str, int]:
    """As `list_workers`, once every member is known to have this evalctl."""
    async with connect(scheduler, 0, seconds) as client:
        try:
            workers = await list_workers(client, seconds)
            checks = (require_worker_version(client, address) for address in workers)
            await asyncio.wait_for(asyncio.gather(*checks), seconds)
        except OSError as error:
            message = f"The scheduler at {scheduler} cannot reach all its workers."
            raise EvalctlError(Code.DASK_UNAVAILABLE, message, "Read the scheduler's log.") from error
        return workers


async def require_worker_version(client: Any, address: str) -> None:
    """Raises OSError if the worker is gone."""

    async def ask() -> Any:
        return (await client.run(pkgutil.resolve_name, _VERSION, workers=[address]))[address]

    await _require_version(f"The Dask worker {address}", ask())


async def list_workers(client: Any, seconds: float) -> dict[str, int]:
    """Each worker's address, with the number of tasks that it runs at a time."""
    # Dask would try to connect again, but the scheduler has by then dropped all that the run had there.
    if client.status != "running":
        raise ConnectionError("it closed the connection")
    threads: dict[str, int] = await asyncio.wait_for(client.scheduler.ncores(), seconds)
    return threads


def unreachable(code: Code, scheduler: str | None, error: BaseException) -> EvalctlError:
    while error.__cause__ is not None:
        error = error.__cause__
    cause = clip(str(error).rpartition(">: ")[2].rstrip("."), 200) or "it did not answer"
    if scheduler is None:
        return EvalctlError(code, f"The loopback Dask cluster failed: {cause}.", "Try --queue local.")
    hint = "Start the scheduler or correct its address, or use --queue local. Finished trials are kept."
    return EvalctlError(code, f"No Dask scheduler answers at {scheduler}: {cause}.", hint, flag="--scheduler")


async def _require_version(who: str, asked: Awaitable[Any]) -> None:
    try:
        version = str(await asked)
    except (ImportError, AttributeError):
        version = None
    if version != TOOL_VERSION:
        has = "cannot import this evalctl" if version is None else f"has evalctl {clip(version, 40)}"
        raise EvalctlError(
            Code.DASK_INCOMPATIBLE,
            f"{who} {has}, and the run needs {TOOL_VERSION}.",
            f"Install evalctl {TOOL_VERSION} in its environment, and start it again.",
            observed_version=version,
        )


def _loopback(jobs: int) -> Any:
    """The workers live in this process and die with it. Each one's host is a process, and so takes a core."""
    workers = min(jobs, os.cpu_count() or 1)
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=-(-jobs // workers),
        processes=False,
        asynchronous=True,
        memory_limit=0,
        silence_logs=logging.CRITICAL,
        # Wherever it is given no host, Dask listens on every interface, and picks its address by asking
        # for the route to the internet.
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": _ANY_PORT},
        worker_dashboard_address=_ANY_PORT,
    )
