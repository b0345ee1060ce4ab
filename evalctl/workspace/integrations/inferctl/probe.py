"""What the inferctl on PATH says that it can do."""

from typing import Any

from msgspec import Struct

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.workspace.integrations.outside_tool import ask, data_of, find, names_in, remembered

_PROBE_SECONDS = 3
# inferctl also lists its verbs when it has a complaint about its own configuration.
_ANSWERING_EXITS = (0, 1, 3, 4, 5)


class Offer(Struct, frozen=True):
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


def probe(binary: str) -> Offer:
    reply = ask([binary, "capabilities", "--json"], _PROBE_SECONDS)
    document = reply.document()
    if reply.exit_code not in _ANSWERING_EXITS or document is None:
        raise EvalctlError(
            Code.INFERCTL_UNAVAILABLE if reply.exit_code is None else Code.INFERCTL_INCOMPATIBLE,
            f"`{binary} capabilities` {reply.trouble()}.",
            "Repair inferctl, or do without --inferctl-task. Runs work either way.",
            timeout_seconds=_PROBE_SECONDS if reply.timed_out else None,
        )
    data = data_of(document)
    return Offer(data.get("contract_version"), tuple(sorted(set(names_in(data.get("verbs"), "name")))))


def describe_inferctl() -> dict[str, Any]:
    """Its entry in the `integrations` of `capabilities`."""
    binary = find("inferctl")
    try:
        offer = remembered(binary, Offer, probe) if binary else None
    except EvalctlError:
        offer = None
    if offer is None:
        return {"available": False, "planned": True}
    return {
        "available": offer.preflight,
        "planned": True,
        "preflight": offer.preflight,
        "route": "route" in offer.verbs,
        "contract_version": offer.contract_version,
    }
