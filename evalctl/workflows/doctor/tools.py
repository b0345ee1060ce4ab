"""Checks of the optional tools: spoolctl, inferctl and Dask."""

import asyncio
import shlex
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from msgspec import Struct

from evalctl.contract.errors import EvalctlError
from evalctl.contract.words import count
from evalctl.files.programs import find_program
from evalctl.files.store import read_if_intact
from evalctl.payloads.doctor import Component, DoctorAction, Health
from evalctl.runs.directory import RUNS_ROOT, RunDir, run_ids
from evalctl.workflows.dask_queue import REQUIREMENT, error_if_not_installed
from evalctl.workflows.doctor.project import MOST_LISTED, remedy
from evalctl.workspace.integrations.inferctl.probe import probe
from evalctl.workspace.integrations.spool import compatibility
from evalctl.workspace.integrations.spool.records import was_queued

_CONNECT_SECONDS = 5
_SCALING_PAGE = remedy("evalctl robot-docs page scaling", "Read how to start a cluster that evalctl can use.")


def spoolctl(fast: bool) -> Component:
    binary, queued = find_program("spoolctl"), _runs_where(was_queued)
    observed = {"binary": binary, "queued_runs": queued, "minimum_contract": compatibility.MINIMUM_CONTRACT}
    if binary is None and not queued:
        details = "spoolctl is not on PATH. Only --queue spoolctl needs it."
        return Component("not_configured", details, observed)
    if binary is None:
        details = "spoolctl is not on PATH, and runs here were queued with it."
        return Component("degraded", details, observed, recommended_action=_install_spoolctl())
    if fast:
        return Component("unknown", f"{binary} was not asked anything.", observed)
    try:
        found = compatibility.require_spoolctl(fresh=True)
    except EvalctlError as error:
        facts = {**observed, "contract_version": error.failure.observed_contract}
        return _failed_check("unhealthy" if queued else "degraded", error, facts, _install_spoolctl())
    facts = {**observed, "version": found.version, "contract_version": found.contract_version}
    return Component("healthy", f"spoolctl {found.version} can queue runs.", facts)


def _install_spoolctl() -> DoctorAction:
    """Beside evalctl if its environment has pip, which one that uv or pipx made has not."""
    with_uv = ["uv", "tool", "install", "--upgrade", compatibility.REQUIREMENT]
    words = _pip_install(compatibility.REQUIREMENT) if find_spec("pip") or not find_program("uv") else with_uv
    rationale = "Install a spoolctl that can queue runs. Its directory must come first on PATH."
    return remedy(shlex.join(words), rationale)


def inferctl(fast: bool) -> Component:
    binary = find_program("inferctl")
    observed = {"binary": binary, "provenance_runs": _runs_where(_has_preflights)}
    if binary is None:
        details = "inferctl is not on PATH. Only --inferctl-task uses it."
        return Component("not_configured", details, observed)
    if fast:
        return Component("unknown", f"{binary} was not asked anything.", observed)
    look = remedy("inferctl capabilities --json", "See what inferctl answers. Runs work without it.")
    try:
        offer = probe(binary)
    except EvalctlError as error:
        return _failed_check("degraded", error, observed, look)
    facts = observed | offer.facts()
    if offer.preflight:
        return Component("healthy", "inferctl offers preflights.", facts)
    details = "inferctl has no `preflight` verb, so --inferctl-task records nothing."
    return Component("degraded", details, facts, recommended_action=look)


class _Provenance(Struct):
    """The one field of `run.json` that says whether inferctl was used."""

    provenance: dict[str, dict[str, Any]] | None = None


def _has_preflights(run: RunDir) -> bool:
    with suppress(OSError):
        if (stored := read_if_intact(run.record_file, _Provenance)) and stored.provenance:
            return stored.provenance.get("inferctl", {}).get("actual_mode") == "preflight"
    return False


def _runs_where(holds: Callable[[RunDir], bool]) -> list[str]:
    return [id for id in run_ids() if holds(RunDir(RUNS_ROOT / id))][:MOST_LISTED]


def dask(scheduler: str | None, fast: bool) -> Component:
    """It connects only to a scheduler that the invoker names."""
    missing = error_if_not_installed()
    observed = {"version": None if missing else version("distributed"), "scheduler": scheduler}
    if missing and scheduler is None:
        details = f"{missing.message} Only --queue dask needs it."
        return Component("not_configured", details, observed)
    if missing:
        install = remedy(shlex.join(_pip_install(REQUIREMENT)), "Install Dask beside evalctl.")
        return _failed_check("unhealthy", missing, observed, install)
    if scheduler is None:
        details = f"Dask {observed['version']} is installed. Add --scheduler to check a cluster."
        return Component("healthy", details, observed)
    if fast:
        return Component("unknown", f"{scheduler} was not asked anything.", observed)
    return _cluster(scheduler, observed)


def _cluster(scheduler: str, observed: dict[str, Any]) -> Component:
    from evalctl.runs.cluster.connection import connect_timeout, inspect_cluster

    try:
        workers = asyncio.run(inspect_cluster(scheduler, min(connect_timeout(), _CONNECT_SECONDS)))
    except EvalctlError as error:
        return _failed_check("unhealthy", error, observed, _SCALING_PAGE)
    threads = sum(workers.values())
    facts = observed | {"workers": len(workers), "threads": threads}
    if not workers:
        details = f"The scheduler at {scheduler} has no worker."
        return Component("degraded", details, facts, recommended_action=_SCALING_PAGE)
    details = f"{count(len(workers), 'worker')} can attempt {count(threads, 'trial')} at a time."
    return Component("healthy", details, facts)


def _pip_install(requirement: str) -> list[str]:
    """Into evalctl's own environment, which has no pip if uv or pipx made it."""
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", "--upgrade", requirement]
    if shutil.which("uv"):
        return ["uv", "pip", "install", "--python", sys.executable, "--upgrade", requirement]
    return ["python3", "-m", "pip", "--python", sys.executable, "install", "--upgrade", requirement]


def _failed_check(
    state: Health, error: EvalctlError, observed: dict[str, Any], action: DoctorAction
) -> Component:
    return Component(state, error.message, observed, errors=(error.failure,), recommended_action=action)
