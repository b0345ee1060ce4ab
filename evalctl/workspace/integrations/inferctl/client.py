"""inferctl as one run sees it."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.workspace.evidence import TASK
from evalctl.workspace.integrations.external_tool import find_program
from evalctl.workspace.integrations.inferctl.capture import capture_preflight, common_provenance
from evalctl.workspace.integrations.inferctl.probe import InferctlCapabilities, probe


class Inferctl(Struct, frozen=True, kw_only=True):
    """One run's use of inferctl.

    With no `task` it does nothing. `capabilities` is None unless the binary answered.
    """

    task: str | None = None
    binary: str | None = None
    capabilities: InferctlCapabilities | None = None
    notices: tuple[Notice, ...] = ()

    @property
    def provenance(self) -> dict[str, Any] | None:
        """For run.json and the manifest."""
        if self.task is None:
            return None
        facts = self.capabilities.facts() if self.capabilities else {}
        return {
            "inferctl": common_provenance(self.task, self._captures, self.capabilities is not None) | facts
        }

    @property
    def meta(self) -> dict[str, Any]:
        """For the envelope."""
        if self.task is None:
            return {}
        modes = {"requested_mode": "preflight", "actual_mode": "preflight" if self._captures else "none"}
        return {
            "inferctl": {**modes, "available": self.capabilities is not None, "degraded": not self._captures}
        }

    @property
    def plan_provenance(self) -> dict[str, Any]:
        requested, available = self.task is not None, self.binary is not None
        return {"inferctl": {"requested": requested, "task": self.task, "available": available}}

    async def capture(self, folder: Path) -> None:
        """Write the preflight's files into a trial's folder, where `read_preflight` finds them."""
        if self._captures and self.binary and self.task:
            folder = folder.absolute()
            await capture_preflight(self.binary, self.task, folder / TASK, folder)

    @property
    def _captures(self) -> bool:
        return self.capabilities is not None and self.capabilities.preflight


def open_inferctl(task: str | None) -> Inferctl:
    if task is None:
        return Inferctl()
    if (binary := find_program("inferctl")) is None:
        return Inferctl(task=task, notices=_uncaptured(Code.INFERCTL_ABSENT, "inferctl is not on PATH."))
    try:
        capabilities = probe(binary)
    except EvalctlError as error:
        return Inferctl(task=task, binary=binary, notices=_uncaptured(Code.INFERCTL_UNUSABLE, error.message))
    lacking = _uncaptured(Code.INFERCTL_UNUSABLE, f"{binary} has no `preflight` verb.")
    return Inferctl(
        task=task, binary=binary, capabilities=capabilities, notices=() if capabilities.preflight else lacking
    )


def _uncaptured(code: Code, cause: str) -> tuple[Notice, ...]:
    return (Notice(code, f"{cause} No preflight is recorded."),)
