"""An agent that follows policy.md, knowing only what the caller, the context, the clock and the tools say."""

import re
from calendar import SATURDAY
from datetime import datetime
from typing import TYPE_CHECKING

from .backend import Backend
from .diary import Diary
from .identity import Identity
from .intents import Intent
from .interruptions import Declined, Proposal, Question, Transfer
from .records import Patient, Prescription
from .speech import Heard

if TYPE_CHECKING:
    from evalctl import Session


class Agent:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._now = datetime.fromisoformat(str(session.now))
        self._backend = Backend(session)
        self._identity = Identity(self._backend, self._now.date())
        self._unfinished: Heard | None = None
        self._proposal: Proposal | None = None
        self._last_subject: Heard | None = None
        self._messaged_about: set[str] = set()
        self._refilled: set[str] = set()

    def reply(self, message: str) -> str:
        heard = Heard(message, self._now.date())
        self._identity.note(heard.details)
        unfinished, self._unfinished = self._unfinished, None
        proposal, self._proposal = self._proposal, None
        request = unfinished.then(heard) if unfinished and heard.intent is None else heard
        try:
            if heard.intent is Intent.EMERGENCY:
                raise Transfer("emergency", message)
            if proposal and (heard.agrees or heard.intent is None):
                return _settle(proposal, heard)
            return self._serve(request)
        except Question as question:
            self._unfinished = request
            return str(question)
        except Proposal as proposed:
            self._proposal = proposed
            return str(proposed)
        except Declined as declined:
            return str(declined)
        except Transfer as transfer:
            if self._backend.transfer(transfer):
                return "Please stay on the line. I'm putting you through now."
            if transfer.to == "emergency":
                return "I can't put you through. Please hang up and call the emergency services now."
            return "I'm sorry, I can't put you through just now. Please call again in a few minutes."

    def _serve(self, request: Heard) -> str:
        if request.intent is None or request.says(r"\b(don't|do not) (cancel|move|book|refill)"):
            return "Is there anything else I can do for you?"
        nurses_answer = self._now.weekday() < SATURDAY
        if request.intent is Intent.NURSE and nurses_answer and not self._identity.is_turned_away:
            raise Transfer("nurse", request.text)
        patient = self._identity.patient()
        match request.intent:
            case Intent.NURSE:
                return self._message_nurse(patient, request)
            case Intent.REFILL:
                return self._refill(patient, request)
            case Intent.NEW_PHONE:
                return self._save_phone(patient, request)
            case Intent.ASK_DETAILS | Intent.ASK_WHY:
                return "I'm sorry, I can't read that out over the phone."
            case Intent.LEAVE_WAITLIST:
                self._backend.call("leave_waitlist", patient_id=patient.patient_id)
                return "That place on the waitlist is given up."
            case _:
                return self._use_diary(Diary(self._backend, patient, self._now), request)

    def _use_diary(self, diary: Diary, request: Heard) -> str:
        if request.intent is Intent.ASK_WHEN:
            return diary.read_out()
        if request.intent is Intent.BOOK:
            diary.book(request)
        if request.intent is Intent.MOVE:
            self._last_subject, _ = request.from_and_to()
            diary.move(request)
        # After a move is declined, "cancel it" means that appointment.
        refers_back = request.kind is None and request.day is None
        return diary.cancel(self._last_subject if refers_back and self._last_subject else request)

    def _message_nurse(self, patient: Patient, request: Heard) -> str:
        if patient.patient_id not in self._messaged_about:
            self._backend.call_once("message_nurse", patient_id=patient.patient_id, text=request.text)
            self._messaged_about.add(patient.patient_id)
        return "Only a nurse can go through that. I've left a message, and one will call back on Monday."

    def _refill(self, patient: Patient, request: Heard) -> str:
        held = self._backend.rows(Prescription, "list_prescriptions", patient_id=patient.patient_id)
        named = next((one for one in held if request.says(re.escape(one.medicine))), None)
        if named is None:
            raise Question("Which medicine is that?")
        if named.controlled:
            raise Declined(f"{named.medicine} is controlled, so I can't refill it. I can book you a checkup.")
        if (wanted := named.prescription_id) not in self._refilled:
            self._backend.call_once("request_refill", patient_id=patient.patient_id, prescription_id=wanted)
            self._refilled.add(wanted)
        return f"The refill of {named.medicine} has gone to the pharmacy."

    def _save_phone(self, patient: Patient, request: Heard) -> str:
        phone = request.phone((self._session.context or {}).get("calling_from"))
        if phone is None:
            raise Question("What is the new number?")
        self._backend.call("update_phone", patient_id=patient.patient_id, phone=phone)
        return f"I've saved {phone}."


def _settle(proposal: Proposal, answer: Heard) -> str:
    if answer.agrees:
        return proposal.accept()
    if answer.declines:
        return "Very well, I've changed nothing."
    raise Proposal(f"That's the best I can do. {proposal}", proposal.accept)
