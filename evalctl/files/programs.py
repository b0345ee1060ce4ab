"""Finds a program on PATH."""

import shutil
from pathlib import Path


def find_program(program: str) -> str | None:
    """Its absolute path, which still holds where the program is started in another directory."""
    found = shutil.which(program)
    return found and str(Path(found).absolute())
