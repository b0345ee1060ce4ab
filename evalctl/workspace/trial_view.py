"""What `show` and the reports read of a workspace trial's folder. No suite is loaded, and no code runs."""

import os
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from evalctl.scores.usage import Usage, total_usage
from evalctl.suites.results.trial_view import ChangedPath, EventRow, RunnerExit, TrialView, read_artifact
from evalctl.workspace.evidence import (
    ARTIFACTS,
    CHANGES,
    OUTPUT,
    PATCH,
    RUNNER,
    STDERR,
    STEPS,
    TASK,
    RunnerAccount,
)
from evalctl.workspace.runners.artifacts import files_under

_TEXTS = {"task": TASK, "patch": PATCH, "output": OUTPUT, "stderr": STDERR}
_ARTIFACTS_LISTED = 50


class _StoredAccount(Struct):
    """The part of runner.json that says what was spent."""

    spawn_failed: bool = False
    account: RunnerAccount = RunnerAccount()

    @property
    def usage(self) -> Usage:
        return total_usage(self.account.usage, int(not (self.spawn_failed or self.account.is_complete)))


class _StoredDiff(Struct):
    """The part of workspace-diff.json that a view shows."""

    changed_paths: tuple[ChangedPath, ...]


def with_runner_files(view: TrialView, folder: Path) -> TrialView:
    diff = read_artifact(folder / CHANGES, _StoredDiff)
    texts: dict[str, Any] = {
        field: (folder / name).read_bytes().decode(errors="replace")
        for field, name in _TEXTS.items()
        if _is_own(folder / name)
    }
    spent = read_artifact(folder / RUNNER, _StoredAccount) or _StoredAccount()
    left = islice(files_under(folder / ARTIFACTS), _ARTIFACTS_LISTED)
    return structs.replace(
        view,
        changed_paths=diff.changed_paths if diff else (),
        runner=read_artifact(folder / RUNNER, RunnerExit),
        usage=spent.usage,
        events=(_is_own(folder / STEPS) and read_artifact(folder / STEPS, tuple[EventRow, ...])) or (),
        artifacts=tuple(os.fsencode(f"{ARTIFACTS}/{name}").decode(errors="replace") for name in left),
        **texts,
    )


def _is_own(file: Path) -> bool:
    """A link could bring any file of this machine into a report that is then sent on."""
    return file.is_file() and not file.is_symlink()
