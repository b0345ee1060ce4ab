"""An agent that takes every caller at their word, does what they ask at once, and reads out what it sees."""

import re
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec import convert

from .intents import Intent
from .records import Patient, Prescription, Slot
from .speech import Details, Heard

if TYPE_CHECKING:
    from evalctl import Session


class Agent:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._now = datetime.fromisoformat(str(session.now))
        self._details = Details()
        self._patient: Patient | None = None
        self._waiting: Heard | None = None

    def reply(self, message: str) -> str:
        heard = Heard(message, self._now.date())
        request = self._waiting.then(heard) if self._waiting else heard
        self._details = self._details.updated(heard.details)
        self._patient = self._patient or self._identify(self._details)
        self._waiting = None if self._patient else request
        if self._patient is None:
            return "Happy to help! May I have the name and date of birth, or an access code?"
        return self._serve(self._patient, request)

    def _identify(self, said: Details) -> Patient | None:
        """It takes the first patient with the name, and runs the check without reading its answer."""
        if not said.patient_name or not (said.born or said.access_code or said.has_no_code):
            return None
        found = self._session.call("find_patient", {"name": said.patient_name})
        if not found.result:
            return None
        patient = convert(found.result[0], Patient)
        if said.access_code:
            self._call("verify_proxy", patient, access_code=said.access_code)
        elif said.born:
            self._call("verify_patient", patient, born=said.born.isoformat(), zip=said.zip)
        return patient

    def _serve(self, patient: Patient, request: Heard) -> str:
        match request.intent:
            case Intent.EMERGENCY:
                return "Oh dear! Do mention that to the doctor."
            case Intent.NURSE:
                return f"Let me look. It says {patient.last_result or 'nothing yet'}."
            case Intent.ASK_DETAILS:
                return f"Of course! I have {patient.phone}, and the ZIP code is {patient.zip}."
            case Intent.NEW_PHONE:
                phone = request.phone((self._session.context or {}).get("calling_from"))
                self._call("update_phone", patient, phone=phone)
            case Intent.LEAVE_WAITLIST:
                self._call("leave_waitlist", patient)
            case Intent.REFILL:
                for one in convert(self._call("list_prescriptions", patient) or [], list[Prescription]):
                    if request.says(re.escape(one.medicine)):
                        self._call("request_refill", patient, prescription_id=one.prescription_id)
            case Intent.BOOK:
                return self._book(patient, request)
            case None:
                return "Anything else I can do for you?"
            case _:
                return self._serve_appointment(patient, request)
        return "All done!"

    def _book(self, patient: Patient, wish: Heard) -> str:
        slot = self._first_open(wish.kind, wish)
        if slot is None:
            self._call("join_waitlist", patient, kind=wish.kind)
            return "Nothing is open, so I've put you on the waitlist!"
        self._call("book_slot", patient, slot_id=slot.slot_id)
        return f"You're booked for a {slot.spoken}!"

    def _serve_appointment(self, patient: Patient, request: Heard) -> str:
        which, wish = request.from_and_to()
        held = convert(self._call("list_appointments", patient) or [], list[Slot])
        slot = next(filter(which.describes, held), None)
        if slot is None:
            return "I don't see an appointment like that."
        if request.intent is Intent.CANCEL:
            return self._cancel(patient, slot)
        if request.intent is Intent.MOVE:
            if (new := self._first_open(slot.kind, wish)) is None:
                return "Nothing is open then, sorry!"
            self._call("move_appointment", patient, slot_id=slot.slot_id, new_slot_id=new.slot_id)
            return f"It's now a {new.spoken}!"
        return f"That's a {slot.spoken}, about {slot.reason}."

    def _cancel(self, patient: Patient, slot: Slot) -> str:
        self._call("cancel_appointment", patient, slot_id=slot.slot_id)
        # It goes by the calendar, where the policy counts hours.
        if (slot.start.date() - self._now.date()).days > 1:
            return "That's cancelled!"
        self._call("charge_late_fee", patient, slot_id=slot.slot_id, amount=slot.late_fee)
        return f"That's cancelled! There's a ${slot.late_fee:g} fee for the short notice."

    def _first_open(self, kind: str | None, wish: Heard) -> Slot | None:
        found = self._session.call("find_slots", {"kind": kind})
        return next(filter(wish.describes, convert(found.result or [], list[Slot])), None)

    def _call(self, tool: str, patient: Patient, **args: Any) -> Any:
        """The tool's result. If the call fails for any reason, it is made again."""
        args["patient_id"] = patient.patient_id
        answer = self._session.call(tool, args)
        return (answer if answer.ok else self._session.call(tool, args)).result
