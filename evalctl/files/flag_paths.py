"""Checks that a path given to a flag names a regular file, and says what it is otherwise."""

import os
from pathlib import Path

from evalctl.contract.errors import bad_value

SAVE_IT = "Save it as a file, and give its path."


def is_pipe(given: str) -> bool:
    """Or a device. A shell's `<(...)` gives one."""
    exists = os.path.exists(given)  # noqa: PTH110 (Path.exists raises for a name that is too long)
    return exists and not os.path.isfile(given) and not os.path.isdir(given)


def refuse_pipe(flag: str, given: str) -> None:
    if is_pipe(given):
        raise bad_value(flag, f"{given} is a pipe or a device.", SAVE_IT)


def named_file(flag: str, given: str, kind: str) -> Path:
    """`kind` ends the hint, as in `a JSON file`."""
    if os.path.isfile(given):
        return Path(given)
    refuse_pipe(flag, given)
    if "://" in given:
        raise bad_value(flag, "this takes a file, and nothing is downloaded.", SAVE_IT)
    cause = f"{given} is a directory." if os.path.isdir(given) else f"there is no file at {given}."
    raise bad_value(flag, cause, f"Give the path of {kind}.")
