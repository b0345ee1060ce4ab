"""A trial's journal: what its attempts have paid for so far, kept until the trial has ended."""

import os
import time
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from evalctl.files.store import UNREADABLE, append_bytes, decode_json, encode_line, flush
from evalctl.runs.ledger import Ledger

# Work that spent nothing, or took less than this, is cheaper to redo after a power cut than to flush.
WORTH_FLUSHING_SECONDS = 1
# After this many attempts that died without getting further, the journal may be what leads to the crash.
_FRUITLESS_ATTEMPTS = 3


class Journal:
    """Where an attempt asks before each paid call, and keeps the answer. This one keeps nothing.

    `earlier` is what the trial's earlier attempts kept, by key. `is_lost` says that they paid for something,
    and left no journal.
    """

    earlier: Mapping[str, str] = {}
    is_lost = has_cap = False

    async def may_call(self) -> bool:
        """False once the run has reached its cap."""
        return True

    async def keep(self, key: str, value: str) -> None:
        """Returns once the value is on the disk of the process that writes the run. Raises OSError."""


class _Entry(Struct, frozen=True):
    """One line of a journal's file."""

    attempt: int
    key: str
    value: str


class JournalFile(Journal):
    """The journal of one attempt, in the process that writes the run.

    `has_paid` says that the ledger holds earlier calls of the trial.
    """

    def __init__(self, file: str, attempt: int, ledger: Ledger, *, has_paid: bool = False) -> None:
        self._file, self._attempt, self._ledger = file, attempt, ledger
        self._flushed_at = time.monotonic()
        self._flushing: Awaitable[None] | None = None
        self.earlier = {entry.key: entry.value for entry in _entries(file)}
        self.is_lost = has_paid and not self.earlier
        self.has_cap = ledger.cap is not None

    async def may_call(self) -> bool:
        return not self._ledger.has_reached_cap

    async def keep(self, key: str, value: str) -> None:
        # The cost goes first: a reply that is replayed is never counted again.
        self._ledger.flush()
        # Each entry starts its own line, so that one torn by a crash cannot damage the next.
        line = b"\n" + encode_line(_Entry(self._attempt, key, value))
        try:
            append_bytes(self._file, line)
        except FileNotFoundError:
            Path(self._file).parent.mkdir(exist_ok=True)
            append_bytes(self._file, line)
        if time.monotonic() - self._flushed_at >= WORTH_FLUSHING_SECONDS:
            await self._start_flush()

    async def _start_flush(self) -> None:
        """The trial goes on meanwhile, and hears of a failure at its next flush.

        Nobody waits for the last one. If that fails, a power cut costs at most the calls that it covered.
        """
        import asyncio  # Verbs that run no trial start faster without it.

        flushing = asyncio.create_task(flush(self._file))
        flushing.add_done_callback(lambda task: task.cancelled() or task.exception())  # Or asyncio logs it.
        earlier, self._flushing, self._flushed_at = self._flushing, flushing, time.monotonic()
        if earlier is not None:
            await earlier


def discard_journal(file: str) -> None:
    if os.access(file, os.F_OK):
        Path(file).unlink()


def is_stuck(file: str, attempt: int) -> bool:
    """Whether the attempts up to this one have long added nothing to the journal."""
    last_to_add = max((entry.attempt for entry in _entries(file)), default=attempt)
    return attempt - last_to_add >= _FRUITLESS_ATTEMPTS


def _entries(file: str) -> Iterator[_Entry]:
    if os.access(file, os.F_OK):
        with Path(file).open("rb") as lines:
            for line in lines:
                with suppress(*UNREADABLE):
                    yield decode_json(line, _Entry)
