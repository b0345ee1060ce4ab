"""World URLs, and the trial to which each leads at the moment."""

import hashlib
import secrets
import threading
from typing import Any, Protocol

from evalctl.contract.words import count
from evalctl.conversation.trials.live import LiveTrial
from evalctl.domain.tools.calls import ToolResult

LATE_CALLS = "late_calls"
# A world URL is this, and then its token.
TOKEN_PREFIX = "/w/"

_SEAL_BYTES = 4


class Switchboard(Protocol):
    """Tells apart the conversations that share one world URL, by the ids that a platform gives its calls."""

    def connect(self, call_id: str | None, trial: LiveTrial | None) -> LiveTrial | ToolResult | None:
        """The trial that a tool call is for, or why it is refused, or None if it is late.

        `trial` is the one that the URL led to when the request began.
        """

    def start_call(self, call_id: str) -> None: ...

    async def end_call(self, call_id: str | None, conversation: Any) -> tuple[int, Any]:
        """The status and the body with which to answer the platform."""


class WorldAddress:
    """One world URL. It leads to at most one trial at a time, and its token says nothing of the task.

    With a `switchboard`, a call's id can lead to another trial.
    """

    def __init__(self, url: str, book: "AddressBook") -> None:
        self.url, self.mcp_url, self.webhook_url = url, f"{url}/mcp", f"{url}/webhook"
        self.trial: LiveTrial | None = None
        self.switchboard: Switchboard | None = None
        self._book = book

    def follow(self, live: LiveTrial) -> None:
        """Lead to this trial, until it is closed."""
        self.trial = live
        live.on_close(lambda: self._leave(live))

    def _leave(self, live: LiveTrial) -> None:
        if self.trial is live:
            self.trial = None
        # The trial that they were meant for is stored already, so the next one to end carries the count.
        if late := self._book.take_late_calls():
            live.note("world", LATE_CALLS, f"{count(late, 'call')} came while no trial was open at the URL.")


class AddressBook:
    """The world URLs of one server. It is shared between the server's thread and the trials'.

    `tokenless` counts the requests that had no token, where one is needed, and `unknown_tokens` those that
    had a wrong one. `refused` counts those that were turned away for their Host or Origin.
    `root` is the address with no token, if there is one.
    """

    def __init__(self) -> None:
        self.tokenless = self.unknown_tokens = self.refused = 0
        self._by_token: dict[str, WorldAddress] = {}
        self.root: WorldAddress | None = None
        self._late, self._lock = 0, threading.Lock()
        self._key, self._base_url = secrets.token_bytes(), ""

    def add(self, base_url: str, token: str | None = None) -> WorldAddress:
        token = token or secrets.token_urlsafe(18)
        address = self._by_token[token] = WorldAddress(f"{base_url}{TOKEN_PREFIX}{token}", self)
        return address

    def add_for(self, base_url: str, live: LiveTrial) -> WorldAddress:
        """An address that is forgotten with its trial. By its token's seal, a late call is still known."""
        self._base_url, token = base_url, self._sealed(secrets.token_urlsafe(18))
        address = self.add(base_url, token)
        address.follow(live)
        live.on_close(lambda: self._by_token.__delitem__(token))
        return address

    def add_root(self, base_url: str) -> WorldAddress:
        """The address with no token."""
        self.root = self.root or WorldAddress(base_url, self)
        return self.root

    def find(self, path: str) -> tuple[WorldAddress | None, str]:
        """The address that a request's path starts with, and the rest of the path."""
        if not path.startswith(TOKEN_PREFIX):
            self.tokenless += self.root is None
            return self.root, path
        token, _, rest = path.removeprefix(TOKEN_PREFIX).partition("/")
        address = self._by_token.get(token)
        if address is None and token == self._sealed(token[: -2 * _SEAL_BYTES]):
            address = WorldAddress(f"{self._base_url}{TOKEN_PREFIX}{token}", self)
        self.unknown_tokens += address is None
        return address, f"/{rest}"

    def _sealed(self, text: str) -> str:
        return text + hashlib.blake2b(text.encode(), key=self._key, digest_size=_SEAL_BYTES).hexdigest()

    def count_late_call(self) -> None:
        with self._lock:
            self._late += 1

    def take_late_calls(self) -> int:
        with self._lock:
            late, self._late = self._late, 0
        return late
