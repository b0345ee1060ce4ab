"""Whether the spoolctl on PATH is one that evalctl can work with."""

import re
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.programs import find_program
from evalctl.workspace.integrations import external_tool

MINIMUM_VERSION = "0.4.11"
MINIMUM_CONTRACT = 2
REQUIREMENT = f"spoolctl>={MINIMUM_VERSION}"

_ADD_FLAGS = ("--cwd", "--env", "--max-crashes")
_PROBE_SECONDS = 10
_VERSION = re.compile(r"v?(\d{1,9}(?:\.\d{1,9})*)([^+]*)(?:\+.*)?")
_HINT = f"Put {REQUIREMENT} on PATH, or run with --queue local."


class Spoolctl(Struct, frozen=True):
    """A spoolctl program that evalctl can work with."""

    binary: str
    version: str
    contract_version: int


def require_spoolctl(*, fresh: bool = False) -> Spoolctl:
    binary = find_program("spoolctl")
    if binary is None:
        raise EvalctlError(Code.SPOOLCTL_UNAVAILABLE, "spoolctl is not on PATH.", _HINT)
    return external_tool.cached_probe(binary, Spoolctl, _probe, fresh=fresh)


def describe_spoolctl() -> dict[str, Any]:
    """Its entry in the `integrations` of `capabilities`."""
    known = {"planned": False, "minimum_version": MINIMUM_VERSION, "minimum_contract": MINIMUM_CONTRACT}
    try:
        found = require_spoolctl()
    except EvalctlError:
        return {**known, "available": False}
    return {**known, "available": True, "version": found.version, "contract_version": found.contract_version}


def incompatible(message: str, **details: Any) -> EvalctlError:
    return EvalctlError(Code.SPOOLCTL_INCOMPATIBLE, message, _HINT, **details)


def _probe(binary: str) -> Spoolctl:
    reply = external_tool.capabilities_of(binary, _PROBE_SECONDS)
    document = reply.document()
    if reply.exit_code != 0 or document is None:
        message = f"`{binary} capabilities` {reply.describe_failure()}."
        raise incompatible(message, timeout_seconds=reply.timeout_seconds)
    data = reply.data()
    version = str(data.get("tool_version") or document.get("tool_version") or "")
    if _rank(version) < _rank(MINIMUM_VERSION):
        raise incompatible(
            f"{binary} is version {version or 'unknown'}, and a queue needs {MINIMUM_VERSION} or later.",
            observed_version=version,
            minimum_version=MINIMUM_VERSION,
        )
    contract = _require_contract(binary, data.get("contract_version"))
    offered = external_tool.names_in(external_tool.object_at(data, "verbs", "add").get("flags"), "flag")
    if missing := tuple(flag for flag in _ADD_FLAGS if flag not in offered):
        raise incompatible(f"`{binary} add` lacks {', '.join(missing)}.", missing_flags=missing)
    return Spoolctl(binary, version, contract)


def _require_contract(binary: str, stated: object) -> int:
    text = "" if stated is None else str(stated)
    number = int(text) if re.fullmatch("[0-9]{1,9}", text) else None
    if number is None or number < MINIMUM_CONTRACT:
        raise incompatible(
            f"{binary} speaks contract {text or 'unknown'}, and a queue needs {MINIMUM_CONTRACT} or later.",
            observed_contract=text if number is None else number,
            minimum_contract=MINIMUM_CONTRACT,
        )
    return number


def _rank(version: str) -> tuple[tuple[int, ...], bool]:
    """A prerelease sorts below its release, and what is not a version below everything."""
    parts = _VERSION.fullmatch(version.strip())
    if parts is None:
        return (), False
    numbers = re.sub(r"(\.0+)+$", "", parts[1]).split(".")
    return tuple(map(int, numbers)), not parts[2] or "post" in parts[2]
