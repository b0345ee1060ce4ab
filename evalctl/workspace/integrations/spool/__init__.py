"""`--queue spoolctl`: a runner's process as a job of the spoolctl queue."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalctl.workspace.runners.launch import Launcher


def open_queue(queue: str | None, slots: int) -> "tuple[Launcher | None, dict[str, Any] | None]":
    """The queue's launcher and the `queue` of run.json, or two Nones for another queue. Starts no worker."""
    if queue != "spoolctl":
        return None, None
    from evalctl.workspace.integrations.spool.compatibility import require_spoolctl
    from evalctl.workspace.integrations.spool.launcher import SpoolLauncher
    from evalctl.workspace.integrations.spool.records import DATABASE

    launcher = SpoolLauncher(require_spoolctl().binary, slots)
    return launcher, {"backend": "spoolctl", "db": DATABASE, "jobs": {}}
