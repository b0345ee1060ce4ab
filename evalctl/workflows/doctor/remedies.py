"""The commands that `doctor` recommends."""

import shutil
import sys
from importlib.util import find_spec

from evalctl.payloads.doctor import Remedy


def remedy(command: str, rationale: str) -> Remedy:
    return Remedy(command=command, rationale=rationale, is_destructive=False, alternatives=())


def pip_install(requirement: str) -> list[str]:
    """Into evalctl's own environment, which has no pip if uv or pipx made it."""
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", "--upgrade", requirement]
    if shutil.which("uv"):
        return ["uv", "pip", "install", "--python", sys.executable, "--upgrade", requirement]
    return ["python3", "-m", "pip", "--python", sys.executable, "install", "--upgrade", requirement]
