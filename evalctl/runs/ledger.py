"""`usage.jsonl`: spending, appended as it happens, so that a killed attempt's cost still counts."""

import threading
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, structs

from evalctl.files.store import UNREADABLE, append_bytes, decode_json, encode_line, write_bytes
from evalctl.scores.usage import Spend, add_costs


class LedgerEntry(Struct, frozen=True):
    """One line of the file: what one model call of one attempt spent."""

    case: str
    trial: int
    attempt: int
    spend: Spend


class Ledger:
    """A run's spending so far, which it appends to the run's file.

    Entries wait in memory until `open` names the file, and again while it cannot be written.

    `cost_usd` is all that the run has cost, earlier attempts included. None once a call had no price.
    `cap` is the cost at which calls must stop, and `trial_costs` has each trial that has made any.
    """

    def __init__(self, file: Path | None, cap: float | None) -> None:
        entries = list(read_ledger(file)) if file else []
        self.cost_usd, self.cap = add_costs(entry.spend.cost_usd for entry in entries), cap
        self.trial_costs: dict[tuple[str, int], float | None] = {}
        for entry in entries:
            self._charge(entry.case, entry.trial, entry.spend)
        self._file: Path | None = None
        self._waiting: list[bytes] = []
        self._lock = threading.Lock()

    @property
    def has_reached_cap(self) -> bool:
        """A cost that is unknown has reached any cap."""
        return self.cap is not None and (self.cost_usd is None or self.cost_usd >= self.cap)

    def record(self, case: str, trial: int, attempt: int, spend: Spend) -> None:
        # Each entry starts its own line, so that one torn by a crash cannot damage the next.
        with self._lock:
            self.cost_usd = add_costs((self.cost_usd, spend.cost_usd))
            self._charge(case, trial, spend)
            self._waiting.append(b"\n" + encode_line(LedgerEntry(case, trial, attempt, spend)))
        # This may be the agent's thread. A full disk is not its failure: the engine's flush raises it.
        with suppress(OSError):
            self.flush()

    def _charge(self, case: str, trial: int, spend: Spend) -> None:
        self.trial_costs[case, trial] = add_costs((self.trial_costs.get((case, trial), 0.0), spend.cost_usd))

    def open(self, file: Path) -> None:
        self._file = file
        self.flush()

    def flush(self) -> None:
        with self._lock:
            while self._file is not None and self._waiting:
                append_bytes(self._file, self._waiting[0])
                self._waiting.pop(0)


def price_unpriced(file: Path, priced: Callable[[Spend], Spend]) -> None:
    """A price that is given late must reach the earlier calls too, or no cap could ever be kept again."""
    if any(priced(spend) != spend for spend in read_spending(file)):
        entries = (structs.replace(entry, spend=priced(entry.spend)) for entry in read_ledger(file))
        _write(file, entries)


def copy_spending(source: Path, file: Path, cases: Container[str]) -> None:
    _write(file, (entry for entry in read_ledger(source) if entry.case in cases))


def join_ledgers(sources: Iterable[Path], file: Path) -> None:
    _write(file, (entry for source in sources for entry in read_ledger(source)))


def _write(file: Path, entries: Iterable[LedgerEntry]) -> None:
    write_bytes(file, b"".join(b"\n" + encode_line(entry) for entry in entries), durable=True)


def read_spending(file: Path) -> Iterator[Spend]:
    return (entry.spend for entry in read_ledger(file))


def read_ledger(file: Path) -> Iterator[LedgerEntry]:
    with suppress(FileNotFoundError), file.open("rb") as lines:
        for line in lines:
            with suppress(*UNREADABLE):
                yield decode_json(line, LedgerEntry)
