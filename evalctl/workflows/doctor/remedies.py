"""The commands that `doctor` recommends."""

import sys
from importlib.util import find_spec

from evalctl.payloads.doctor import Remedy


def remedy(command: str, rationale: str) -> Remedy:
    return Remedy(command=command, rationale=rationale, is_destructive=False, alternatives=())


def pip_install(requirement: str) -> list[str]:
    return [
        sys.executable if find_spec("pip") else "python3",
        "-m",
        "pip",
        "install",
        "--upgrade",
        requirement,
    ]
