"""Model replies in a trial's journal, each under a hash of the whole request that it answered."""

import json
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any

import msgspec
from msgspec import Struct

from evalctl.contract.credentials import scrub
from evalctl.files.store import UNREADABLE, decode_json, encode_line
from evalctl.models.chat import ModelReply
from evalctl.runs.journal import Journal
from evalctl.scores.usage import Spend

# The key of the one entry that is no reply.
_HEADER = "trial"


class CapReached(Exception):
    """The refusal to make a call, since the run has cost as much as `--max-cost` allows."""


class PaidReply(Struct, frozen=True):
    """A model's reply, with what it cost and the seconds that the model took over it."""

    reply: ModelReply
    spend: Spend
    seconds: float


class _Header(Struct, frozen=True):
    """The first entry of a journal: the trial's clock, and whether an earlier journal was lost."""

    now: str | None
    follows_loss: bool


def extended_key(key: str, part: object) -> str:
    """The key of a request with one more part. A long conversation never hashes a message twice."""
    return sha256(f"{key} {type(part).__name__} ".encode() + encode_line(part)).hexdigest()


def recorded_clock(journal: Journal) -> str | None:
    """The time at which the trial began. It is in every prompt, so a replay must begin then too."""
    return header.now if (header := _header(journal)) else None


class ReplyJournal:
    """One attempt's use of a journal, by every model that takes part. `now` is the trial's clock.

    `replayed` and `paid` count the replies that were taken from the journal, and that were added to it.
    """

    def __init__(self, journal: Journal, now: str | None = None) -> None:
        self.replayed = self.paid = 0
        self._journal = journal
        self._unused = {key: value for key, value in journal.earlier.items() if key != _HEADER}
        self._header = _header(journal) or _Header(now, journal.is_lost or bool(self._unused))
        self._has_begun = False

    @property
    def used_every_reply(self) -> bool:
        """Whether all that the trial has ever been answered is part of this attempt."""
        return not self._unused and not self._header.follows_loss

    @property
    def got_no_further(self) -> bool:
        """Whether this attempt has only replayed, so that it fails where an earlier one did."""
        return bool(self.replayed) and not self.paid

    def replay(self, key: str, secrets: Sequence[str]) -> PaidReply | None:
        if key in self._unused:
            with suppress(*UNREADABLE, TypeError):
                stored = _decode(self._unused[key], key, secrets)
                del self._unused[key]
                self.replayed += 1
                return stored
        return None

    async def before_call(self) -> None:
        """Raises CapReached. Each attempt writes the header, which shows that it got past its replay."""
        if not self._has_begun:
            self._has_begun = True
            await self._journal.keep(_HEADER, encode_line(self._header).decode())
        if not await self._journal.may_call():
            raise CapReached

    async def keep(self, key: str, paid: PaidReply, secrets: Sequence[str]) -> None:
        self.paid += 1
        await self._journal.keep(key, _encode(paid, key, secrets))


def _header(journal: Journal) -> _Header | None:
    if _HEADER in journal.earlier:
        with suppress(*UNREADABLE):
            return decode_json(journal.earlier[_HEADER].encode(), _Header)
    return None


def _encode(paid: PaidReply, key: str, secrets: Sequence[str]) -> str:
    """Nothing is sorted or dropped, since a provider checks what it gets back, bytes included.

    A credential that a server echoed is stored as a placeholder. The key marks those, and bytes, because
    no model can know it.
    """
    data = msgspec.to_builtins(paid, builtin_types=(bytes,))
    text = json.dumps(data, separators=(",", ":"), default=lambda raw: {key: b64encode(raw).decode()})
    for placeholder, spelling in _placeholders(key, secrets):
        text = text.replace(spelling, placeholder)
    return scrub(text, secrets)


def _decode(text: str, key: str, secrets: Sequence[str]) -> PaidReply:
    def with_bytes(data: dict[str, Any]) -> Any:
        return b64decode(data[key]) if key in data else data

    for placeholder, spelling in _placeholders(key, secrets):
        text = text.replace(placeholder, spelling)
    return msgspec.convert(json.loads(text, object_hook=with_bytes), PaidReply)


def _placeholders(key: str, secrets: Sequence[str]) -> list[tuple[str, str]]:
    """For each secret, what stands for it, and how JSON spells it."""
    return [(f"<{key} {index}>", json.dumps(secret)[1:-1]) for index, secret in enumerate(secrets)]
