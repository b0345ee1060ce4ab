"""`run.json`: what a run is, fixed before its first trial."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType, field, structs

from evalctl.examples import DEMO_AGENTS
from evalctl.runs.composite.probe_settings import ProbeSettings
from evalctl.runs.origin import Origin, Served
from evalctl.scores.cases import Case
from evalctl.scores.comparison import Baseline
from evalctl.scores.gates import GateRules

# The version of the run directory's format, results.json included.
FORMAT_VERSION = 1
# The one participant that a run can do without, or gain once it is finished.
JUDGE = "judge"
# The spec of the agent that does nothing on purpose.
NOOP = "noop"


def new_nonce() -> str:
    return os.urandom(4).hex()


class SuiteRef(Struct, frozen=True, kw_only=True):
    """The suite that a run is of.

    `source` is how the invoker named the suite, and `hash` covers its content.

    `prompts` hashes what every case's agent and caller are told, where a suite has such prompts.
    """

    name: str
    kind: str
    source: str
    hash: str
    runs_code: bool
    prompts: str | None = None


class Conventions(Struct, frozen=True, kw_only=True):
    """Where kinds of suite differ once a trial is graded. Upstream evalctl's runs follow all three.

    `hashes_findings`: findings are free of times and paths, and `report_hash` covers them.
    `rescored`: `report` grades the stored artifacts again instead of reading stored grades.
    `tolerates_skips`: a skipped trial is just a case in error, unless a gate weighs the scores.
    """

    hashes_findings: bool = False
    rescored: bool = False
    tolerates_skips: bool = False

    def retries_skipped(self, gates: GateRules, cases: Iterable[Case]) -> bool:
        """Whether a skipped trial leaves the run incomplete, to be attempted again."""
        return not self.tolerates_skips or gates.depend_on_scores(cases)


class Participant(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An agent, a caller, a runner or a judge. `digest` covers its code, and `criteria` what it judges.

    `flags` are the flags and values that name it again on a command line. Credentials are masked.
    One that is `reached_apart` needs other provider flags than the rest, so no one command can name them all.
    `compared_as` describes each part of one that has several, so that a comparison can say which differs.
    Of one that is `remote`, the digest covers only the file that says how to reach it.
    """

    spec: str
    model: str | None = None
    digest: str | None = None
    effort: str | None = None
    max_tokens: int | None = None
    flags: tuple[tuple[str, str], ...] = ()
    criteria: str | None = None
    reached_apart: bool = False
    compared_as: tuple[tuple[str, str], ...] = ()
    remote: bool = False

    @property
    def identity(self) -> tuple[str | None, ...]:
        return self.spec, self.model, self.digest, *filter(None, (self.effort, self._limit, self.criteria))

    @property
    def has_version(self) -> bool:
        """Whether its identity changes when it does. Behind a URL, say, it can change unseen."""
        return not self.remote and (bool(self.digest or self.model) or self.spec in (NOOP, *DEMO_AGENTS))

    def parts(self, role: str) -> dict[str, str]:
        """The description of each part, by its name. Most have one part, which is named for their role."""
        return dict(self.compared_as) or {role: self.description}

    @property
    def _limit(self) -> str | None:
        return f"max tokens {self.max_tokens}" if self.max_tokens else None

    @property
    def description(self) -> str:
        """`agent.py (code 1f2e3d4c5b6a)`."""
        model = self.model if self.model and self.model not in self.spec else None
        effort = self.effort and f"effort {self.effort}"
        hashes = (self.digest and f"code {self.digest}", self.criteria and f"criteria {self.criteria}")
        facts = ", ".join(filter(None, (model, effort, self._limit, *hashes)))
        return f"{self.spec} ({facts})" if facts else self.spec


def agent_among(participants: Mapping[str, Participant]) -> Participant | None:
    """The one under test, whatever its kind calls the role. Upstream evalctl's runs name nobody."""
    return next((who for role, who in participants.items() if role not in ("caller", JUDGE)), None)


class SuiteIdentity(Struct, frozen=True):
    """The suite's name and hash, and each case's id and input hash, as upstream evalctl stores them."""

    suite_name: str
    suite_hash: str
    cases: tuple[tuple[str, str], ...]


class Execution(Struct, frozen=True, kw_only=True):
    """The limits under which a run's trials are attempted."""

    mode: str = "synchronous"
    jobs: int
    timeout_seconds: int | float
    slots: int | None = None
    max_cost: float | None = None


class Recorded(Origin, frozen=True, kw_only=True):
    """The file that a run's conversations were imported from, and the filters that were given."""

    verb = "import trajectories"
    arrival = "imported"

    file: str
    tasks: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()

    @property
    def input_files(self) -> tuple[str, ...]:
        return (self.file,)

    @property
    def input_flags(self) -> list[tuple[str, str]]:
        return [*(("--tasks", task) for task in self.tasks), *(("--tag", tag) for tag in self.tags)]


class TraceImport(Origin, frozen=True, kw_only=True):
    """The files that a run's traces came from, and the zone that their times were read in.

    `rules` says of each rule that graded them, by its id, whether it is soft. `skip_unreadable` says that
    a conversation which could not be read was counted as undecided.
    """

    verb = "import traces"
    arrival = "imported"
    case_source = "traces"

    files: tuple[str, ...]
    timezone: str | None = None
    skip_unreadable: bool = False
    rules: dict[str, bool] = field(default_factory=dict)

    @property
    def input_files(self) -> tuple[str, ...]:
        return self.files

    @property
    def input_flags(self) -> list[tuple[str, str]]:
        return [("--timezone", self.timezone)] if self.timezone else []


class RunRecord(Struct, frozen=True, kw_only=True):
    """The content of `run.json`: a run's suite, cases, participants, gates and limits.

    `cases` are the selected ones, ordered by id. `schema_version` is upstream evalctl's layout.

    `nonce` is random. It tells the run from others of its id: deleted, set aside, or on other machines.

    `played_ts` is set in a regrade. It is when the run that first held its trials was created.

    `sandbox` is the kind that the invoker or the suite chose, if either did. `fits_sandbox` says that the
    suite asks for nothing beyond it, so that a command which names that sandbox needs no acknowledgment.

    At most one of `recorded`, `traces`, `served` and `probe` is set, and it is the run's `origin`. With
    `traces`, its cases are recorded conversations, and none of the suite's tasks. A probe's trials are
    copied from the runs of its rounds.

    `options` holds, by name, the options that a resume inherits and that have no other place here.

    `stopped_early` is set as `--fail-fast` ends the run, and cleared when it is resumed. A regrade keeps it.
    """

    schema_version: int = 1
    format_version: int
    tool_version: str
    run_id: str
    created_ts: str
    suite: SuiteRef
    suite_identity: SuiteIdentity
    provisional: bool
    trials: int
    participants: dict[str, Participant]
    gates: GateRules
    execution: Execution
    replayed_from: str | None
    nonce: str = ""
    regraded_from: str | None = None
    regraded_trials: str | None = None
    played_ts: str | UnsetType = UNSET
    sandbox: str | UnsetType = UNSET
    fits_sandbox: bool | UnsetType = UNSET
    recorded: Recorded | UnsetType = UNSET
    traces: TraceImport | UnsetType = UNSET
    served: Literal[True] | UnsetType = UNSET
    probe: ProbeSettings | UnsetType = UNSET
    baseline: Baseline | None = None
    conventions: Conventions
    queue: dict[str, Any] | None = None
    provenance: dict[str, Any] | None = None
    options: dict[str, Any] | UnsetType = UNSET
    stopped_early: bool = False
    cases: tuple[Case, ...]

    @property
    def origin(self) -> Origin:
        return self.recorded or self.traces or self.probe or (Served() if self.served else Origin())

    @property
    def retries_skipped(self) -> bool:
        return self.conventions.retries_skipped(self.gates, self.cases)

    @property
    def confined_by(self) -> str | None:
        """The kind of sandbox, if the run's programs had one."""
        return self.sandbox if self.sandbox and self.sandbox != "none" else None

    @property
    def is_noop(self) -> bool:
        return any(who.spec == NOOP for who in self.participants.values())

    def identity(self) -> dict[str, object]:
        """What a run id stands for, each part under the words that a conflict uses for it."""
        return {
            "the suite's content": (self.suite.name, self.suite.hash),
            "the selected cases": [case.id for case in self.cases],
            "the number of trials": self.trials,
            **({} if self.sandbox in (UNSET, "none") else {"the sandbox": self.sandbox}),
            **({"being a probe": True} if self.probe else {}),
            "the trials that it regrades": (self.regraded_from, self.regraded_trials),
            **{f"the {role}": who.identity for role, who in self.participants.items()},
        }

    def differences(self, other: "RunRecord") -> list[str]:
        mine, theirs = self.identity(), other.identity()
        if JUDGE not in self.participants.keys() & other.participants.keys():
            mine[f"the {JUDGE}"] = theirs[f"the {JUDGE}"] = None
        for role, one in self.participants.items():
            two = other.participants.get(role, one)
            if one.identity != two.identity and (one.compared_as or two.compared_as):
                mine |= {f"the {part}": text for part, text in one.parts(role).items()}
                theirs |= {f"the {part}": text for part, text in two.parts(role).items()}
        return [part for part in mine | theirs if mine.get(part) != theirs.get(part)]

    def judged_by(self, judge: Participant | None) -> "RunRecord":
        others = {role: who for role, who in self.participants.items() if role != JUDGE}
        return structs.replace(self, participants=others | ({JUDGE: judge} if judge else {}))
