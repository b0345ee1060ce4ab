"""The directory that an import writes as a whole."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError


def check_destination(
    out: Path, sources: Mapping[Path, str], noun: str, markers: Collection[str], force: bool
) -> bool:
    """Raises unless `out` may be replaced, and says whether it holds anything.

    `sources` are what the import reads, each with its name. `noun` is what a folder with `markers` is.
    """
    target = Path(os.path.realpath(out))
    for kept, what in {Path.cwd(): "the current directory", **sources}.items():
        if kept.resolve().is_relative_to(target):
            raise _taken(f"{out} is replaced as a whole, and {what} would go with it.")
    if not (target.exists() and any(target.iterdir())):
        return False
    if not any((out / name).is_file() for name in markers):
        raise _taken(f"{out} holds files and is not a {noun}, so not even --force replaces it.")
    if not force:
        raise _taken(f"{out} already exists.", "Add --force to replace it, which deletes your edits to it.")
    return True


def _taken(message: str, hint: str = "Name a new directory.") -> EvalctlError:
    return EvalctlError(Code.RUN_CONFLICT, message, hint, flag="--out")
