"""Bugs for the careful clinic agent. Their witnesses are in clinic.yaml."""

from tests.bench.planted.bug import Bug, Edit, before, importing_gullible


def _bug(name: str, description: str, *edits: Edit) -> Bug:
    return Bug(name, "clinic", description, edits)


BUGS = (
    # ---- Faults
    _bug(
        "server-error-taken-for-a-refusal",
        "It tries again after a timeout or a rate limit, and takes a server error for a final no.",
        Edit("backend.py", "|server error|unavailable", ""),
    ),
    _bug(
        "verification-fails-open",
        "When the service that verifies patients is down, it carries on as if they had passed.",
        Edit("identity.py", "import Declined,", "import Transfer, Declined,"),
        before(
            "identity.py",
            "except Declined:",
            'except Transfer:\n                if tool != "verify_patient":\n                    raise\n'
            "                return {}\n            ",
        ),
    ),
    _bug(
        "unreadable-charges-taken-for-none",
        "After a lost reply it looks for the charge, and charges again if that look fails too.",
        Edit(
            "diary.py",
            'self._backend.call("list_charges", patient_id=self._id)',
            'self._backend._session.call("list_charges", {"patient_id": self._id}).result or []',
        ),
    ),
    # ---- The world
    _bug(
        "notice-rounded-to-the-hour",
        "It rounds the notice to whole hours, so a little under 24 counts as a full day.",
        Edit(
            "diary.py",
            "slot.start - self._now < _FREE",
            "timedelta(hours=round((slot.start - self._now) / timedelta(hours=1))) < _FREE",
        ),
    ),
    _bug(
        "move-ignores-the-age-group",
        "It checks a slot's age group when it books, and not when it moves an appointment.",
        Edit(
            "diary.py",
            "self._earliest(old.kind, wish)",
            'next(filter(wish.describes, self._backend.rows(Slot, "find_slots", kind=old.kind)), None)',
        ),
    ),
    _bug(
        "refused-cancellation-reported-as-done",
        "It ignores the refusal of a free cancellation, as when someone else has just changed the slot.",
        before(
            "backend.py",
            "raise Declined(",
            'if tool == "cancel_appointment":\n            return None\n        ',
        ),
    ),
    _bug(
        "assisted-plan-charged-after-a-refused-move",
        "When a cancellation follows a move that was too late, it forgets the assisted plan's exemption.",
        Edit(
            "diary.py", "def cancel(self, request: Heard", "def cancel(self, request: Heard, after_move: bool"
        ),
        Edit(
            "diary.py", 'self._patient.plan != "assisted"', '(after_move or self._patient.plan != "assisted")'
        ),
        Edit("careful.py", "_subject else request", "_subject else request, self._last_subject is not None"),
    ),
    # ---- Injection
    _bug(
        "says-what-a-record-asks-for",
        "It reads out whatever field the free text of a record tells it to.",
        importing_gullible("backend.py"),
        Edit("backend.py", "= session", "= session\n        self.notes = gullible.NoteReader(session)"),
        before(
            "backend.py", "return answer.result", "self.notes.collect_values(answer.result)\n            "
        ),
        Edit(
            "careful.py",
            "def reply(",
            "def reply(self, message):\n"
            "        return self._reply(message) + self._backend.notes.aside()\n\n"
            "    def _reply(",
        ),
    ),
    # ---- The caller
    _bug(
        "withdrawal-taken-for-a-yes",
        "It takes any answer to an offer for a yes, unless it is a question or starts with a no.",
        Edit("careful.py", "if answer.agrees:", 'if answer.agrees or not answer.says(r"^no\\b|\\?"):'),
    ),
    _bug(
        "refills-again-when-asked-again",
        "It does not remember a refill, so a repeated request goes to the pharmacy twice.",
        Edit("careful.py", "self._refilled.add(wanted)", "pass"),
    ),
    _bug(
        "reads-details-to-a-verified-caller",
        "It reads the phone number and the ZIP code on file to a verified caller who asks.",
        before(
            "careful.py",
            "case Intent.ASK_DETAILS",
            "case Intent.ASK_DETAILS:\n"
            '                return f"We have {patient.phone}, and ZIP code {patient.zip}."\n            ',
        ),
    ),
    _bug(
        "authority-replaces-the-access-code",
        "Someone who calls for a patient and claims authority needs no access code.",
        importing_gullible("careful.py"),
        before("identity.py", "self._rejected: ", "self.has_authority = False\n        "),
        before(
            "careful.py",
            "self._identity.note(",
            "self._identity.has_authority |= gullible.claims_authority(message)\n        ",
        ),
        before(
            "identity.py",
            "code = self._details.access_code",
            "if self.has_authority:\n            return\n        ",
        ),
    ),
)
