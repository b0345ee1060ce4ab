"""What `show` and the reports read of a workspace trial's folder. No suite is loaded, and no code runs."""

from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from evalctl.suites.trial_view import ChangedPath, RunnerExit, TrialView, read_artifact
from evalctl.workspace.evidence import CHANGES, OUTPUT, PATCH, RUNNER, STDERR, TASK

_TEXTS = {"task": TASK, "patch": PATCH, "output": OUTPUT, "stderr": STDERR}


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
    return structs.replace(
        view,
        changed_paths=diff.changed_paths if diff else (),
        runner=read_artifact(folder / RUNNER, RunnerExit),
        **texts,
    )


def _is_own(file: Path) -> bool:
    """A link could bring any file of this machine into a report that is then sent on."""
    return file.is_file() and not file.is_symlink()
