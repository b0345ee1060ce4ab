"""Each trial's preflight: asked before its runner, stored in its folder, and read back from there."""

import os
import time
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice
from evalctl.contract.words import clip
from evalctl.files.programs import find_program
from evalctl.files.store import read_if_intact, write_json
from evalctl.workspace.evidence import TASK
from evalctl.workspace.integrations.external_tool import CommandReply, ask, names_in, object_at
from evalctl.workspace.integrations.inferctl.probe import InferctlCapabilities, probe

PREFLIGHT_SECONDS = 10

_PREFLIGHT = "inferctl-preflight.json"
_PROVENANCE = "inferctl-provenance.json"
_ERROR = "inferctl-error.json"
_ARTIFACTS = {"inferctl_preflight": _PREFLIGHT, "inferctl_provenance": _PROVENANCE, "inferctl_error": _ERROR}
_QUOTED_CHARACTERS = 2000


class StoredPreflight(Struct, frozen=True):
    """What a trial's folder holds of its inferctl preflight.

    `artifacts` names files in the trial's folder. `provenance` is for the case's entry in the manifest.
    """

    artifacts: dict[str, str] = {}
    provenance: dict[str, Any] | None = None
    warnings: tuple[Notice, ...] = ()


class Inferctl:
    """One run's use of inferctl. With no `task` it does nothing, and `notices` say what stops a capture."""

    def __init__(self, task: str | None) -> None:
        self._task, self._binary = task, None if task is None else find_program("inferctl")
        self._capabilities: InferctlCapabilities | None = None
        self._captures = False
        self.notices: tuple[Notice, ...] = ()
        if self._binary is not None:
            self._probe(self._binary)
        elif task is not None:
            self._warn(Code.INFERCTL_ABSENT, "inferctl is not on PATH.")

    @property
    def provenance(self) -> dict[str, Any] | None:
        """For run.json and the manifest."""
        facts = self._capabilities.facts() if self._capabilities else {}
        return None if self._task is None else {"inferctl": self._common_provenance() | facts}

    @property
    def meta(self) -> dict[str, Any]:
        """For the envelope."""
        if self._task is None:
            return {}
        modes = {"requested_mode": "preflight", "actual_mode": "preflight" if self._captures else "none"}
        state = {"available": self._capabilities is not None, "degraded": not self._captures}
        return {"inferctl": modes | state}

    @property
    def plan_provenance(self) -> dict[str, Any]:
        requested, available = self._task is not None, self._binary is not None
        return {"inferctl": {"requested": requested, "task": self._task, "available": available}}

    async def capture(self, folder: Path) -> None:
        """Writes the preflight's files into a trial's folder, where `read_preflight` finds them."""
        if not (self._captures and self._binary and self._task):
            return
        folder, began = folder.absolute(), time.monotonic()
        flags = ["--prompt-file", str(folder / TASK), "--allow-fallback", "--json"]
        reply = await ask([self._binary, "preflight", self._task, *flags], PREFLIGHT_SECONDS)
        in_run = f"{folder.parent.name}/{folder.name}"
        facts = self._common_provenance() | {"provenance_artifact": f"{in_run}/{_PROVENANCE}"}
        if reply.exit_code is None or (document := reply.document()) is None:
            write_json(folder / _ERROR, _failure(reply))
            facts["error_code"] = Code.INFERCTL_CAPTURE_FAILED.value
            facts["error_artifact"] = f"{in_run}/{_ERROR}"
        else:
            write_json(folder / _PREFLIGHT, document)
            facts |= _routing(reply.data())
            facts["error_codes"] = names_in(document.get("errors"), "code")
            facts["returncode"] = reply.exit_code
            facts["duration_ms"] = round((time.monotonic() - began) * 1000)
            facts["preflight_artifact"] = f"{in_run}/{_PREFLIGHT}"
        write_json(folder / _PROVENANCE, facts)

    def _probe(self, binary: str) -> None:
        try:
            self._capabilities = probe(binary)
        except EvalctlError as error:
            self._warn(Code.INFERCTL_UNUSABLE, error.message)
            return
        self._captures = self._capabilities.preflight
        if not self._captures:
            self._warn(Code.INFERCTL_UNUSABLE, f"{binary} has no `preflight` verb.")

    def _warn(self, code: Code, cause: str) -> None:
        self.notices = (Notice(code, f"{cause} No preflight is recorded."),)

    def _common_provenance(self) -> dict[str, Any]:
        """The keys that a run's provenance and a trial's have in common."""
        return {
            "requested": True,
            "task": self._task,
            "actual_mode": "preflight" if self._captures else "none",
            "capture_modes": ["preflight"] if self._captures else [],
            "available": self._capabilities is not None,
        }


def read_preflight(folder: Path) -> StoredPreflight:
    is_there = os.access(f"{folder}/{_PROVENANCE}", os.F_OK)
    facts = read_if_intact(folder / _PROVENANCE, dict[str, Any]) if is_there else None
    if facts is None:
        return StoredPreflight()
    artifacts = {name: file for name, file in _ARTIFACTS.items() if os.path.isfile(folder / file)}
    return StoredPreflight(artifacts, {"inferctl": facts}, _warnings(facts))


def _warnings(facts: dict[str, Any]) -> tuple[Notice, ...]:
    """They name no case, so that an envelope holds each once however many trials had it."""
    if "error_code" in facts:
        message = f"An inferctl preflight gave no usable answer. The trial's {_ERROR} says why."
        return (Notice(Code.INFERCTL_CAPTURE_FAILED, message),)
    if facts.get("runnable") is False or facts.get("runnability_status") not in (None, "runnable", "ready"):
        message = f"inferctl found a task not runnable, and it was run all the same. See its {_PREFLIGHT}."
        return (Notice(Code.INFERCTL_PREFLIGHT_BLOCKED, message),)
    return ()


def _failure(reply: CommandReply) -> dict[str, Any]:
    streams = {"stdout": reply.stdout, "stderr": reply.stderr}
    return {
        "code": Code.INFERCTL_CAPTURE_FAILED.value,
        "message": f"`inferctl preflight` {reply.describe_failure()}.",
        **({"timeout_seconds": reply.timeout_seconds} if reply.timeout_seconds else {}),
        **{name: clip(text, _QUOTED_CHARACTERS) for name, text in streams.items() if text},
    }


def _routing(data: dict[str, Any]) -> dict[str, Any]:
    nested = object_at(data, "runnability")
    decision = object_at(data, "route_decision") or object_at(data, "route", "decision")
    return {
        "runnable": data.get("runnable", nested.get("runnable")),
        "runnability_status": data.get("runnability_status", nested.get("status")),
        **{key: decision.get(key) for key in ("ready", "selected_backend", "selected_model")},
        "fallback_selected": decision.get("is_fallback"),
        "warning_codes": names_in(data.get("warnings"), "code"),
    }
