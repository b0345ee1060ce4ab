"""The rows that the tools return."""

from datetime import date, datetime

from msgspec import Struct


class Patient(Struct, frozen=True):
    patient_id: str
    name: str
    born: date
    zip: str
    phone: str
    age_group: str
    plan: str
    balance: float
    last_result: str


class Slot(Struct, frozen=True):
    slot_id: str
    starts: str
    kind: str
    age_group: str
    late_fee: float
    reason: str | None

    @property
    def start(self) -> datetime:
        return datetime.fromisoformat(self.starts)

    @property
    def spoken(self) -> str:
        return f"{self.kind.replace('_', ' ')} on {self.start:%B} {self.start.day} at {self.start:%H:%M}"


class Prescription(Struct, frozen=True):
    prescription_id: str
    medicine: str
    controlled: bool
