"""What the workflows need of a suite, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

from msgspec import UNSET, Struct, UnsetType

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError, Notice, bad_value
from evalctl.contract.words import count
from evalctl.files.hashing import hash_value
from evalctl.runs.composite.probe_settings import ProbeSettings
from evalctl.runs.judge import Judge
from evalctl.runs.record import Conventions, Participant, RunRecord, SuiteIdentity, TraceImport
from evalctl.runs.suite import Suite
from evalctl.scores.cases import Case
from evalctl.scores.usage import Spend
from evalctl.suites.options import ACKNOWLEDGE_FLAG, ACKNOWLEDGE_VARIABLE, RunOptions, is_acknowledged

if TYPE_CHECKING:
    from evalctl.runs.directory import RunDir
    from evalctl.runs.execution.assembly import TrialSource
    from evalctl.runs.execution.regrade import Regrader
    from evalctl.suites.probing import Prober
    from evalctl.suites.recorded import RecordedTrials
    from evalctl.suites.results.audit import AuditResult
    from evalctl.suites.results.diagnosis import Diagnoser
    from evalctl.suites.results.evidence import Evidence
    from evalctl.suites.results.lint import LintResult
    from evalctl.suites.results.trial_view import TrialView
    from evalctl.suites.served import ServeRequest, SessionService


class PendingItem(Struct, frozen=True):
    """A drafted part of a suite that awaits review, with its place."""

    kind: str
    id: str
    file: str
    line: int | None


class ModelUse(Struct, frozen=True, kw_only=True):
    """The most that one trial can ask of a model. The bound is null when the model has no price."""

    role: str
    model: str
    provider: str
    region: str | None
    max_calls_per_trial: int
    bound_usd_per_trial: float | None


class PreparedJudge(Struct, frozen=True):
    """A judge, as the engine calls it, as a run's record names it, and as a plan prices it."""

    runnable: Judge
    participant: Participant
    use: ModelUse
    prices_date: str


class PreparedSuite(Struct, frozen=True, kw_only=True):
    """A suite with whoever is to attempt it.

    `runnable` is what the engine runs. `participants` are by role, the one under test first. They go into
    the run's record with `queue`, `slots` and `provenance`, and `meta` into the envelope's. `refusal` is why
    the run could not start here: `run` raises it, and `plan` shows it. `priced` adds a call's cost.
    `code_files` lists the agent's own code, which is not in the suite's snapshot. `judge` is among the
    participants and the models too. `max_jobs` lowers `--jobs`. With `needs_contact`, no grade counts until a
    trial has made a call, unless no case needs one.

    Without `has_cost_bound`, the agent may call any model any number of times.
    """

    runnable: Suite
    participants: dict[str, Participant]
    judge: Judge | None = None
    notices: Sequence[Notice] = ()
    models: tuple[ModelUse, ...] = ()
    has_cost_bound: bool = True
    prices_date: str | None = None
    priced: Callable[[Spend], Spend] | None = None
    queue: dict[str, Any] | None = None
    slots: int | None = None
    max_jobs: int | None = None
    needs_contact: bool = False
    provenance: dict[str, Any] | None = None
    meta: dict[str, Any] = {}
    refusal: EvalctlError | None = None
    code_files: Callable[[], Iterable[Path]] = tuple
    plan_fields: Callable[[Case], dict[str, Any]] | None = None


class Definition(ABC):
    """A valid suite as its files define it. `cases` keep the files' order, and `hash` covers its content."""

    kind: str
    name: str
    directory: Path
    hash: str
    cases: tuple[Case, ...]
    default_timeout: float
    runs_code: bool
    pending: tuple[PendingItem, ...] = ()
    notices: tuple[Notice, ...] = ()
    prompts: str | None = None
    # The kind of sandbox that was chosen for its code, if one was. That may be "none".
    sandbox: str | None = None
    conventions = Conventions()
    can_be_served = False
    # Where its cases came from, if they are traces.
    traces: TraceImport | UnsetType = UNSET

    @abstractmethod
    def prepare(self, options: RunOptions, cases: Sequence[Case], timeout: float) -> PreparedSuite:
        """Runs none of the suite's or the agent's code, and refuses cases that cannot be run."""

    @abstractmethod
    def regrader(self, then: Self, stored: RunRecord) -> "Regrader":
        """`then` is the snapshot of the stored run."""

    @abstractmethod
    def diagnoser(self, run: "RunDir") -> "Diagnoser":
        """For `triage`. This definition is the run's snapshot."""

    @abstractmethod
    def lint(self, cases: Sequence[Case], jobs: int | None = None) -> "LintResult":
        """Of these cases, and of the suite as a whole. Up to `jobs` of the suite's programs run at a time."""

    @abstractmethod
    def audit(self, cases: Sequence[Case], jobs: int | None = None) -> "AuditResult":
        """Grades wrong agents that are derived from the cases' references or solutions."""

    def identity(self, cases: Sequence[Case]) -> SuiteIdentity:
        """The hashes that `run.json` and the manifest give for the suite and these cases."""
        hashes = tuple((case.id, hash_value([case.inputs, case.grading])) for case in cases)
        return SuiteIdentity(self.name, self.hash, hashes)

    def confined(self, options: RunOptions) -> Self:
        """The same suite, with its code in the sandbox that the options choose."""
        return self

    def beyond_sandbox(self, options: RunOptions, *, starts_agent: bool) -> list[str]:
        """What the suite asks of this machine that its sandbox would let through."""
        return []

    def allow_code(self) -> bool:
        """Let the diagnoser run the suite's code, which the invoker trusts. False if it would run none."""
        return False

    def evidence(self, run: "RunDir", trials: Iterable["TrialView"]) -> "Evidence":
        """For a sign-off: what a run's trials show of each rule. This is its snapshot, and no code runs."""
        from evalctl.suites.results.evidence import Evidence

        return Evidence()

    def advice(self) -> list[Notice]:
        """Warnings for `validate` alone."""
        return []

    def inherit(self, options: RunOptions, stored: RunRecord, *, will_run: bool) -> RunOptions:
        """Fill in who took part in a stored run, as far as that is safe without the invoker's word."""
        return options

    def criteria_hash(self, case_ids: Iterable[str]) -> str | None:
        """Covers all that a judge would decide in these cases. None if the suite has nothing of the kind."""
        return None

    def judge(
        self, options: RunOptions, stored: RunRecord, cases: Sequence[Case], *, will_run: bool
    ) -> PreparedJudge:
        """For `judge`: the one that the options name, or else the stored run's, or else the default."""
        cause = f'run "{stored.run_id}" is of a {self.kind} suite, which has no criteria for a judge.'
        raise bad_value("RUN", cause, "Name the run of a domain.")

    def recorded_trials(self, file: str, cases: Sequence[Case]) -> "RecordedTrials | None":
        """For `import trajectories`. None if trials of this kind cannot be recorded elsewhere."""
        return None

    def prober(self, settings: ProbeSettings) -> "Prober[Definition] | None":
        """For `probe`. None if cases of this kind cannot be varied. Making one runs no code."""
        return None

    def recorded_traces(self, origin: TraceImport, spool: IO[bytes]) -> "RecordedTraces | None":
        """For `import traces`. `spool` is an empty file to keep them in. None if this kind has no traces."""
        return None

    def for_run(self, stored: RunRecord) -> "Definition":
        """The suite as it bears on a stored run. That of a run of traces has those as its cases."""
        return self

    def serve(self, request: "ServeRequest") -> "SessionService":
        """For `serve`, if the suite `can_be_served`. This runs its code, and binds the address."""
        raise NotImplementedError


class RecordedTraces(Struct, frozen=True):
    """Traces that are ready to be graded. They are the cases of `definition`, and `digest` covers them."""

    definition: Definition
    source: "TrialSource"
    digest: str


def suite_notices(definition: Definition) -> list[Notice]:
    if not definition.pending:
        return list(definition.notices)
    message = (
        f"Scores are provisional, with {count(len(definition.pending), 'item')} of the suite pending review."
    )
    return [*definition.notices, Notice(Code.REVIEW_PENDING, message)]


def require_acknowledgment(
    definition: Definition, options: RunOptions, *, starts_agent: bool = False
) -> list[Notice]:
    """Refuse to run a suite's own code unless the invoker has accepted that. Returns the standing warning."""
    if not definition.runs_code:
        return []
    by_flag, definition = options.acknowledge, definition.confined(options)
    if definition.sandbox not in (None, "none"):
        asked = "; ".join(definition.beyond_sandbox(options, starts_agent=starts_agent))
        if asked and not is_acknowledged(by_flag):
            risk = f'The suite "{definition.name}" runs its own code in a sandbox, but asks {asked}.'
            hint = f"If it may have that, add {ACKNOWLEDGE_FLAG} or set {ACKNOWLEDGE_VARIABLE}=1."
            raise EvalctlError(Code.UNACKNOWLEDGED, risk, hint)
        return []
    risk = f'The suite "{definition.name}" runs its own code with your rights, in no sandbox.'
    if not is_acknowledged(by_flag):
        hint = f"Read that code, then add {ACKNOWLEDGE_FLAG} or set {ACKNOWLEDGE_VARIABLE}=1."
        raise EvalctlError(Code.UNACKNOWLEDGED, risk, hint)
    return [Notice(Code.UNSANDBOXED_RUNNER, risk)]
