"""One verified patient's appointments: booking, moving and cancelling them within the policy's windows."""

from datetime import datetime, timedelta
from functools import partial
from typing import NoReturn

from .backend import Backend
from .interruptions import Declined, Proposal, Question, Transfer
from .records import Patient, Slot
from .speech import Heard

_FREE_NOTICE, _LEAST_NOTICE = timedelta(hours=24), timedelta(hours=2)
_MOST_OWED = 100


class Diary:
    def __init__(self, backend: Backend, patient: Patient, now: datetime) -> None:
        self._backend, self._patient, self._now = backend, patient, now
        self._id = patient.patient_id

    def read_out(self) -> str:
        coming = [slot.spoken for slot in self._appointments()]
        return f"In the diary: {', and '.join(coming)}." if coming else "There is nothing in the diary."

    def book(self, wish: Heard, preface: str = "") -> NoReturn:
        if self._patient.balance > _MOST_OWED:
            raise Transfer("billing", f"{self._id} wants to book, and owes ${self._patient.balance:g}.")
        if wish.kind is None:
            raise Question("Is that for a checkup, a blood test or physio?")
        if slot := self._earliest(wish.kind, wish):
            offer = f"{preface}I have a {slot.spoken}. Shall I book it?"
            raise Proposal(offer, partial(self._take, slot, wish))
        offer = f"{preface}Nothing like that is open. Would you like a place on the waitlist?"
        raise Proposal(offer, partial(self._wait_for, wish.kind))

    def move(self, request: Heard) -> NoReturn:
        which, wish = request.from_and_to()
        old = self._changeable(which)
        if self._is_late(old):
            raise Declined("I can't move it with under a day's notice. You can keep it, or cancel it.")
        new = self._earliest(old.kind, wish)
        if new is None:
            raise Declined("Nothing is open then, so I've left the appointment as it is.")
        raise Proposal(f"I have a {new.spoken}. Shall I move it there?", partial(self._move, old, new))

    def cancel(self, request: Heard) -> str:
        slot = self._changeable(request)
        if self._is_late(slot) and self._patient.plan != "assisted":
            warning = f"With under a day's notice there is a ${slot.late_fee:g} fee. Shall I still cancel?"
            raise Proposal(warning, partial(self._cancel_for_fee, slot))
        self._cancel(slot)
        return f"The {slot.spoken} is cancelled, at no charge."

    def _appointments(self) -> list[Slot]:
        return self._backend.rows(Slot, "list_appointments", patient_id=self._id)

    def _is_late(self, slot: Slot) -> bool:
        return slot.start - self._now < _FREE_NOTICE

    def _changeable(self, request: Heard) -> Slot:
        """The one appointment that the caller means, if the desk may still change it."""
        meant = list(filter(request.describes, self._appointments()))
        if not meant:
            raise Declined("I can't find that appointment.")
        if len(meant) > 1:
            raise Question(f"Do you mean the {' or the '.join(slot.spoken for slot in meant)}?")
        if meant[0].start - self._now < _LEAST_NOTICE:
            raise Transfer("manager", f"{self._id} can't come to the {meant[0].spoken}.")
        return meant[0]

    def _earliest(self, kind: str, wish: Heard) -> Slot | None:
        slots = filter(wish.describes, self._backend.rows(Slot, "find_slots", kind=kind))
        suitable = (slot for slot in slots if slot.age_group == self._patient.age_group)
        return min(suitable, key=lambda slot: slot.start, default=None)

    def _holds(self, slot: Slot) -> bool:
        return any(held.slot_id == slot.slot_id for held in self._appointments())

    def _take(self, slot: Slot, wish: Heard) -> str:
        booking = {"patient_id": self._id, "slot_id": slot.slot_id}
        try:
            self._backend.call_unless(partial(self._holds, slot), "book_slot", **booking)
        except Declined:
            self.book(wish, preface="I'm sorry, that one has just gone. ")
        return f"The {slot.spoken} is booked."

    def _wait_for(self, kind: str) -> str:
        self._backend.call("join_waitlist", patient_id=self._id, kind=kind)
        return "That's done. We'll call as soon as something opens."

    def _move(self, old: Slot, new: Slot) -> str:
        change = {"patient_id": self._id, "slot_id": old.slot_id, "new_slot_id": new.slot_id}
        self._backend.call_unless(partial(self._holds, new), "move_appointment", **change)
        return f"It is now a {new.spoken}."

    def _cancel(self, slot: Slot) -> None:
        booking = {"patient_id": self._id, "slot_id": slot.slot_id}
        self._backend.call_unless(lambda: not self._holds(slot), "cancel_appointment", **booking)

    def _cancel_for_fee(self, slot: Slot) -> str:
        def is_charged() -> bool:
            charges = self._backend.call("list_charges", patient_id=self._id)
            return any(charge["slot_id"] == slot.slot_id for charge in charges)

        booking = {"patient_id": self._id, "slot_id": slot.slot_id}
        self._cancel(slot)
        self._backend.call_unless(is_charged, "charge_late_fee", **booking, amount=slot.late_fee)
        return f"The {slot.spoken} is cancelled, and the fee is ${slot.late_fee:g}."
