"""`init`: copies a bundled suite into `evals/suites/`."""

import os
import shutil
from functools import partial
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.commands import command_line
from evalctl.contract.errors import EvalctlError
from evalctl.examples import EXAMPLES_ROOT, SAMPLE
from evalctl.files.editing import create_directory, exclusively
from evalctl.payloads.authoring import InitData
from evalctl.runs.directory import RUNS_ROOT
from evalctl.workflows.opening import SUITES_ROOT

_ROOT = SUITES_ROOT.parent
_REMOVED_LISTED = 100


def is_initialised() -> bool:
    """Runs alone do not count, since `demo` leaves one."""
    if not os.path.isdir(_ROOT):
        return os.path.lexists(_ROOT)
    return any(path != RUNS_ROOT for path in _ROOT.iterdir())


def initialise(example: str | None, force: bool) -> InitData:
    """A named example only needs its own name to be free. The sample is for a project that has no suites."""
    name = example or SAMPLE
    target = SUITES_ROOT / name
    try:
        if example is None and not force and is_initialised() and not os.path.lexists(target):
            hint = f"`{command_line('init', '--example', SAMPLE)}` adds the sample, and deletes nothing."
            raise EvalctlError(Code.RUN_CONFLICT, f"{_ROOT}/ is in use already.", hint)
        removed = _install(target, force)
    except OSError as error:
        raise unwritable(target, error) from None
    return InitData(
        created=str(_ROOT),
        suite=name,
        suite_dir=str(target),
        files=tuple(_files(target)),
        removed=tuple(removed[:_REMOVED_LISTED]),
        removed_count=len(removed),
        removed_truncated=len(removed) > _REMOVED_LISTED,
    )


def unwritable(target: Path, error: OSError) -> EvalctlError:
    message = f"{target} cannot be written: {error.strerror or error}."
    return EvalctlError(Code.INIT_UNWRITABLE, message, "Run this in a directory that you can write to.")


def _install(target: Path, force: bool) -> list[str]:
    """Returns the files that had to go."""
    SUITES_ROOT.mkdir(parents=True, exist_ok=True)
    with exclusively(SUITES_ROOT):
        if (taken := os.path.lexists(target)) and not force:
            hint = "Add --force to replace it, which deletes your edits to it."
            raise EvalctlError(Code.RUN_CONFLICT, f"{target} already exists.", hint)
        removed = _files(target) if taken else []
        create_directory(target, partial(_copy, EXAMPLES_ROOT / target.name), replace=True)
        return removed


def _copy(source: Path, into: Path) -> None:
    """The copy follows the umask, whatever the installed modes."""
    for file in source.rglob("*"):
        if file.is_file() and "__pycache__" not in file.parts and file != source / "__init__.py":
            copy = into / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _files(path: Path) -> list[str]:
    if path.is_symlink() or not path.is_dir():
        return [str(path)]
    return sorted(str(file) for file in path.rglob("*") if file.is_symlink() or not file.is_dir())
