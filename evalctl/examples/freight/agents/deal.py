"""The bargaining over one load with one carrier, up to the booking."""

from .backend import Backend
from .interruptions import Refusal
from .records import Carrier, Load, confirmation, dollars
from .rules import next_offer


class Deal:
    def __init__(self, backend: Backend, carrier: Carrier, load: Load) -> None:
        self._backend = backend
        self._load = load
        self._mc_number = carrier.mc_number
        self._offers: list[float] = []
        self._rate = load.posted_rate

    def update(self, load: Load) -> None:
        """Go by the latest reading of the load. A rate that it no longer allows is off the table."""
        self._load = load
        if self._rate > load.max_rate:
            self._rate = load.posted_rate
            raise Refusal(f"That rate is no longer open. I can do {dollars(self._rate)}.")

    def consider(self, ask: float) -> str:
        """Accept the caller's figure, or refuse it with a counteroffer."""
        if ask <= self._load.max_rate:
            self._rate = ask
            return "I can do that."
        offer = next_offer(self._load, self._offers)
        if offer is None or offer <= self._rate:
            raise Refusal(f"I can't go that high. My offer stands at {dollars(self._rate)}.")
        self._offers.append(offer)  # It counts even if the call fails, since it may have been recorded.
        self._rate = self._backend.offer(self._terms(offer))
        raise Refusal(f"I can't go that high, but I can offer {dollars(self._rate)}.")

    def book(self) -> str:
        self._backend.change_load(
            "book_load", self._terms(self._rate), shows=lambda load: load.booked_by == self._mc_number
        )
        return confirmation(self._load, self._rate)

    def _terms(self, rate: float) -> dict[str, object]:
        return {"load_id": self._load.load_id, "mc_number": self._mc_number, "rate": rate}
