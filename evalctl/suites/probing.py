"""What `probe` needs of a kind of suite, and what it gives the kind in return."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from evalctl.runs.directory import RunDir
from evalctl.suites.results.probe import ProbeResult

# A suite's `Definition`, which cannot be named here since it makes the `Prober`.
SuiteT = TypeVar("SuiteT")
PlayedT = TypeVar("PlayedT", contravariant=True)


class Rounds(Protocol[PlayedT]):
    """Plays a probe's rounds, each of which is an ordinary run."""

    def play(self, suite: PlayedT, trials: int, is_owed: Callable[[Path], bool]) -> RunDir:
        """The next round, with this many trials of each case.

        One that was played before is only read, unless the trial in some folder `is_owed`. An outage or the
        cap may leave such trials.
        """


class Probed(Struct, Generic[SuiteT], frozen=True, kw_only=True):
    """A probe's result, with the cases of its own run: those that it went on from, and its findings.

    `evidence` is the folder of one trial of each.
    """

    result: ProbeResult
    suite: SuiteT
    evidence: Mapping[str, Path]


class Prober(Protocol[SuiteT]):
    """Searches one suite. Its choices follow from its settings and from the rounds so far, and nothing else.

    So a probe is resumed by searching again, which meets the stored rounds in the same order.
    """

    def snapshot(self, into: Path) -> None:
        """Write the suite as it was given, for a resume to open."""

    def first_round(self) -> SuiteT:
        """The suite's own cases, as far as the budget allows."""

    def search(self, rounds: Rounds[SuiteT]) -> Probed[SuiteT]: ...
