"""The commands that `doctor` recommends, and the report of a check that ended in an error."""

import shutil
import sys
from importlib.util import find_spec
from typing import Any

from evalctl.contract.errors import EvalctlError
from evalctl.payloads.doctor import Component, DoctorAction, Health


def remedy(command: str, rationale: str) -> DoctorAction:
    return DoctorAction(command=command, rationale=rationale, is_destructive=False, alternatives=())


def pip_install(requirement: str) -> list[str]:
    """Into evalctl's own environment, which has no pip if uv or pipx made it."""
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", "--upgrade", requirement]
    if shutil.which("uv"):
        return ["uv", "pip", "install", "--python", sys.executable, "--upgrade", requirement]
    return ["python3", "-m", "pip", "--python", sys.executable, "install", "--upgrade", requirement]


def failed_check(
    state: Health, error: EvalctlError, observed: dict[str, Any], action: DoctorAction
) -> Component:
    return Component(state, error.message, observed, errors=(error.failure,), recommended_action=action)
