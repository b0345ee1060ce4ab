"""`--queue dask` on the invoker's side: whether it can be used, and what travels to the workers."""

import re
import shutil
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.credentials import MASK, mask_url
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.files.store import write_json
from evalctl.runs.directory import RunDir
from evalctl.runs.record import RunRecord
from evalctl.runs.suite import Executor
from evalctl.suites.definition import PreparedSuite
from evalctl.suites.option import Option
from evalctl.suites.options import RunOptions
from evalctl.workflows.kinds import RUN_OPTIONS

BACKEND = "dask"
REQUIREMENT = "distributed>=2025.1"
# What a bundle holds besides a run's record and snapshot.
OPTIONS_FILE, PROJECT = "options.json", "project"

_HOST = "evalctl.workflows.dask_host"
_MAX_BUNDLE_BYTES = 2**30
_ADDRESS = re.compile(r"((tcp|tls)://)?([A-Za-z0-9_][A-Za-z0-9_.-]*|\[[0-9A-Fa-f:.]+\]):(?P<port>[0-9]{1,5})")


def scheduler_address(given: str) -> str:
    match = _ADDRESS.fullmatch(given)
    if match is None or not 0 < int(match["port"]) < 2**16:
        cause = f'"{mask_url(given)}" is not the address of a Dask scheduler.'
        raise bad_value("--scheduler", cause, "Write tcp://HOST:PORT or tls://HOST:PORT.")
    return given if match[1] else f"tcp://{given}"


def error_if_not_installed() -> EvalctlError | None:
    if find_spec("distributed") is not None:
        return None
    hint = f"Install evalctl with its `dask` extra, or add '{REQUIREMENT}' to its environment."
    return EvalctlError(Code.DASK_UNAVAILABLE, "Dask's package `distributed` is not installed.", hint)


def queued(suite: PreparedSuite, options: RunOptions) -> PreparedSuite:
    """The suite as `--queue` and `--scheduler` leave it. Connects to nothing."""
    if options.queue != BACKEND:
        if options.scheduler is not None:
            raise bad_value("--scheduler", "this is for Dask.", "Add --queue dask.")
        return suite
    for option, value in _lasting(options):
        if not isinstance(value, str | int | float | tuple):
            raise bad_value(
                option.label, "a class cannot travel to a Dask worker.", "Name it as agent.py:Name."
            )
    scheduler = None if options.scheduler is None else scheduler_address(options.scheduler)
    for flag, value in (pair for who in suite.participants.values() for pair in who.flags):
        if scheduler is not None and MASK in value:
            hint = "Give the workers the secret in their own environment, and name the variable instead."
            raise bad_value(flag, f"'{value}' holds a secret, and no secret is sent to a cluster.", hint)
    return structs.replace(
        suite, queue={"backend": BACKEND, "scheduler": scheduler}, refusal=error_if_not_installed()
    )


def open_executor(suite: PreparedSuite, record: RunRecord, options: RunOptions) -> Executor:
    if options.queue != BACKEND:
        return suite.runnable
    if suite.refusal is not None:
        raise suite.refusal
    from evalctl.runs.cluster.executor import DaskExecutor

    scheduler, jobs = (suite.queue or {})["scheduler"], record.execution.jobs
    return DaskExecutor(suite.runnable, _HOST, partial(_bundle, suite, record, options), scheduler, jobs)


def _bundle(suite: PreparedSuite, record: RunRecord, options: RunOptions) -> bytes:
    """A run with no trials. A loopback cluster works in this project, with the flags as they were typed."""
    from evalctl.runs.cluster.packing import pack

    with tempfile.TemporaryDirectory(prefix="evalctl-bundle-") as folder:
        run = RunDir(Path(folder))
        run.snapshot.mkdir()
        suite.runnable.snapshot(run.snapshot)
        write_json(run.record_file, structs.replace(record, baseline=None))
        if options.scheduler is None:
            sent = {option.field: value for option, value in _lasting(options)}
        else:
            _copy_project(suite, run.path / PROJECT)
            sent = _options_for_other_machines(options, run.path / PROJECT)
        write_json(run.path / OPTIONS_FILE, sent)
        return pack(run.path, _MAX_BUNDLE_BYTES)


def _lasting(options: RunOptions) -> list[tuple[Option, Any]]:
    """The given options that bear on trials, with their values."""
    given = ((RUN_OPTIONS[field], value) for field, value in options.values().items())
    return [(option, value) for option, value in given if option.lifetime != "call"]


def _options_for_other_machines(options: RunOptions, project: Path) -> dict[str, Any]:
    """Who takes part may be a secret, so such workers get that from the run's record, where it is masked."""
    sent = {}
    for option, value in _lasting(options):
        if option.is_file:
            copy = project / f".evalctl-{option.field}{Path(value).suffix}"
            shutil.copy(value, copy)
            sent[option.field] = copy.name
        elif option.is_stored:
            sent[option.field] = value
    return sent


def _copy_project(suite: PreparedSuite, into: Path) -> None:
    """The agent's code, as far as it lies in the project. Workers must have the rest installed."""
    into.mkdir()
    here = Path.cwd()
    for file in (file.absolute() for file in suite.code_files()):
        if file.is_relative_to(here) and {"..", "site-packages"}.isdisjoint(file.relative_to(here).parts):
            copy = into / file.relative_to(here)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
