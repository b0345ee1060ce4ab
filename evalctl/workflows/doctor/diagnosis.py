"""Runs the checks, and picks the one thing to do next."""

from collections.abc import Callable
from functools import partial
from typing import Final

from evalctl.contract.codes import Code
from evalctl.contract.suggest import unknown
from evalctl.payloads.doctor import Component, DoctorData, DoctorOutcome
from evalctl.workflows.dask_queue import scheduler_address
from evalctl.workflows.doctor import project, sandboxes, tools

# The worst comes first.
_FAULTS: Final = ("unhealthy", "degraded")


def diagnose(component: str | None, fast: bool, scheduler: str | None) -> DoctorData:
    address = None if scheduler is None else scheduler_address(scheduler)
    checks: dict[str, Callable[[], Component]] = {
        "runtime": project.runtime,
        "suite_root": partial(project.suite_root, fast),
        "runs_root": project.runs_root,
        "reservations": project.reservations,
        "spoolctl": partial(tools.spoolctl, fast),
        "inferctl": partial(tools.inferctl, fast),
        "dask": partial(tools.dask, address, fast),
        "sandbox": partial(sandboxes.sandbox, fast),
        "runner_safety": project.runner_safety,
    }
    if component is not None and component not in checks:
        message = f'--component: there is no component "{component}".'
        raise unknown(Code.UNKNOWN_COMPONENT, message, component, checks, flag="--component")
    found = {name: _examine(check) for name, check in checks.items() if component in (None, name)}
    states = [part.state for part in found.values()]
    remedies = [
        part.recommended_action
        for state in (*_FAULTS, "not_configured")
        for part in found.values()
        if part.state == state and part.recommended_action
    ]
    remedies.append(project.remedy("evalctl jobs list --json", "See the runs stored here."))
    worst = next((state for state in _FAULTS if state in states), None)
    return DoctorData(
        operation_outcome=DoctorOutcome(worst or "healthy", "success"),
        components=found,
        recommended_action=remedies[0],
        fallbacks_active=(),
        next_check_after_seconds=60 if worst else 300,
    )


def _examine(check: Callable[[], Component]) -> Component:
    try:
        return check()
    except OSError as error:
        return Component("unhealthy", f"This could not be examined: {error}.")
