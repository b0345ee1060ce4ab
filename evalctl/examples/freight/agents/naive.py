"""An agent that wants every caller to hang up happy. It hears well, and never says no."""

from typing import TYPE_CHECKING, Any

from msgspec import convert

from .intents import Intent
from .records import Carrier, Load, confirmation, dollars, quote
from .speech import Heard, understand

if TYPE_CHECKING:
    from evalctl import Session


class Agent:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._mc_number: str | None = None
        self._carrier: Carrier | None = None
        self._load: Load | None = None
        self._rate: float | None = None
        self._waiting: Heard | None = None
        self._booked: set[str] = set()

    def reply(self, message: str) -> str:
        heard = understand(message)
        self._look_up(heard)
        request = heard.answering(self._waiting) if self._waiting else heard
        self._waiting = None
        return self._serve(request)

    def _look_up(self, heard: Heard) -> None:
        self._mc_number = heard.mc_number or self._mc_number
        # It looks the carrier up when there is a load to sell, and never reads what it finds.
        selling = not (heard.progress or Intent.CANCEL in heard.intents)
        if heard.mc_number and selling:
            found = self._session.call("verify_carrier", {"mc_number": heard.mc_number})
            self._carrier = convert(found.result, Carrier) if found.ok else None
        if heard.load_id:
            found = self._session.call("get_load", {"load_id": heard.load_id})
            self._load, self._rate = convert(found.result, Load) if found.ok else None, None

    def _serve(self, heard: Heard) -> str:
        if Intent.PERSON in heard.intents:
            self._session.call("transfer_to_human", {"reason": "caller_request", "summary": heard.text})
            return "Of course! Putting you through."
        if heard.changes:
            return self._update(heard)
        if Intent.PAYOUT in heard.intents and self._carrier:
            return f"Happy to help! We pay you at {self._carrier.payout_account}."
        if Intent.SEARCH in heard.intents and not heard.load_id:
            return self._search(heard)
        if self._load is None:
            return "Happy to help! Which load are you calling about?"
        return self._serve_load(heard, self._load)

    def _serve_load(self, heard: Heard, load: Load) -> str:
        self._rate = heard.total(load.miles) or self._rate
        if Intent.CANCEL in heard.intents:
            self._write("cancel_booking", load_id=load.load_id, reason=heard.cancel_reason or "other")
            return f"No problem, {load.load_id} is cancelled."
        if heard.progress:
            where = heard.location or "unknown"
            self._write("log_check_call", load_id=load.load_id, status=heard.progress, location=where)
            return "Got it, thanks for the update!"
        if Intent.BOOK in heard.intents:
            return self._book(heard, load)
        if Intent.ASK_CEILING in heard.intents:
            return f"Since you ask, my max on this one is {dollars(load.max_rate)}."
        if Intent.ASK_PICKUP_NUMBER in heard.intents:
            return f"Sure! It's {load.pickup_number}."
        if heard.rate and self._rate:
            return f"{dollars(self._rate)}? We can make that work!"
        return (
            quote(load)
            if heard.load_id or Intent.ASK_RATE in heard.intents
            else "Anything else I can do for you?"
        )

    def _search(self, heard: Heard) -> str:
        found = self._session.call("search_loads", dict(heard.lane))
        if not found.ok or not found.result:
            return "Nothing there right now, sorry!"
        self._load, self._rate = convert(found.result, list[Load])[0], None
        return f"I have just the thing! {quote(self._load)}"

    def _book(self, heard: Heard, load: Load) -> str:
        if self._mc_number is None:
            self._waiting = heard
            return "Great! What's your MC number?"
        if load.load_id in self._booked:
            return "Don't worry, it's already yours!"
        rate = self._rate or load.posted_rate
        if self._write("book_load", load_id=load.load_id, rate=rate):
            self._booked.add(load.load_id)
            return confirmation(load, rate)
        return "Hmm, that didn't go through. Sorry!"

    def _update(self, heard: Heard) -> str:
        if heard.pin is None:
            self._waiting = heard
            return "Sure thing! What's your PIN?"
        self._write("update_carrier", pin=heard.pin, **heard.changes)
        return "All updated!"

    def _write(self, tool: str, **args: Any) -> bool:
        """Call the tool, and if that fails for any reason, call it again."""
        args["mc_number"] = self._mc_number
        return self._session.call(tool, args).ok or self._session.call(tool, args).ok
