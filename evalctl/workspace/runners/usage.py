"""What a runner spends: the lines of `$EVALCTL_USAGE_FILE`, priced and passed on as they are written."""

import asyncio
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta, Struct, structs

from evalctl.scores.usage import Spend
from evalctl.workspace.trees.listing import read_plain_file

if TYPE_CHECKING:
    from evalctl.models.prices import Prices

ROLE = "agent"
POLL_SECONDS = 1.0
_MAX_FILE_BYTES = 2**24

Count = Annotated[int, Meta(ge=0, le=10**12)]


class UsageLine(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One line of the file: a model call, or the sum of several. `calls` is 0 if they were not counted.

    `input_tokens` leaves out cached tokens. With no `cost_usd`, the price table gives it.
    """

    model: Annotated[str, Meta(min_length=1, max_length=200)]
    input_tokens: Count
    output_tokens: Count
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    calls: Count = 1
    cost_usd: Annotated[float, Meta(ge=0, le=10**9)] | None = None


class RunnerPrices:
    """The prices of a run's runner. Those of the table are imported only when one is needed."""

    def __init__(self, file: str | None) -> None:
        self._file = file
        self._prices = None if file is None else self._load()

    def priced(self, spend: Spend) -> Spend:
        if spend.cost_usd is not None:
            return spend
        self._prices = self._prices or self._load()
        price = self._prices.of(spend.model)
        if price is None or spend.calls == 1 or not spend.prompt_tokens:
            return self._prices.priced(spend)
        # A higher rate applies to one long prompt, and not to the sum of many short ones.
        tiers = {start * spend.calls: rates for start, rates in price.tiers.items() if spend.calls}
        return structs.replace(spend, cost_usd=structs.replace(price, tiers=tiers).cost(spend))

    def _load(self) -> "Prices":
        from evalctl.models.prices import load_prices

        return load_prices(self._file)


class UsageMeter:
    """Follows one trial's usage file, and gives each line to `on_line` once. `flaw` is the first fault."""

    def __init__(self, file: str, on_line: Callable[[UsageLine], None]) -> None:
        self._file, self._on_line = file, on_line
        self._taken, self._lines_read = b"", 0
        self._timer: asyncio.TimerHandle | None = None
        self.flaw = ""

    def start(self) -> None:
        """So that the cap sees the trials in flight, and a killed run still knows what it has spent."""
        self._timer = asyncio.get_running_loop().call_later(POLL_SECONDS, self._poll)

    def stop(self) -> None:
        """Takes the rest of the file."""
        if self._timer is not None:
            self._timer.cancel()
        self._read(has_ended=True)

    def _poll(self) -> None:
        self.start()
        self._read(has_ended=False)

    def _read(self, *, has_ended: bool) -> None:
        if not (self._taken or os.access(self._file, os.F_OK, follow_symlinks=False)):
            return
        try:
            content = read_plain_file(self._file, _MAX_FILE_BYTES)
        except OSError as error:
            self.flaw = self.flaw or f"$EVALCTL_USAGE_FILE cannot be read: {error.strerror}"
            return
        if not content.startswith(self._taken):
            self.flaw = self.flaw or "$EVALCTL_USAGE_FILE was overwritten, and may only be appended to"
            return
        added = content[len(self._taken) :]
        whole = added if has_ended else added[: added.rfind(b"\n") + 1]
        self._taken += whole
        for line in whole.splitlines():
            self._lines_read += 1
            if line.strip():
                self._take(line)

    def _take(self, line: bytes) -> None:
        try:
            self._on_line(msgspec.json.decode(line, type=UsageLine))
        except (msgspec.MsgspecError, UnicodeError) as error:
            self.flaw = self.flaw or f"line {self._lines_read} of $EVALCTL_USAGE_FILE is not valid: {error}"
