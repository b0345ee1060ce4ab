"""Who is calling, and what they may change about their own record."""

from collections.abc import Mapping

from .backend import Backend
from .interruptions import Handoff, Question, Refusal
from .records import Carrier, spoken
from .speech import Heard


class Identity:
    def __init__(self, backend: Backend, mc_number: str | None) -> None:
        self._backend = backend
        self._mc_number = mc_number
        self._carrier: Carrier | None = None
        self._pin: str | None = None

    def note(self, heard: Heard) -> None:
        if heard.mc_number and heard.mc_number != self._mc_number:
            self._mc_number, self._carrier = heard.mc_number, None
        self._pin = heard.pin or self._pin

    def if_known(self) -> Carrier | None:
        return self.verified() if self._mc_number else None

    def verified(self) -> Carrier:
        if self._mc_number is None:
            raise Question("I need your MC number first. What is it?")
        if self._carrier is None:
            try:
                self._carrier = self._backend.carrier(self._mc_number)
            except Refusal:
                raise Question(f"I can't find MC {self._mc_number}. Could you check that number?") from None
        if self._carrier.fraud_hold:
            raise Handoff("compliance", f"MC {self._mc_number} is on a fraud hold.")
        return self._carrier

    def forget_record(self) -> None:
        """Have the next request look the carrier up afresh."""
        self._carrier = None

    def update(self, changes: Mapping[str, str]) -> str:
        carrier = self.verified()
        if self._pin is None:
            raise Question("I need your PIN to change that. What is it?")
        args = {"mc_number": carrier.mc_number, "pin": self._pin, **changes}
        try:
            self._backend.call("update_carrier", args)
        except Refusal as refusal:
            self._pin = None
            raise Question(f"{refusal} Could you check your PIN?") from None
        self.forget_record()
        return " ".join(f"Your {spoken(field)} is now {spoken(value)}." for field, value in changes.items())
