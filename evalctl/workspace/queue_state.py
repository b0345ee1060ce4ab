"""The queue's jobs of a run, as its trials recorded them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from evalctl.contract.errors import EvalctlError
from evalctl.files.store import read_if_whole
from evalctl.runs.directory import RunDir
from evalctl.workspace.spool import DATABASE, JOB_FILE


class _Recorded(Struct, frozen=True):
    job_id: str
    state: str | None = None


def was_queued(run: RunDir) -> bool:
    return os.path.isfile(run.path / DATABASE)


def queue_jobs(run: RunDir) -> tuple[dict[str, Any], ...]:
    """A job shows once its runner has ended. Damage never raises: one bad run must not hide the others."""
    if was_queued(run):
        with suppress(EvalctlError, OSError):
            return tuple(_jobs(run))
    return ()


def _jobs(run: RunDir) -> Iterator[dict[str, Any]]:
    from evalctl.workspace.spool.tool import find

    available = find("spoolctl") is not None
    for case in run.record.cases:
        for trial in range(run.record.trials):
            if job := read_if_whole(run.trial_folder(case.id, trial) / JOB_FILE, _Recorded):
                yield {
                    "case_id": case.id,
                    "trial": trial,
                    "job_id": job.job_id,
                    "state": job.state,
                    "spoolctl_available": available,
                }
