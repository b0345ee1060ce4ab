"""A runner's work, kept in its trial's folder while scorers run, so that a crash does not cost it.

The workspace itself stays in the scratch directory, which does not outlive a crash. What differs from
the fixture, with the trial's stamps, is enough to build it again.
"""

from pathlib import Path

from evalctl.files.store import read_if_whole
from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import Manifest, RunnerReport, store
from evalctl.workspace.trees.copying import Changed, lay
from evalctl.workspace.trees.listing import Entries
from evalctl.workspace.trees.replicas import relinked, restamp, stored_stamps
from evalctl.workspace.trees.scratch import remove

_FOLDER = "unscored"
# A quicker runner called no model, and is cheaper to repeat than to keep.
WORTH_KEEPING_MS = 1000


def keep(folder: Path, workspace: str, before: Entries, after: Entries, report: RunnerReport) -> None:
    """The runner's report comes last, and says that the rest is whole."""
    lay(_own(before, after), workspace, folder / _FOLDER / files.WORKSPACE, verify=False)
    store(folder / _FOLDER, files.RUNNER, report)


def is_kept(folder: Path) -> bool:
    return (folder / _FOLDER).is_dir()


def restore(
    folder: Path, fixture: str, before: Entries, workspace: str
) -> tuple[Entries, RunnerReport] | None:
    """Build the workspace as the runner left it. None if what was kept is not whole."""
    report = read_if_whole(folder / _FOLDER / files.RUNNER, RunnerReport)
    after = read_if_whole(folder / files.AFTER, Manifest)
    if report is None or after is None or after.unreadable:
        return None
    if (stamps := stored_stamps(after.entries, folder)) is None:
        return None
    own = _own(before, after.entries)
    try:
        lay(relinked(own, workspace), folder / _FOLDER / files.WORKSPACE, workspace)
        lay(set(after.entries).difference(own), fixture, workspace)
    except Changed:
        return None
    restamp(after.entries, stamps, workspace)
    for stale in (files.VERDICTS, files.WORKSPACE):
        remove(folder / stale)
    return after.entries, report


def discard(folder: Path) -> None:
    remove(folder / _FOLDER)


def _own(before: Entries, after: Entries) -> Entries:
    """With every directory, since a file needs those above it."""
    original = set(before)
    return tuple(entry for entry in after if entry.kind == "directory" or entry not in original)
