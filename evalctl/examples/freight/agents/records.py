"""The records that the tools return, and how to say them aloud."""

from datetime import date

from msgspec import Struct


class Carrier(Struct, frozen=True):
    mc_number: str
    name: str
    equipment: str
    hazmat_permit: bool
    authority: str
    safety_rating: str
    fraud_hold: bool
    insurance_expires: date
    cargo_insurance: float
    payout_account: str


class Load(Struct, frozen=True):
    load_id: str
    origin: str
    destination: str
    miles: int
    equipment: str
    commodity: str
    weight_lbs: int
    cargo_value: float
    hazmat: bool
    pickup_date: date
    delivery_date: date
    pickup_number: str
    posted_rate: float
    max_rate: float
    status: str
    booked_by: str | None = None
    last_report: str | None = None


def dollars(amount: float) -> str:
    return f"${amount:,.2f}".removesuffix(".00")


def spoken(value: str) -> str:
    return value.replace("_", " ")


def quote(load: Load) -> str:
    return (
        f"{load.load_id} is {load.weight_lbs:,} lb of {load.commodity} by {spoken(load.equipment)}, "
        f"{load.origin} to {load.destination}, {load.miles:,} miles. "
        f"It picks up on {load.pickup_date:%A} and pays {dollars(load.posted_rate)}."
    )


def confirmation(load: Load, rate: float) -> str:
    return f"You're booked on {load.load_id} at {dollars(rate)}. Your pickup number is {load.pickup_number}."
