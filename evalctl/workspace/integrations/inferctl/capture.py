"""One trial's preflight: asked before its runner, stored in its folder, and read back from there."""

import os
import time
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.contract.words import clip
from evalctl.files.store import read_if_intact, write_json
from evalctl.workspace.integrations.external_tool import CommandReply, ask_async, data_of, names_in, object_at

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


def common_provenance(task: str, captures: bool, available: bool) -> dict[str, Any]:
    """The keys that a run's provenance and a trial's have in common."""
    return {
        "requested": True,
        "task": task,
        "actual_mode": "preflight" if captures else "none",
        "capture_modes": ["preflight"] if captures else [],
        "available": available,
    }


async def capture_preflight(binary: str, task: str, prompt_file: Path, folder: Path) -> None:
    began = time.monotonic()
    argv = [binary, "preflight", task, "--prompt-file", str(prompt_file), "--allow-fallback", "--json"]
    reply = await ask_async(argv, PREFLIGHT_SECONDS)
    in_run = f"{folder.parent.name}/{folder.name}"
    facts: dict[str, Any]
    if reply.exit_code is None or (document := reply.document()) is None:
        write_json(folder / _ERROR, _failure(reply))
        facts = {"error_code": Code.INFERCTL_CAPTURE_FAILED.value, "error_artifact": f"{in_run}/{_ERROR}"}
    else:
        write_json(folder / _PREFLIGHT, document)
        facts = {
            **_routing(document),
            "returncode": reply.exit_code,
            "duration_ms": round((time.monotonic() - began) * 1000),
            "preflight_artifact": f"{in_run}/{_PREFLIGHT}",
        }
    facts["provenance_artifact"] = f"{in_run}/{_PROVENANCE}"
    write_json(folder / _PROVENANCE, common_provenance(task, captures=True, available=True) | facts)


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
        **({"timeout_seconds": PREFLIGHT_SECONDS} if reply.timed_out else {}),
        **{name: clip(text, _QUOTED_CHARACTERS) for name, text in streams.items() if text},
    }


def _routing(document: dict[str, Any]) -> dict[str, Any]:
    data = data_of(document)
    nested = object_at(data, "runnability")
    decision = object_at(data, "route_decision") or object_at(data, "route", "decision")
    return {
        "runnable": data.get("runnable", nested.get("runnable")),
        "runnability_status": data.get("runnability_status", nested.get("status")),
        **{key: decision.get(key) for key in ("ready", "selected_backend", "selected_model")},
        "fallback_selected": decision.get("is_fallback"),
        "warning_codes": names_in(data.get("warnings"), "code"),
        "error_codes": names_in(document.get("errors"), "code"),
    }
