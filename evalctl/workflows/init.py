"""`init --example`: copies a bundled suite into `evals/suites/`."""

import os
import shutil
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.examples import EXAMPLES_ROOT
from evalctl.payloads.authoring import InitData
from evalctl.workflows.suites import SUITES_ROOT

_REMOVED_LISTED = 100


def copy_example(name: str, force: bool) -> InitData:
    target = SUITES_ROOT / name
    if os.path.lexists(target) and not force:
        hint = "Add --force to replace it, which deletes your edits to it."
        raise EvalctlError(Code.RUN_CONFLICT, f"{target} already exists.", hint)
    removed = _files(target) if os.path.lexists(target) else []
    try:
        _replace(target, EXAMPLES_ROOT / name)
    except OSError as error:
        message = f"{target} cannot be written: {error.strerror or error}."
        raise EvalctlError(
            Code.INIT_UNWRITABLE, message, "Run this in a directory that you can write to."
        ) from None
    return InitData(
        created="evals",
        suite=name,
        suite_dir=str(target),
        files=tuple(_files(target)),
        removed=tuple(removed[:_REMOVED_LISTED]),
        removed_count=len(removed),
        removed_truncated=len(removed) > _REMOVED_LISTED,
    )


def _replace(target: Path, source: Path) -> None:
    """The copy is whole before anything is removed. It follows the umask, whatever the installed modes."""
    scratch = target.with_name(f".{target.name}-{os.urandom(4).hex()}")
    try:
        for file in source.rglob("*"):
            if file.is_file() and "__pycache__" not in file.parts and file != source / "__init__.py":
                copy = scratch / "new" / file.relative_to(source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        if os.path.lexists(target):
            target.rename(scratch / "old")
        (scratch / "new").rename(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _files(path: Path) -> list[str]:
    if path.is_symlink() or not path.is_dir():
        return [str(path)]
    return sorted(str(file) for file in path.rglob("*") if file.is_symlink() or not file.is_dir())
