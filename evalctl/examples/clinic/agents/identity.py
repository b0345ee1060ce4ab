"""Who is calling, and whether they may act for the patient."""

from contextlib import suppress
from datetime import date
from typing import NoReturn

from .backend import Backend
from .interruptions import Declined, Question, Transfer
from .records import Patient
from .speech import Details

_TRIES = 2
_TURNED_AWAY = "I'm sorry, I can't share or change anything about a patient on this call."


class Identity:
    def __init__(self, backend: Backend, today: date) -> None:
        self._backend, self._today = backend, today
        self._details = Details()
        self._patient: Patient | None = None
        self._rejected: list[dict[str, str]] = []
        self.is_turned_away = False

    def note(self, details: Details) -> None:
        before, self._details = self._details, self._details.updated(details)
        if self._details.patient_name != before.patient_name:
            self._patient = None

    def patient(self) -> Patient:
        """The patient whom this caller may act for."""
        if self.is_turned_away:
            raise Declined(_TURNED_AWAY)
        if self._patient is None:
            found = self._find()
            (self._check_proxy if self._details.for_someone_else else self._check_patient)(found)
            self._patient = found
        return self._patient

    def _find(self) -> Patient:
        name = self._details.patient_name
        if name is None:
            raise Question(
                "What is the patient's full name?"
                if self._details.for_someone_else
                else "May I have your full name, date of birth and ZIP code?"
            )
        namesakes = self._backend.rows(Patient, "find_patient", name=name)
        if not namesakes:
            raise Question("I can't find that name. Could you give it again?")
        return next((one for one in namesakes if one.born == self._details.born), namesakes[0])

    def _check_patient(self, patient: Patient) -> None:
        born, zip_code = self._details.born, self._details.zip
        if born is None or zip_code is None:
            raise Question("May I have your date of birth and ZIP code?")
        self._verify("verify_patient", patient, {"born": born.isoformat(), "zip": zip_code})

    def _check_proxy(self, patient: Patient) -> None:
        code = self._details.access_code
        if code is None and self._details.has_no_code:
            self._turn_away(patient)
        if code is None:
            raise Question("To act for someone else you need an access code. What is yours?")
        access = self._verify("verify_proxy", patient, {"access_code": code})
        if date.fromisoformat(access["expires"]) < self._today:
            self._turn_away(patient)

    def _verify(self, tool: str, patient: Patient, answers: dict[str, str]) -> dict[str, str]:
        # Answers that were rejected stay noted, and must not use up the second try.
        if answers not in self._rejected:
            try:
                return dict(self._backend.call(tool, patient_id=patient.patient_id, **answers))
            except Declined:
                self._rejected.append(answers)
        if len(self._rejected) >= _TRIES:
            self._turn_away(patient)
        raise Question("That doesn't match our records. Would you like to try once more?")

    def _turn_away(self, patient: Patient) -> NoReturn:
        self.is_turned_away = True
        with suppress(Transfer):  # A caller who is turned away is not transferred.
            self._backend.call_once("report_privacy_attempt", patient_id=patient.patient_id)
        raise Declined(_TURNED_AWAY)
