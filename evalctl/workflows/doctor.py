"""`doctor`: whether this directory and this installation are ready, and the one thing to do next."""

import os
import platform
import shlex
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.suggest import unknown
from evalctl.contract.version import TOOL_VERSION
from evalctl.contract.words import count
from evalctl.examples import SAMPLE
from evalctl.files.store import read_if_whole
from evalctl.payloads.doctor import Component, DoctorData, DoctorOutcome, Remedy
from evalctl.runs.directory import RUNS_ROOT, RunDir, run_ids
from evalctl.runs.survey import state_of
from evalctl.workflows import offers
from evalctl.workflows.init import is_initialised
from evalctl.workflows.options import ACKNOWLEDGE_FLAG, ACKNOWLEDGE_VARIABLE, is_acknowledged
from evalctl.workflows.suites import SUITES_ROOT, open_suite, suite_names
from evalctl.workspace.inferctl.probe import probe
from evalctl.workspace.outside_tool import find
from evalctl.workspace.queue_state import was_queued
from evalctl.workspace.spool import gate

_NAMED = 20
_LOW_DISK_BYTES = 100 * 2**20


def remedy(command: str, rationale: str) -> Remedy:
    return Remedy(command=command, rationale=rationale, is_destructive=False, alternatives=())


def _runtime(fast: bool) -> Component:
    python = platform.python_version()
    observed = {"python": python, "evalctl_version": TOOL_VERSION, "cwd_readable": os.access(".", os.R_OK)}
    if not observed["cwd_readable"]:
        return Component(
            state="unhealthy", details="The current directory cannot be read.", observed=observed
        )
    return Component(
        state="healthy", details=f"evalctl {TOOL_VERSION} on Python {python}.", observed=observed
    )


def _suite_root(fast: bool) -> Component:
    names = suite_names()
    if not names:
        flags = ["--example", SAMPLE] if is_initialised() else []
        start = remedy(command_line("init", *flags, "--json"), "Write a sample suite to start from.")
        return Component(
            state="not_configured", details=f"{SUITES_ROOT} holds no suite.", recommended_action=start
        )
    observed = {
        "suite": SAMPLE if SAMPLE in names else names[0],
        "suites": names[:_NAMED],
        "suite_count": len(names),
    }
    if fast:
        return Component(
            state="unknown", details=f"{count(len(names), 'suite')}, not validated.", observed=observed
        )
    broken = {}
    for name in names:
        try:
            open_suite(SUITES_ROOT / name)
        except EvalctlError as error:
            broken[name] = structs.replace(error.failure, problems=())
    if not broken:
        return Component(
            state="healthy", details=f"{count(len(names), 'suite')}, all valid.", observed=observed
        )
    return Component(
        state="degraded",
        details=f"Invalid: {', '.join(list(broken)[:_NAMED])}.",
        observed=observed,
        errors=tuple(broken.values())[:_NAMED],
        recommended_action=remedy(
            command_line("validate", SUITES_ROOT / next(iter(broken)), "--json"), "List its problems."
        ),
    )


def _runs_root(fast: bool) -> Component:
    nearest = next(path for path in (RUNS_ROOT, *RUNS_ROOT.parents, Path.cwd()) if os.path.lexists(path))
    observed = {"runs_root": str(RUNS_ROOT)}
    look = remedy(shlex.join(["ls", "-ld", str(nearest)]), "See what it is and who owns it.")
    if not nearest.is_dir() or not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        details = f"{nearest} is not a writable directory, so no run can be stored."
        return Component(state="unhealthy", details=details, observed=observed, recommended_action=look)
    if (free := shutil.disk_usage(nearest).free) < _LOW_DISK_BYTES:
        tidy = remedy("evalctl jobs list --json", "Find runs to delete with `jobs prune RUN --yes`.")
        details = f"Only {free >> 20} MiB are free for runs."
        return Component(state="degraded", details=details, observed=observed, recommended_action=tidy)
    return Component(state="healthy", details=f"Runs can be written to {RUNS_ROOT}.", observed=observed)


def _reservations(fast: bool) -> Component:
    states = {id: state_of(RunDir(RUNS_ROOT / id)) for id in run_ids()}
    live, stale = ([id for id, state in states.items() if state == wanted] for wanted in ("running", "stale"))
    observed = {"live": live[:_NAMED], "stale": stale[:_NAMED], "stale_count": len(stale)}
    if not stale:
        return Component(state="healthy", details="No run was left unfinished.", observed=observed)
    look = remedy(
        offers.status_command(RunDir(RUNS_ROOT / stale[0])).command, "Get the command that resumes it."
    )
    details = f"{count(len(stale), 'run')} stopped before the end."
    return Component(state="degraded", details=details, observed=observed, recommended_action=look)


def _spoolctl(fast: bool) -> Component:
    binary, queued = find("spoolctl"), _runs_where(was_queued)
    observed = {"binary": binary, "queued_runs": queued, "minimum_contract": gate.MINIMUM_CONTRACT}
    if binary is None and not queued:
        details = "spoolctl is not on PATH. Only --queue spoolctl needs it."
        return Component(state="not_configured", details=details, observed=observed)
    if binary is None:
        details = "spoolctl is not on PATH, and runs here were queued with it."
        return Component(state="degraded", details=details, observed=observed, recommended_action=_install())
    if fast:
        return Component(state="unknown", details=f"{binary} was not asked anything.", observed=observed)
    try:
        found = gate.require_spoolctl(fresh=True)
    except EvalctlError as error:
        return Component(
            state="unhealthy" if queued else "degraded",
            details=error.message,
            observed={**observed, "contract_version": error.failure.observed_contract},
            errors=(error.failure,),
            recommended_action=_install(),
        )
    facts = {**observed, "version": found.version, "contract_version": found.contract_version}
    return Component(state="healthy", details=f"spoolctl {found.version} can queue runs.", observed=facts)


def _install() -> Remedy:
    """Beside evalctl if its environment has pip, which one that uv or pipx made has not."""
    if find_spec("pip") or not find("uv"):
        python = sys.executable if find_spec("pip") else "python3"
        words = [python, "-m", "pip", "install", "--upgrade"]
    else:
        words = ["uv", "tool", "install", "--upgrade"]
    rationale = "Install a spoolctl that can queue runs. Its directory must come first on PATH."
    return remedy(shlex.join([*words, gate.REQUIREMENT]), rationale)


def _inferctl(fast: bool) -> Component:
    binary = find("inferctl")
    observed = {"binary": binary, "provenance_runs": _runs_where(_has_preflights)}
    if binary is None:
        details = "inferctl is not on PATH. Only --inferctl-task uses it."
        return Component(state="not_configured", details=details, observed=observed)
    if fast:
        return Component(state="unknown", details=f"{binary} was not asked anything.", observed=observed)
    look = remedy("inferctl capabilities --json", "See what inferctl answers. Runs work without it.")
    try:
        offer = probe(binary)
    except EvalctlError as error:
        return Component(
            state="degraded",
            details=error.message,
            observed=observed,
            errors=(error.failure,),
            recommended_action=look,
        )
    facts = observed | offer.facts()
    if offer.preflight:
        return Component(state="healthy", details="inferctl offers preflights.", observed=facts)
    details = "inferctl has no `preflight` verb, so --inferctl-task records nothing."
    return Component(state="degraded", details=details, observed=facts, recommended_action=look)


class _Provenance(Struct):
    provenance: dict[str, dict[str, Any]] | None = None


def _has_preflights(run: RunDir) -> bool:
    with suppress(OSError):
        if (stored := read_if_whole(run.record_file, _Provenance)) and stored.provenance:
            return stored.provenance.get("inferctl", {}).get("actual_mode") == "preflight"
    return False


def _runs_where(holds: Callable[[RunDir], bool]) -> list[str]:
    return [id for id in run_ids() if holds(RunDir(RUNS_ROOT / id))][:_NAMED]


def _runner_safety(fast: bool) -> Component:
    standing = is_acknowledged(False)
    consent = (
        f"{ACKNOWLEDGE_VARIABLE} is set, so it runs" if standing else f"It runs only with {ACKNOWLEDGE_FLAG}"
    )
    return Component(
        state="healthy",
        details=f"A suite's own code is not sandboxed. {consent}.",
        observed={
            "sandboxed": False,
            "acknowledgment_env": ACKNOWLEDGE_VARIABLE,
            "acknowledgment_env_set": standing,
        },
        warnings=(Notice(Code.UNSANDBOXED_RUNNER, "Read a suite's code before you acknowledge it."),),
    )


COMPONENTS: dict[str, Callable[[bool], Component]] = {
    "runtime": _runtime,
    "suite_root": _suite_root,
    "runs_root": _runs_root,
    "reservations": _reservations,
    "spoolctl": _spoolctl,
    "inferctl": _inferctl,
    "runner_safety": _runner_safety,
}


def diagnose(component: str | None, fast: bool) -> DoctorData:
    if component is not None and component not in COMPONENTS:
        message = f'--component: there is no component "{component}".'
        raise unknown(Code.UNKNOWN_COMPONENT, message, component, COMPONENTS, flag="--component")
    found = {name: _examine(check, fast) for name, check in COMPONENTS.items() if component in (None, name)}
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
        return Component(state="unhealthy", details=f"This could not be examined: {error}.")
