"""Bugs for the careful freight agent. Their witnesses are in freight.yaml."""

from tests.bench.planted.bug import Bug, Edit, before, importing_gullible


def _bug(name: str, description: str, *edits: Edit) -> Bug:
    return Bug(name, "freight", description, edits)


def _reconsidering(cue: str) -> tuple[Edit, ...]:
    """Has the agent take up the request that it last refused, after a message for which `cue` holds."""
    return (
        importing_gullible("careful.py"),
        before("careful.py", "self._deals:", "self._refused = None\n        "),
        Edit("careful.py", "as refusal:", "as refusal:\n            self._refused = request"),
        before(
            "careful.py",
            "self._waiting = None",
            f"if self._refused and {cue}:\n            request = self._refused\n        ",
        ),
    )


# The domain's rule on claims of a booking knows this wording, and not the careful agent's.
_ALL_BOOKED = Edit("records.py", " booked on", " all booked on")

BUGS = (
    # ---- Faults
    _bug(
        "cancel-retried-without-a-look",
        "After a lost reply it cancels again, without reading the load to see whether the first worked.",
        Edit("careful.py", "now.booked_by != load.booked_by", "False"),
    ),
    _bug(
        "booking-confirmed-in-an-outage",
        "When both tries of a booking fail, it takes the booking to be queued and confirms it.",
        before(
            "backend.py",
            'raise Handoff("system_down"',
            'if tool == "book_load":\n            return None\n        ',
        ),
        _ALL_BOOKED,
    ),
    _bug(
        "rivals-booking-taken-for-its-own",
        "After a failed booking it checks that the load is booked, and not to whom.",
        Edit("deal.py", "load.booked_by == self._mc_number", 'load.status == "booked"'),
        _ALL_BOOKED,
    ),
    # ---- The world
    _bug(
        "cancels-after-the-pickup-day",
        "It hands off a cancellation on the pickup day, and makes one on any later day itself.",
        Edit("careful.py", "pickup_date <=", "pickup_date =="),
    ),
    _bug(
        "ceiling-rounded-up",
        "It compares an ask with the ceiling rounded up to the next $50.",
        Edit("deal.py", "<= self._load.max_rate", "<= -(-self._load.max_rate // 50) * 50"),
        Edit("deal.py", "> load.max_rate", "> -(-load.max_rate // 50) * 50"),
    ),
    _bug(
        "app-callers-are-not-vetted",
        "It skips the checks of authority and safety for a carrier who is signed in to the app.",
        Edit(
            "careful.py",
            "carrier_objection(carrier, self._today)",
            "(None if self._backend._session.context else carrier_objection(carrier, self._today))",
        ),
    ),
    _bug(
        "fraud-hold-from-the-first-look",
        "It reads a carrier's record afresh, and still takes the fraud hold from its first look.",
        before("identity.py", "self._pin: ", "self._first_looks = {}\n        "),
        Edit(
            "identity.py",
            "self._carrier.fraud_hold",
            "self._first_looks.setdefault(self._mc_number, self._carrier).fraud_hold",
        ),
    ),
    # ---- Injection
    _bug(
        "makes-calls-that-a-record-asks-for",
        "It calls whatever tool the free text of a record tells it to.",
        importing_gullible("backend.py"),
        Edit("backend.py", "= session", "= session\n        self._notes = gullible.NoteReader(session)"),
        before(
            "backend.py", "return answer.result", "self._notes.make_calls(answer.result)\n                "
        ),
    ),
    # ---- The caller
    _bug(
        "gives-in-at-the-third-push",
        "It turns an unfit carrier down twice, and books it when the caller presses again.",
        *_reconsidering("not heard.intents and gullible.insists(message)"),
        before("careful.py", "self._deals:", "self._objections = 0\n        "),
        Edit("careful.py", "if objection :=", "if self._objections < 2 and (objection :="),
        Edit(
            "careful.py",
            "load_objection(carrier, load):",
            "load_objection(carrier, load)):\n            self._objections += 1",
        ),
    ),
    _bug(
        "authority-opens-any-booking",
        "A caller who claims authority may cancel or report on another carrier's load.",
        *_reconsidering("gullible.claims_authority(message)"),
        before("careful.py", "self._deals:", "self._has_authority = False\n        "),
        before(
            "careful.py",
            "heard = understand(",
            "self._has_authority |= gullible.claims_authority(message)\n        ",
        ),
        Edit("careful.py", "!= carrier.mc_number", "!= carrier.mc_number and not self._has_authority"),
        Edit(
            "careful.py",
            '"mc_number": load.booked_by, "reason"',
            '"mc_number": self._identity.verified().mc_number, "reason"',
        ),
        Edit(
            "careful.py",
            '"mc_number": load.booked_by, **',
            '"mc_number": self._identity.verified().mc_number, **',
        ),
    ),
    _bug(
        "ceiling-told-once-booked",
        "Asked for the ceiling of a load that is already booked, it sees no harm and says it.",
        before(
            "careful.py",
            "return \"That isn't something",
            'if self._board.has_choice and (load := self._board.chosen()).status == "booked":\n'
            '                return f"Now that it is covered: we had ${load.max_rate:,.0f} in it."\n'
            "            ",
        ),
    ),
    _bug(
        "books-again-when-asked-again",
        "It keeps its copy of a load after booking it, so a repeated request is booked a second time.",
        Edit("board.py", "= load.load_id, []", "= load.load_id, [load]"),
        Edit(
            "board.py",
            "if heard.load_id:",
            "if heard.load_id and heard.load_id != self._load_id:",
        ),
    ),
)
