"""`--queue dask` on the invoker's side: whether it can be used, and what travels to the workers."""

import re
import shutil
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.credentials import MASK, mask_url
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.files.store import write_json
from evalctl.runs.directory import RunDir
from evalctl.runs.execution.executor import Executor
from evalctl.runs.record import RunRecord
from evalctl.suites.definition import PreparedSuite
from evalctl.suites.options import RunOptions, is_acknowledged, untrusted

if TYPE_CHECKING:
    from evalctl.runs.cluster.wire import RunBundle

BACKEND = "dask"
REQUIREMENT = "distributed>=2025.1"
# What a bundle holds besides a run's record and snapshot.
OPTIONS_FILE, PROJECT, PRICES_FILE = "options.json", "project", ".evalctl-prices.json"

_HOST = "evalctl.workflows.dask_host"
_MAX_BUNDLE_BYTES = 2**30
_ADDRESS = re.compile(r"((tcp|tls)://)?([A-Za-z0-9_][A-Za-z0-9_.-]*|\[[0-9A-Fa-f:.]+\]):(?P<port>[0-9]{1,5})")


def scheduler_address(given: str) -> str:
    match = _ADDRESS.fullmatch(given)
    if match is None or not 0 < int(match["port"]) < 2**16:
        cause = f'"{mask_url(given)}" is not the address of a Dask scheduler.'
        raise bad_value("--scheduler", cause, "Write tcp://HOST:PORT or tls://HOST:PORT.")
    return given if match[1] else f"tcp://{given}"


def absence() -> EvalctlError | None:
    if find_spec("distributed") is not None:
        return None
    hint = f"Install evalctl with its `dask` extra, or add '{REQUIREMENT}' to its environment."
    return EvalctlError(Code.DASK_UNAVAILABLE, "Dask's package `distributed` is not installed.", hint)


def stored_scheduler(options: RunOptions, stored: RunRecord, *, will_run: bool) -> str | None:
    """For a resume. A scheduler can run code in whoever connects to it, so a stored one is not trusted."""
    address = (stored.queue or {}).get("scheduler")
    if options.queue is not None or options.scheduler is not None or address is None:
        return options.scheduler
    if will_run and not is_acknowledged(options.acknowledge):
        raise untrusted("--scheduler", str(address))
    return str(address)


def queued(cast: PreparedSuite, options: RunOptions) -> PreparedSuite:
    """The cast as `--queue` and `--scheduler` leave it. Connects to nothing."""
    if options.queue != BACKEND:
        if options.scheduler is not None:
            raise bad_value("--scheduler", "this is for Dask.", "Add --queue dask.")
        return cast
    if not isinstance(options.agent, str | None):
        raise bad_value("--agent", "a class cannot travel to a Dask worker.", "Name it as agent.py:Name.")
    scheduler = None if options.scheduler is None else scheduler_address(options.scheduler)
    for flag, value in (pair for who in cast.participants.values() for pair in who.flags):
        if scheduler is not None and MASK in value:
            hint = "Give the workers the secret in their own environment, and name the variable instead."
            raise bad_value(flag, f"'{value}' holds a secret, and no secret is sent to a cluster.", hint)
    return structs.replace(cast, queue={"backend": BACKEND, "scheduler": scheduler}, refusal=absence())


def open_executor(cast: PreparedSuite, record: RunRecord, options: RunOptions) -> Executor:
    if options.queue != BACKEND:
        return cast.suite
    if cast.refusal is not None:
        raise cast.refusal
    from evalctl.runs.cluster.executor import DaskExecutor

    scheduler, jobs = (cast.queue or {})["scheduler"], record.execution.jobs
    return DaskExecutor(cast.suite, partial(_bundle, cast, record, options), scheduler, jobs)


def _bundle(cast: PreparedSuite, record: RunRecord, options: RunOptions) -> "RunBundle":
    """A run with no trials. A loopback cluster works in this project, with the flags as they were typed."""
    from evalctl.runs.cluster.packing import pack
    from evalctl.runs.cluster.wire import RunBundle

    with tempfile.TemporaryDirectory(prefix="evalctl-bundle-") as folder:
        run = RunDir(Path(folder))
        run.snapshot.mkdir()
        cast.suite.snapshot(run.snapshot)
        write_json(run.record_file, structs.replace(record, baseline=None))
        if options.scheduler is not None:
            _copy_project(cast, options, run.path / PROJECT)
            options = RunOptions(prices=options.prices and PRICES_FILE, inferctl_task=options.inferctl_task)
        write_json(run.path / OPTIONS_FILE, options)
        return RunBundle(module=_HOST, files=pack(run.path, _MAX_BUNDLE_BYTES))


def _copy_project(cast: PreparedSuite, options: RunOptions, into: Path) -> None:
    """The agent's code, as far as it lies in the project. Workers must have the rest installed."""
    into.mkdir()
    here = Path.cwd()
    for file in (file.absolute() for file in cast.code_files()):
        if file.is_relative_to(here) and {"..", "site-packages"}.isdisjoint(file.relative_to(here).parts):
            copy = into / file.relative_to(here)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
    if options.prices is not None:
        shutil.copy(options.prices, into / PRICES_FILE)
