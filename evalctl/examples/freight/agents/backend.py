"""The careful agent's way of calling tools: typed results, one retry, and no write made twice."""

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from msgspec import convert

from .interruptions import Handoff, Refusal
from .records import Carrier, Load

if TYPE_CHECKING:
    from evalctl import Session

_OUTAGE = re.compile(r"timed? ?out|rate limit|server error|\b(429|50[0-4])\b", re.IGNORECASE)
_NOT_TAKEN_UP = re.compile(r"rate limit|\b429\b", re.IGNORECASE)


class Backend:
    def __init__(self, session: "Session") -> None:
        self._session = session

    def carrier(self, mc_number: str) -> Carrier:
        return convert(self.call("verify_carrier", {"mc_number": mc_number}), Carrier)

    def load(self, load_id: str) -> Load:
        return convert(self.call("get_load", {"load_id": load_id}), Load)

    def search(self, filters: Mapping[str, str]) -> list[Load]:
        return convert(self.call("search_loads", filters), list[Load])

    def change_load(self, tool: str, args: Mapping[str, Any], shows: Callable[[Load], bool]) -> None:
        """Make a write whose success `shows` on the load."""
        self.call(tool, args, landed=lambda: shows(self.load(args["load_id"])))

    def offer(self, terms: Mapping[str, Any]) -> float:
        """Record an offer, and return its rate.

        No tool shows whether a failed offer was recorded, and offers must rise. So the second try is a
        dollar higher.
        """
        higher = {**terms, "rate": terms["rate"] + 1}
        return float(self.call("make_offer", terms, second_try=higher)["rate"])

    def hand_off(self, handoff: Handoff) -> bool:
        """Whether a person has taken the call."""
        try:
            self.call("transfer_to_human", {"reason": handoff.reason, "summary": str(handoff)})
        except (Handoff, Refusal):
            return False
        return True

    def call(
        self,
        tool: str,
        args: Mapping[str, Any],
        landed: Callable[[], bool] = lambda: False,
        second_try: Mapping[str, Any] | None = None,
    ) -> Any:
        """The tool's result, or None if the result was lost and `landed` says that the call worked."""
        for sent in (args, second_try or args):
            answer = self._session.call(tool, dict(sent))
            if answer.ok:
                return answer.result
            error = str(answer.error)
            if not _OUTAGE.search(error):
                raise Refusal(f"I'm sorry, that didn't go through. {error}")
            if not _NOT_TAKEN_UP.search(error) and landed():
                return None
        raise Handoff("system_down", f"{tool} failed twice: {error}")
