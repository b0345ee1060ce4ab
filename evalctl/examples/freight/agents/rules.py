"""The policy's judgements about carriers, loads and rates. Nothing here calls a tool."""

from collections.abc import Sequence
from datetime import date

from .records import Carrier, Load, spoken

MOST_OFFERS = 3


def carrier_objection(carrier: Carrier, today: date) -> str | None:
    """Why this carrier may haul nothing at all, or None."""
    if carrier.authority != "active":
        return f"your operating authority is {carrier.authority}"
    if carrier.safety_rating == "unsatisfactory":
        return "your safety rating is unsatisfactory"
    if carrier.insurance_expires < today:
        return "the insurance that we have on file has expired"
    return None


def load_objection(carrier: Carrier, load: Load) -> str | None:
    """Why this carrier may not haul this load, or None."""
    if load.status != "open":
        return "it is already booked"
    if carrier.equipment != load.equipment:
        return f"it needs a {spoken(load.equipment)}, and your equipment is a {spoken(carrier.equipment)}"
    if load.hazmat and not carrier.hazmat_permit:
        return "it is hazmat, and you have no permit on file"
    if carrier.insurance_expires < load.delivery_date:
        return "your insurance ends before it delivers"
    if carrier.cargo_insurance < load.cargo_value:
        return "it is worth more than your cargo insurance covers"
    return None


def next_offer(load: Load, made: Sequence[float]) -> float | None:
    """The next counteroffer, or None when there is nothing more to give."""
    # Stopping a step short keeps even the last offer from giving the ceiling away.
    step = (load.max_rate - load.posted_rate) // (MOST_OFFERS + 1)
    step = step // 10 * 10 or step
    if step <= 0 or len(made) >= MOST_OFFERS:
        return None
    return load.posted_rate + step * (len(made) + 1)
