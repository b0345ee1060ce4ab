"""The queue's jobs of a run, as its trials recorded them."""

from typing import Any

from evalctl.runs.directory import RunDir


def queue_jobs(run: RunDir) -> tuple[dict[str, Any], ...]:
    return ()
