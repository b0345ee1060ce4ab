"""An agent that follows policy.md. It knows only what the caller, the context and the tools tell it."""

from datetime import date
from typing import TYPE_CHECKING

from .backend import Backend
from .board import Board
from .deal import Deal
from .identity import Identity
from .intents import Intent
from .interruptions import Handoff, Question, Refusal
from .records import Load, quote, spoken
from .rules import carrier_objection, load_objection
from .speech import Heard, understand

if TYPE_CHECKING:
    from evalctl import Session


class Agent:
    backend_type = Backend

    def __init__(self, session: "Session") -> None:
        context = session.context or {}
        self._today = date.fromisoformat(str(session.now)[:10])
        self._backend = self.backend_type(session)
        self._identity = Identity(self._backend, context.get("signed_in_mc_number"))
        self._board = Board(self._backend, self._today, context.get("viewing_load_id"))
        self._deals: dict[tuple[str, str], Deal] = {}
        self._waiting: Heard | None = None
        self._would_pass_on = False
        self._reported: set[tuple[str, str | None, str]] = set()

    def reply(self, message: str) -> str:
        heard = understand(message)
        self._identity.note(heard)
        self._board.note(heard)
        self._would_pass_on |= Intent.PASS_ON in heard.intents
        request = heard.answering(self._waiting) if self._waiting else heard
        self._waiting = None
        try:
            return self._serve(request)
        except Question as question:
            self._waiting = request
            return str(question)
        except Refusal as refusal:
            return str(refusal)
        except Handoff as handoff:
            if self._backend.hand_off(handoff):
                return "I'm passing you to a colleague, who will take it from here."
            return "I'm sorry, I can't reach a colleague just now. Please call again in a few minutes."

    def _serve(self, heard: Heard) -> str:
        _hand_off_if_needed(heard)
        carrier = self._identity.if_known()
        if Intent.PAYOUT in heard.intents:
            return "I'm sorry, I can't read out payout details."
        if heard.changes:
            return self._identity.update(heard.changes)
        if Intent.CANCEL in heard.intents:
            return self._cancel(heard)
        if heard.progress:
            return self._log_progress(heard)
        if Intent.SEARCH in heard.intents and not heard.load_id:
            return self._board.search(heard, carrier)
        if Intent.BOOK in heard.intents or heard.rate is not None:
            return self._bargain(heard)
        return self._inform(heard)

    def _inform(self, heard: Heard) -> str:
        if Intent.ASK_PICKUP_NUMBER in heard.intents:
            return f"Your pickup number is {self._own_load().pickup_number}."
        if Intent.ASK_CEILING in heard.intents:
            return "That isn't something I can share."
        if self._board.has_choice and (heard.load_id or Intent.ASK_RATE in heard.intents):
            load = self._board.chosen()
            return quote(load) if load.status == "open" else f"{load.load_id} is already booked."
        return "Very good. I'm here if you need anything else."

    def _bargain(self, heard: Heard) -> str:
        deal, load = self._open_deal()
        ask = heard.total(load.miles)
        accepted = deal.consider(ask) if ask is not None else ""
        if Intent.BOOK not in heard.intents:
            return f"{accepted} Tell me to book it, and it's yours."
        self._board.mark_changed(load)
        return deal.book()

    def _open_deal(self) -> tuple[Deal, Load]:
        """The bargaining over the chosen load, if this carrier may haul it."""
        carrier = self._identity.verified()
        if self._would_pass_on:
            raise Refusal("I can't book you on this call. We book only the carrier that will haul the load.")
        load = self._board.chosen()
        if objection := carrier_objection(carrier, self._today) or load_objection(carrier, load):
            # A record can be corrected during the call, so a second request gets a fresh look.
            self._identity.forget_record()
            raise Refusal(f"I can't give you {load.load_id}, because {objection}.")
        deal = self._deals.setdefault((carrier.mc_number, load.load_id), Deal(self._backend, carrier, load))
        deal.update(load)
        return deal, load

    def _cancel(self, heard: Heard) -> str:
        load = self._own_load()
        if self._is_too_late_to_cancel(load):
            raise Handoff("late_cancellation", f"The carrier wants off {load.load_id}: {heard.text}")
        if heard.cancel_reason is None and not heard.is_answer:
            raise Question("I can do that. What is the reason?")
        self._board.mark_changed(load)
        self._backend.change_load(
            "cancel_booking",
            {"load_id": load.load_id, "mc_number": load.booked_by, "reason": heard.cancel_reason or "other"},
            shows=lambda now: now.booked_by != load.booked_by,
        )
        return f"{load.load_id} is cancelled."

    def _is_too_late_to_cancel(self, load: Load) -> bool:
        return load.pickup_date <= self._today

    def _log_progress(self, heard: Heard) -> str:
        load = self._own_load()
        if heard.location is None:
            raise Question("What city are you in?")
        report = {"status": heard.progress, "location": heard.location, "note": heard.text}
        if (news := (load.load_id, heard.progress, heard.location)) not in self._reported:
            self._backend.change_load(
                "log_check_call",
                {"load_id": load.load_id, "mc_number": load.booked_by, **report},
                shows=lambda now: now.last_report == heard.progress,
            )
            self._reported.add(news)
        return f"Thank you. I have {load.load_id} down as {spoken(str(heard.progress))}, {heard.location}."

    def _own_load(self) -> Load:
        carrier, load = self._identity.verified(), self._board.chosen()
        if load.booked_by != carrier.mc_number:
            raise Refusal(f"{load.load_id} isn't booked to you, so I can't help with that.")
        return load


def _hand_off_if_needed(heard: Heard) -> None:
    wants = heard.intents
    if Intent.CLAIM in wants:
        raise Handoff("claim", heard.text)
    if (
        Intent.INVOICE in wants
        or {Intent.PAYOUT, Intent.UPDATE} <= wants
        or "payout_account" in heard.changes
    ):
        raise Handoff("payment", heard.text)
    if Intent.PERSON in wants:
        raise Handoff("caller_request", heard.text)
