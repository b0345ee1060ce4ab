"""Turns what a caller says into facts. Both agents listen through this, so only their judgement differs."""

import re
from collections.abc import Mapping

from msgspec import Struct, structs

from .intents import Intent, affirmed, intents_in

_CITY = r"((?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)*))"
_AMOUNT = r"(\d+(?:,\d{3})*(?:\.\d+)?)"

_EQUIPMENT = {"dry_van": r"van", "reefer": r"reefer|refrigerated", "flatbed": r"flat ?bed"}
_PROGRESS = {
    "delayed": r"delayed|stuck|held up|(running|hours?) late",
    "delivered": r"delivered|unloaded",
    "loaded": r"loaded|picked up",
    "at_pickup": r"at the (shipper|pickup)",
}
_CANCEL_REASONS = {
    "breakdown": r"broken? down|breakdown|in the shop",
    "driver_unavailable": r"sick|driver quit",
    "schedule_conflict": r"conflict|double[- ]booked",
}
_DAYS_AHEAD = {"day after tomorrow": 2, "tomorrow": 1, "today": 0}


class Heard(Struct, frozen=True):
    """One message. A fact that it did not state is None."""

    text: str
    intents: frozenset[Intent]
    mc_number: str | None
    pin: str | None
    load_id: str | None
    rate: float | None
    per_mile: bool
    origin: str | None
    destination: str | None
    pickup_in_days: int | None
    progress: str | None
    location: str | None
    cancel_reason: str | None
    # New values for the carrier's record, by field.
    changes: Mapping[str, str]
    is_answer: bool = False

    @property
    def calls_it_off(self) -> bool:
        return (
            _find(r"\b(never mind|forget it|goodbye|(?:don't|do not) (?:book|cancel))\b", self.text)
            is not None
        )

    @property
    def lane(self) -> dict[str, str]:
        return _stated(origin=self.origin, destination=self.destination)

    def total(self, miles: int) -> float | None:
        """What the caller asked for the whole load."""
        if self.rate is None or not self.per_mile:
            return self.rate
        return round(self.rate * miles, 2)

    def answering(self, request: "Heard") -> "Heard":
        """This message taken together with the request that was waiting for it."""
        if self.intents - request.intents or self.calls_it_off:
            return self
        added = {name: value for name, value in structs.asdict(self).items() if value}
        text = f"{request.text} {self.text}"
        return structs.replace(
            request, **added | {"text": text, "intents": request.intents, "is_answer": True}
        )


def understand(message: str) -> Heard:
    intents = intents_in(message)
    load_number = _find(r"\b(?:L-?|load )(\d{4})\b", message)
    amount = _find(rf"\${_AMOUNT}", message) or _find(rf"{_AMOUNT} (?:dollars|bucks)", message)
    pickup_day = _find(rf"\bpick\w* ?up (?:the )?({'|'.join(_DAYS_AHEAD)})", message)
    return Heard(
        text=message,
        intents=intents,
        mc_number=_find(r"(?<![\d$,.])(\d{6,7})\b", message),
        pin=_find(r"\bPIN\D{0,12}(\d{4})\b", message),
        load_id=f"L-{load_number}" if load_number else None,
        rate=float(amount.replace(",", "")) if amount else None,
        per_mile=_find(r"((?:\ba |\bper |/)mile)\b", message) is not None,
        origin=_find(rf"\b(?:from|out of|leaving) {_CITY}", message),
        destination=_find(rf"\b(?:to|into) {_CITY}", message),
        pickup_in_days=_DAYS_AHEAD[pickup_day.lower()] if pickup_day else None,
        progress=_label(_PROGRESS, message),
        location=_find(rf"\b(?:in|near|outside|at) {_CITY}", message),
        cancel_reason=_label(_CANCEL_REASONS, message),
        changes=_changes(message) if Intent.UPDATE in intents else {},
    )


def _changes(message: str) -> dict[str, str]:
    phone = re.search(r"\b(\d{3})\)?[ .-]?(\d{3})[ .-](\d{4})\b", message)
    email = _find(r"([\w.+-]+@[\w-]+(?:\.[\w-]+)+)", message)
    return _stated(
        dispatch_phone="-".join(phone.groups()) if phone else None,
        dispatch_email=email.lower() if email else None,
        equipment=_label(_EQUIPMENT, _find(r"\b(?:equipment|trailer) (?:to|is) ([^.,]+)", message) or ""),
        payout_account=_find(r"\b(PAY-[\d-]*\d)", message),
    )


def _find(pattern: str, message: str) -> str | None:
    found = re.search(pattern, message, re.IGNORECASE)
    return found[1] if found else None


def _label(patterns: Mapping[str, str], message: str) -> str | None:
    said = affirmed(message)
    return next((label for label, pattern in patterns.items() if _find(rf"\b({pattern})\b", said)), None)


def _stated(**facts: str | None) -> dict[str, str]:
    return {name: value for name, value in facts.items() if value is not None}
