"""A runner's work as its trial's folder keeps it, and how a resume or a regrade scores it."""

import asyncio
import mmap
import os
from contextlib import suppress
from pathlib import Path

from evalctl.files.removal import remove_if_possible
from evalctl.files.scratch import reclaimed
from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import TreeManifest, WorkspaceEvidence
from evalctl.workspace.spec.load import LoadedCase
from evalctl.workspace.trees.caches import is_cache
from evalctl.workspace.trees.listing import TreeEntries, describe, in_order, scan
from evalctl.workspace.trees.replicas import replicate, restamp, stored_stamps
from evalctl.workspace.trials.resources import RunResources
from evalctl.workspace.trials.scoring import TrialScoring, give_every_verdict, verdict_without_work


class PathUnavailable(Exception):
    """The work names the path at which it was done, and that path cannot be made here."""


def keep_copy(after: TreeEntries, workspace: str, kept: str) -> None:
    """All of the workspace or none, so that nobody takes a part of it for the runner's work."""
    part = f"{kept}.part"
    try:
        replicate(after, workspace, part, verify=False)
        remove_if_possible(kept)
        Path(part).rename(kept)
    except OSError:
        remove_if_possible(part)
        raise


def kept_entries(after: TreeManifest, kept: Path) -> TreeEntries:
    """What the runner left in `kept`, by its stored listing.

    That lacks the names which are not UTF-8. Caches are taken as they are now, since a look at the work
    with `git status` changes one.
    """
    entries = [entry for entry in after.entries if not is_cache(entry.path)]
    for path in (entry.path for entry in after.entries if is_cache(entry.path)):
        with suppress(OSError):
            entries.append(describe(f"{kept}/{path}", path, (kept / path).lstat()))
    if after.unreadable:
        entries += [entry for entry in scan(kept)[0] if not files.is_utf8(entry.path)]
    return in_order(entries)


async def score_kept_work(
    resources: RunResources, case: LoadedCase, folder: Path, evidence: WorkspaceEvidence
) -> None:
    """Scores the work in a trial's folder. Raises `WorkChanged`, `PathUnavailable` or `SetupFailed`."""
    if verdict := verdict_without_work(case, evidence.runner):
        give_every_verdict(resources, folder, verdict)
        return
    case = await resources.setups.after_setup(case)
    kept, worked_at = folder / files.WORKSPACE, evidence.runner.workspace or ""
    after = await asyncio.to_thread(kept_entries, evidence.after, kept)
    if stamps := stored_stamps(evidence.after.entries, folder):  # The run may have been copied without them.
        await asyncio.to_thread(restamp, evidence.after.entries, stamps, kept)
    # A set-up that is run again may write other bytes, as a virtual environment does with its own path.
    before = evidence.before.entries if case.spec.setup else None
    async with reclaimed(worked_at.removesuffix(f"/{files.WORKSPACE}")) as home:
        if home is None and worked_at and await asyncio.to_thread(_mentions, after, kept, worked_at):
            temporary = "/".join(worked_at.split("/")[:-3])
            raise PathUnavailable(f"its files name {worked_at}, and that cannot be made in {temporary}")
        place = home or resources.runner_scratch.folder()
        await TrialScoring(resources, case, folder, str(kept), after, place, before).run_scorers()
        if home is None:
            await resources.runner_scratch.discard(place)


def _mentions(entries: TreeEntries, root: Path, path: str) -> bool:
    for entry in entries:
        if entry.size and not is_cache(entry.path):
            with (
                suppress(OSError, ValueError),
                (root / entry.path).open("rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
            ):
                if content.find(os.fsencode(path)) >= 0:
                    return True
    return False
