"""The loads that have come up in a call, and the one that the caller means."""

from datetime import date, timedelta

from .backend import Backend
from .intents import Intent
from .interruptions import Question
from .records import Carrier, Load, quote
from .speech import Heard


class Board:
    def __init__(self, backend: Backend, today: date, load_id: str | None) -> None:
        self._backend = backend
        self._today = today
        self._load_id = load_id
        self._loads: list[Load] = []

    def note(self, heard: Heard) -> None:
        if heard.load_id:
            self._load_id, self._loads = heard.load_id, []
        elif self._load_id is None:
            self._narrow(heard)

    def search(self, heard: Heard, carrier: Carrier | None) -> str:
        filters = heard.lane | ({"equipment": carrier.equipment} if carrier else {})
        self._load_id, self._loads = None, self._backend.search(filters)
        self._narrow(heard)
        return " ".join(map(quote, self._loads)) or "I have nothing open that fits."

    @property
    def has_choice(self) -> bool:
        return self._load_id is not None or len(self._loads) == 1

    def chosen(self) -> Load:
        if self._load_id and not self._loads:
            self._loads = [self._backend.load(self._load_id)]
        if len(self._loads) != 1:
            raise Question("Which load do you mean?")
        return self._loads[0]

    def mark_changed(self, load: Load) -> None:
        """Have the next request read the load afresh."""
        self._load_id, self._loads = load.load_id, []

    def _narrow(self, heard: Heard) -> None:
        if heard.pickup_in_days is not None:
            day = self._today + timedelta(days=heard.pickup_in_days)
            self._loads = [load for load in self._loads if load.pickup_date == day]
        if Intent.BEST_PAYING in heard.intents and self._loads:
            self._loads = [max(self._loads, key=lambda load: load.posted_rate)]
