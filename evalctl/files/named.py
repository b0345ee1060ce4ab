"""A file that a flag names."""

import os
from pathlib import Path

from evalctl.contract.errors import bad_value


def named_file(flag: str, given: str, kind: str) -> Path:
    """`kind` ends the hint, as in `a JSON file`."""
    if os.path.isfile(given):
        return Path(given)
    if "://" in given:
        raise bad_value(flag, "this takes a file, and nothing is downloaded.", "Save it, and give its path.")
    cause = f"{given} is a directory." if os.path.isdir(given) else f"there is no file at {given}."
    raise bad_value(flag, cause, f"Give the path of {kind}.")
