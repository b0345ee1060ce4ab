"""Finds a suite, and opens it as whatever kind it is."""

import os
from pathlib import Path

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, bad_value
from evalctl.contract.suggest import unknown
from evalctl.examples import EXAMPLES, EXAMPLES_ROOT
from evalctl.suites.definition import Definition
from evalctl.workflows.kinds import KINDS

SUITES_ROOT = Path("evals/suites")

_KIND_BY_MARKER = {marker: kind for kind in KINDS for marker in kind.marker_files}


def locate(reference: str, flag: str | None = None) -> Path:
    """A suite's directory. A path is tried first, then `evals/suites/`, and last the bundled examples."""
    path = Path(reference)
    if path.name in _KIND_BY_MARKER and os.path.isfile(path):
        return path.parent
    for directory in (path, SUITES_ROOT / path):
        if marker_of(directory) is not None:
            return directory
    is_directory = os.path.isdir(path)
    if path.parent == Path("examples") and path.name in EXAMPLES and not is_directory:
        return EXAMPLES_ROOT / path.name
    known = [*suite_names(), *(f"examples/{name}" for name in EXAMPLES)]
    cause = (
        f"holds none of {', '.join(_KIND_BY_MARKER)}"
        if is_directory
        else "is neither a suite's path nor its name"
    )
    message = f'{flag + ": " if flag else ""}"{reference}" {cause}.'
    error = unknown(Code.SUITE_NOT_FOUND, message, reference, known, flag=flag)
    if reference in EXAMPLES:
        error.amend(did_you_mean=f"examples/{reference}", hint=f'The bundled one is "examples/{reference}".')
    raise error


def require_editable(reference: str, flag: str = "SUITE", verb: str = "edit") -> None:
    if (directory := locate(reference)).parent == EXAMPLES_ROOT:
        hint = f"Copy it with `evalctl init --example {directory.name}`, and {verb} the copy."
        raise bad_value(flag, f"{reference} is a part of evalctl.", hint)


def suite_names(folder: Path = SUITES_ROOT) -> list[str]:
    return sorted(path.name for path in folder.glob("*") if marker_of(path) is not None)


def open_suite(directory: Path, *, is_snapshot: bool = False) -> Definition:
    marker = marker_of(directory)
    if marker is None:
        raise EvalctlError(Code.SUITE_NOT_FOUND, f"{directory} holds no suite.", "Restore its files.")
    return _KIND_BY_MARKER[marker].open_suite(directory, is_snapshot=is_snapshot)


def marker_of(directory: Path) -> str | None:
    return next((name for name in _KIND_BY_MARKER if os.path.isfile(directory / name)), None)
