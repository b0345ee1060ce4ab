"""Runs the checks, and picks the one thing to do next."""

from collections.abc import Callable
from functools import partial

from evalctl.contract.codes import Code
from evalctl.contract.suggest import unknown
from evalctl.payloads.doctor import Component, DoctorData, DoctorOutcome
from evalctl.workflows.dask_queue import scheduler_address
from evalctl.workflows.doctor import cluster, project, tools
from evalctl.workflows.doctor.remedies import remedy


def diagnose(component: str | None, fast: bool, scheduler: str | None) -> DoctorData:
    checks: dict[str, Callable[[bool], Component]] = {
        "runtime": project.runtime,
        "suite_root": project.suite_root,
        "runs_root": project.runs_root,
        "reservations": project.reservations,
        "spoolctl": tools.spoolctl,
        "inferctl": tools.inferctl,
        "dask": partial(cluster.dask, None if scheduler is None else scheduler_address(scheduler)),
        "runner_safety": project.runner_safety,
    }
    if component is not None and component not in checks:
        message = f'--component: there is no component "{component}".'
        raise unknown(Code.UNKNOWN_COMPONENT, message, component, checks, flag="--component")
    found = {name: _examine(check, fast) for name, check in checks.items() if component in (None, name)}
    states = [part.state for part in found.values()]
    remedies = [
        part.recommended_action
        for state in ("unhealthy", "degraded", "not_configured")
        for part in found.values()
        if part.state == state and part.recommended_action
    ]
    healthy = not {"unhealthy", "degraded"}.intersection(states)
    return DoctorData(
        operation_outcome=DoctorOutcome(
            "healthy" if healthy else "unhealthy" if "unhealthy" in states else "degraded", "success"
        ),
        components=found,
        recommended_action=next(
            iter(remedies), remedy("evalctl jobs list --json", "See the runs stored here.")
        ),
        fallbacks_active=(),
        next_check_after_seconds=300 if healthy else 60,
    )


def _examine(check: Callable[[bool], Component], fast: bool) -> Component:
    try:
        return check(fast)
    except OSError as error:
        return Component("unhealthy", f"This could not be examined: {error}.")
