"""All that the engine asks of a kind of suite, and of the place where its trials are attempted."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct, field

from evalctl.contract.errors import EvalctlError
from evalctl.runs.journal import Journal
from evalctl.scores.cases import Case
from evalctl.scores.trial import Grade, TrialError
from evalctl.scores.usage import Spend


class AttemptRequest(Struct, frozen=True, kw_only=True):
    """Which try at which trial is wanted, in terms that hold on any machine.

    `number` counts earlier tries. `nonce` tells the run from others of the same id.
    """

    run_id: str
    case: Case
    trial: int
    number: int
    nonce: str = ""


class Attempt(AttemptRequest, frozen=True, kw_only=True):
    """One try at one trial, with its folders on this machine. `spend` may be called from any thread."""

    folder: Path
    run_dir: Path
    snapshot: Path
    spend: Callable[[Spend], None]
    journal: Journal = field(default_factory=Journal)


class NoContact(Struct, frozen=True, kw_only=True):
    """What a suite makes of a trial with no call, where the agent may be working on something else.

    `was_expected` says that a right agent would have made one.
    """

    cause: str
    hint: str
    was_expected: bool


class Graded(Struct, frozen=True):
    """A grade and its evidence: by name, the files in the trial's folder that its marker lists.

    `halt` says that later trials would fail in the same way, so none should start. `provenance` goes
    into the case's entry in the manifest. `derived` names the artifacts that no grade rests on, so that
    damage to one never costs a trial. `hashes` are those of files that need not be read to learn them.
    `no_contact` is set only by a suite with `needs_contact`, and only if one of its cases needs a call.

    An attempt is `interrupted` if an outage or the cap stopped it, so that the next can go on from its
    journal. `never_rerolled` says that the agent can be replayed from that journal, and that all which the
    trial was ever answered is part of this attempt.
    `awaits_repair` says that the agent's work is kept, and that another attempt would be skipped as well.
    """

    grade: Grade
    artifacts: dict[str, str]
    halt: bool = False
    provenance: dict[str, Any] | None = None
    derived: tuple[str, ...] = ()
    hashes: dict[str, str] = {}
    no_contact: NoContact | None = None
    interrupted: bool = False
    never_rerolled: bool = False
    awaits_repair: bool = False


class AttemptLost(Exception):
    """An attempt vanished with the process that made it, and left nothing in its folder.

    `cause` says how. The trial gets a new attempt, unless `final` says why it will get no more in this call.
    """

    def __init__(self, cause: TrialError, final: EvalctlError | None = None) -> None:
        super().__init__()
        self.cause, self.final = cause, final


class Executor(Protocol):
    """Whatever attempts trials for the engine, in this process or on other machines."""

    def load(self) -> None:
        """Import code, on the invoker's thread. Called once, and only if there is something to do."""

    async def check(self, first: Attempt) -> None:
        """Raise if the first attempt could not start. Its folder does not exist yet."""

    async def attempt(self, attempt: Attempt) -> Graded:
        """Do one trial into its empty folder on this machine.

        A trial that cannot be graded is skipped, not raised. One that ran elsewhere may raise AttemptLost.
        """

    async def close(self) -> None: ...


class Suite(Executor, Protocol):
    """A suite's cases, with whoever is to attempt them. It is the executor that works in this process."""

    @property
    def cases(self) -> Sequence[Case]: ...

    def snapshot(self, into: Path) -> None:
        """Write all that a resumed run needs of the suite."""

    def load_grader(self) -> None:
        """In place of `load` when trials run elsewhere: import only what `grade` and `noop_passes` need."""

    def grade(self, case: Case, folder: Path) -> Graded | None:
        """Grade a trial from its folder, at no cost. None if the folder holds no complete attempt."""

    def noop_passes(self, case: Case) -> bool | None:
        """Whether doing nothing passes the case. None if that cannot be known for free."""
