"""The queue's jobs of a run, as its trials recorded them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct

from evalctl.contract.errors import EvalctlError
from evalctl.contract.paging import Page, Paging
from evalctl.files.store import read_if_intact
from evalctl.runs.directory import RunDir
from evalctl.workspace.integrations.external_tool import find_program

DATABASE = ".spoolctl.db"
JOB_FILE = "job.json"


class _RecordedJob(Struct, frozen=True):
    """A trial's `job.json`."""

    job_id: str
    state: str | None = None


def was_queued(run: RunDir) -> bool:
    return os.path.isfile(run.path / DATABASE)


def queued_cases(run: RunDir, paging: Paging) -> Page[str]:
    """A page of the ids of the cases that go through the queue. A run that is damaged has none."""
    ids: list[str] = []
    if was_queued(run):
        with suppress(EvalctlError, OSError):
            ids = sorted(case.id for case in run.record.cases)
    return paging.page(ids, str)


def queue_jobs(run: RunDir, cases: Sequence[str]) -> tuple[dict[str, Any], ...]:
    """A job shows once its runner has ended. Damage never raises: one bad run must not hide the others."""
    if cases:
        with suppress(EvalctlError, OSError):
            return tuple(_jobs(run, cases))
    return ()


def _jobs(run: RunDir, cases: Sequence[str]) -> Iterator[dict[str, Any]]:
    available = find_program("spoolctl") is not None
    for case in cases:
        for trial in range(run.record.trials):
            if job := read_if_intact(run.trial_folder(case, trial) / JOB_FILE, _RecordedJob):
                yield {
                    "case_id": case,
                    "trial": trial,
                    "job_id": job.job_id,
                    "state": job.state,
                    "spoolctl_available": available,
                }
