"""The queue's jobs of a run, as its trials recorded them."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct, structs

from evalctl.contract.errors import EvalctlError
from evalctl.contract.paging import Page, Paging
from evalctl.files.programs import find_program
from evalctl.files.store import read_if_intact
from evalctl.runs.directory import RunDir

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
    jobs, available = [], bool(cases and find_program("spoolctl"))
    try:
        for case in cases:
            for trial in range(run.record.trials):
                if job := read_if_intact(run.trial_folder(case, trial) / JOB_FILE, _RecordedJob):
                    row = {"case_id": case, "trial": trial, **structs.asdict(job)}
                    jobs.append(row | {"spoolctl_available": available})
    except (EvalctlError, OSError):
        return ()
    return tuple(jobs)
