"""The check of Dask. It connects only to a scheduler that the invoker names."""

import asyncio
import shlex
from importlib.metadata import version
from typing import Any

from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import count
from evalctl.payloads.doctor import Component
from evalctl.workflows.dask_queue import REQUIREMENT, absence
from evalctl.workflows.doctor.remedies import failed_check, pip_install, remedy

_MOST_SECONDS = 5
_MANUAL = remedy("evalctl robot-docs page scaling", "Read how to start a cluster that evalctl can use.")


def dask(scheduler: str | None, fast: bool) -> Component:
    missing = absence()
    observed: dict[str, Any] = {
        "version": None if missing else version("distributed"),
        "scheduler": scheduler,
    }
    if missing and scheduler is None:
        details = f"{missing.message} Only --queue dask needs it."
        return Component("not_configured", details, observed)
    if missing:
        install = remedy(shlex.join(pip_install(REQUIREMENT)), "Install Dask beside evalctl.")
        return failed_check("unhealthy", missing, observed, install)
    if scheduler is None:
        details = f"Dask {observed['version']} is installed. Add --scheduler to check a cluster."
        return Component("healthy", details, observed)
    if fast:
        return Component("unknown", f"{scheduler} was not asked anything.", observed)
    return _cluster(scheduler, observed)


def _cluster(scheduler: str, observed: dict[str, Any]) -> Component:
    from evalctl.runs.cluster.connection import connect_timeout, inspect_cluster

    try:
        workers = asyncio.run(inspect_cluster(scheduler, min(connect_timeout(), _MOST_SECONDS)))
    except EvalctlError as error:
        return failed_check("unhealthy", error, observed, _MANUAL)
    threads = sum(workers.values())
    facts = observed | {"workers": len(workers), "threads": threads}
    if not workers:
        details = f"The scheduler at {scheduler} has no worker."
        return Component("degraded", details, facts, recommended_action=_MANUAL)
    details = f"{count(len(workers), 'worker')} can attempt {count(threads, 'trial')} at a time."
    return Component("healthy", details, facts)
