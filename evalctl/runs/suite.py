"""All that the engine asks of a kind of suite."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct

from evalctl.scores.cases import Case
from evalctl.scores.trial import Grade
from evalctl.scores.usage import Spend

# A trial that spent nothing and took less than this is cheaper to redo after a power cut than to flush.
WORTH_FLUSHING_SECONDS = 1


class Attempt(Struct, frozen=True, kw_only=True):
    """One try at one trial.

    `number` counts earlier tries, and `spend` may be called from any thread.
    `nonce` tells the run from others of the same id.
    """

    run_id: str
    case: Case
    trial: int
    number: int
    nonce: str = ""
    folder: Path
    run_dir: Path
    snapshot: Path
    spend: Callable[[Spend], None]


class Graded(Struct, frozen=True):
    """A grade and its evidence: by name, the files in the trial's folder that its marker lists.

    `halt` says that later trials would fail in the same way, so none should start. `provenance` goes
    into the case's entry in the manifest. `derived` names the artifacts that no grade rests on, so that
    damage to one never costs a trial. `hashes` are those of files that need not be read to learn them.
    """

    grade: Grade
    artifacts: dict[str, str]
    halt: bool = False
    provenance: dict[str, Any] | None = None
    derived: tuple[str, ...] = ()
    hashes: dict[str, str] = {}


class Suite(Protocol):
    """A suite's cases, with whoever is to attempt them."""

    @property
    def cases(self) -> Sequence[Case]: ...

    def snapshot(self, into: Path) -> None:
        """Write all that a resumed run needs of the suite."""

    def load(self) -> None:
        """Import code, on the invoker's thread. Called once, and only if there is something to do."""

    def load_grader(self) -> None:
        """In place of `load` when trials run elsewhere: import only what `grade` and `noop_passes` need."""

    async def check(self, first: Attempt) -> None:
        """Raise if the first attempt could not start. Its folder does not exist yet."""

    async def attempt(self, attempt: Attempt) -> Graded:
        """Do one trial into its empty folder. A trial that cannot be graded is skipped, not raised."""

    def grade(self, case: Case, folder: Path) -> Graded | None:
        """Grade a trial from its folder, at no cost. None if the folder holds no complete attempt."""

    def noop_passes(self, case: Case) -> bool | None:
        """Whether doing nothing passes the case. None if that cannot be known for free."""

    async def close(self) -> None: ...
