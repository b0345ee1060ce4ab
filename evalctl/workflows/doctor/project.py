"""Checks of this installation, and of the suites and runs in this directory."""

import os
import platform
import shlex
import shutil
from pathlib import Path

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.version import TOOL_VERSION
from evalctl.contract.words import count
from evalctl.examples import SAMPLE
from evalctl.payloads.doctor import Component, DoctorAction
from evalctl.runs.directory import RUNS_ROOT, RunDir, run_ids
from evalctl.runs.progress import state_of
from evalctl.suites.options import ACKNOWLEDGE_FLAG, ACKNOWLEDGE_VARIABLE, is_acknowledged
from evalctl.workflows import offers
from evalctl.workflows.authoring.init import is_initialised
from evalctl.workflows.opening import SUITES_ROOT, open_suite, suite_names

MOST_LISTED = 20
_LOW_DISK_BYTES = 100 * 2**20


def remedy(command: str, rationale: str) -> DoctorAction:
    return DoctorAction(command=command, rationale=rationale, is_destructive=False, alternatives=())


def runtime() -> Component:
    python = platform.python_version()
    observed = {"python": python, "evalctl_version": TOOL_VERSION, "cwd_readable": os.access(".", os.R_OK)}
    if not observed["cwd_readable"]:
        return Component("unhealthy", "The current directory cannot be read.", observed)
    return Component("healthy", f"evalctl {TOOL_VERSION} on Python {python}.", observed)


def suite_root(fast: bool) -> Component:
    names = suite_names()
    if not names:
        flags = ["--example", SAMPLE] if is_initialised() else []
        start = remedy(command_line("init", *flags, "--json"), "Write a sample suite to start from.")
        return Component("not_configured", f"{SUITES_ROOT} holds no suite.", recommended_action=start)
    observed = {
        "suite": SAMPLE if SAMPLE in names else names[0],
        "suites": names[:MOST_LISTED],
        "suite_count": len(names),
    }
    if fast:
        return Component("unknown", f"{count(len(names), 'suite')}, not validated.", observed)
    broken = {}
    for name in names:
        try:
            open_suite(SUITES_ROOT / name)
        except EvalctlError as error:
            broken[name] = structs.replace(error.failure, problems=())
    if not broken:
        return Component("healthy", f"{count(len(names), 'suite')}, all valid.", observed)
    invalid = list(broken)[:MOST_LISTED]
    errors = tuple(broken[name] for name in invalid)
    look = remedy(command_line("validate", SUITES_ROOT / invalid[0], "--json"), "List its problems.")
    return Component("degraded", f"Invalid: {', '.join(invalid)}.", observed, errors, recommended_action=look)


def runs_root() -> Component:
    nearest = next(path for path in (RUNS_ROOT, *RUNS_ROOT.parents, Path.cwd()) if os.path.lexists(path))
    observed = {"runs_root": str(RUNS_ROOT)}
    look = remedy(shlex.join(["ls", "-ld", str(nearest)]), "See what it is and who owns it.")
    if not nearest.is_dir() or not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        details = f"{nearest} is not a writable directory, so no run can be stored."
        return Component("unhealthy", details, observed, recommended_action=look)
    if (free := shutil.disk_usage(nearest).free) < _LOW_DISK_BYTES:
        tidy = remedy("evalctl jobs list --json", "Find runs to delete with `jobs prune RUN --yes`.")
        details = f"Only {free >> 20} MiB are free for runs."
        return Component("degraded", details, observed, recommended_action=tidy)
    return Component("healthy", f"Runs can be written to {RUNS_ROOT}.", observed)


def reservations() -> Component:
    states = {id: state_of(RunDir(RUNS_ROOT / id)) for id in run_ids()}
    live, stale = ([id for id, state in states.items() if state == wanted] for wanted in ("running", "stale"))
    observed = {"live": live[:MOST_LISTED], "stale": stale[:MOST_LISTED], "stale_count": len(stale)}
    if not stale:
        return Component("healthy", "No run was left unfinished.", observed)
    look = remedy(
        offers.status_command(RunDir(RUNS_ROOT / stale[0])).command, "Get the command that resumes it."
    )
    details = f"{count(len(stale), 'run')} stopped before the end."
    return Component("degraded", details, observed, recommended_action=look)


def runner_safety() -> Component:
    standing = is_acknowledged(False)
    consent = (
        f"{ACKNOWLEDGE_VARIABLE} is set, so it runs" if standing else f"It runs only with {ACKNOWLEDGE_FLAG}"
    )
    return Component(
        "healthy",
        f"Unless a sandbox is chosen, a suite's own code has your rights. {consent}.",
        observed={
            "sandboxed": False,
            "acknowledgment_env": ACKNOWLEDGE_VARIABLE,
            "acknowledgment_env_set": standing,
        },
        warnings=(Notice(Code.UNSANDBOXED_RUNNER, "Read a suite's code before you acknowledge it."),),
    )
