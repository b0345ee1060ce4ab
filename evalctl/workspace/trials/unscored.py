"""A runner's work, kept in its trial's folder while scorers run, so that a crash does not cost it.

The workspace itself stays in the scratch directory, which does not outlive a crash. What differs from
the fixture, with the trial's stamps, is enough to build it again.
"""

from pathlib import Path

from evalctl.files.removal import remove_if_possible
from evalctl.files.store import read_if_intact
from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import RunnerReport, TreeManifest, store
from evalctl.workspace.trees.copying import FileChanged, copy_entries
from evalctl.workspace.trees.listing import TreeEntries
from evalctl.workspace.trees.replicas import relinked, restamp, stored_stamps

_FOLDER = "unscored"
# A quicker runner called no model, and is cheaper to repeat than to keep.
WORTH_SAVING_MS = 1000


def save(folder: Path, workspace: str, before: TreeEntries, after: TreeEntries, report: RunnerReport) -> None:
    """The runner's report comes last, and says that the rest is complete."""
    copy_entries(_changed_entries(before, after), workspace, folder / _FOLDER / files.WORKSPACE, verify=False)
    store(folder / _FOLDER, files.RUNNER, report)


def is_saved(folder: Path) -> bool:
    return (folder / _FOLDER).is_dir()


def restore(
    folder: Path, fixture: str, before: TreeEntries, workspace: str
) -> tuple[TreeEntries, RunnerReport] | None:
    """Build the workspace as the runner left it. None if what was kept is incomplete."""
    report = read_if_intact(folder / _FOLDER / files.RUNNER, RunnerReport)
    after = read_if_intact(folder / files.AFTER, TreeManifest)
    if report is None or after is None or after.unreadable:
        return None
    if (stamps := stored_stamps(after.entries, folder)) is None:
        return None
    changed = _changed_entries(before, after.entries)
    try:
        copy_entries(relinked(changed, workspace), folder / _FOLDER / files.WORKSPACE, workspace)
        copy_entries(set(after.entries).difference(changed), fixture, workspace)
    except FileChanged:
        return None
    restamp(after.entries, stamps, workspace)
    for stale in (files.VERDICTS, files.WORKSPACE):
        remove_if_possible(folder / stale)
    return after.entries, report


def discard(folder: Path) -> None:
    remove_if_possible(folder / _FOLDER)


def _changed_entries(before: TreeEntries, after: TreeEntries) -> TreeEntries:
    """With every directory, since a file needs those above it."""
    original = set(before)
    return tuple(entry for entry in after if entry.kind == "directory" or entry not in original)
