"""What the inferctl on PATH says that it can do."""

from contextlib import suppress
from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.programs import find_program
from evalctl.workspace.integrations.external_tool import cached_probe, capabilities_of, names_in

_PROBE_SECONDS = 3
# inferctl also lists its verbs when it has a complaint about its own configuration.
_ANSWERING_EXITS = (0, 1, 3, 4, 5)


class InferctlCapabilities(Struct, frozen=True):
    """The contract version and the verbs that an inferctl reports."""

    contract_version: Any
    verbs: tuple[str, ...]

    @property
    def preflight(self) -> bool:
        return "preflight" in self.verbs

    def facts(self) -> dict[str, Any]:
        return {
            "contract_version": self.contract_version,
            "verbs": list(self.verbs),
            "route_available": "route" in self.verbs,
        }


def probe(binary: str) -> InferctlCapabilities:
    reply = capabilities_of(binary, _PROBE_SECONDS)
    if reply.exit_code not in _ANSWERING_EXITS or reply.document() is None:
        raise EvalctlError(
            Code.INFERCTL_UNAVAILABLE if reply.exit_code is None else Code.INFERCTL_INCOMPATIBLE,
            f"`{binary} capabilities` {reply.describe_failure()}.",
            "Repair inferctl, or do without --inferctl-task. Runs work either way.",
            timeout_seconds=reply.timeout_seconds,
        )
    data = reply.data()
    verbs = sorted(set(names_in(data.get("verbs"), "name")))
    return InferctlCapabilities(data.get("contract_version"), tuple(verbs))


def describe_inferctl() -> dict[str, Any]:
    """Its entry in the `integrations` of `capabilities`."""
    with suppress(EvalctlError):
        if binary := find_program("inferctl"):
            capabilities = cached_probe(binary, InferctlCapabilities, probe)
            return {
                "available": capabilities.preflight,
                "planned": True,
                "preflight": capabilities.preflight,
                "route": "route" in capabilities.verbs,
                "contract_version": capabilities.contract_version,
            }
    return {"available": False, "planned": True}
