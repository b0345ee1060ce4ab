"""`run.json`: what a run is, fixed before its first trial."""

from msgspec import Struct

from evalctl.scores.cases import Case
from evalctl.scores.gates import GateRules

# The version of the run directory's format, results.json included.
FORMAT_VERSION = 1


class SuiteRef(Struct, frozen=True, kw_only=True):
    """`source` is how the invoker named the suite, and `hash` covers its content."""

    name: str
    kind: str
    source: str
    hash: str
    runs_code: bool


class Participant(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An agent, a caller or a runner. `digest` covers its code. Credentials are masked."""

    spec: str
    model: str | None = None
    digest: str | None = None
    headers: tuple[str, ...] = ()

    @property
    def identity(self) -> tuple[str, str | None, str | None]:
        return self.spec, self.model, self.digest


class SuiteIdentity(Struct, frozen=True):
    suite_name: str
    suite_hash: str
    cases: tuple[tuple[str, str], ...]


class Execution(Struct, frozen=True, kw_only=True):
    mode: str = "synchronous"
    jobs: int
    timeout_seconds: int


class RunRecord(Struct, frozen=True, kw_only=True):
    """`cases` are the selected ones, ordered by id. `schema_version` is upstream evalctl's layout."""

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
    queue: None = None
    cases: tuple[Case, ...]

    def identity(self) -> dict[str, object]:
        """What a run id stands for, each part under the words that a conflict uses for it."""
        return {
            "the suite's content": (self.suite.name, self.suite.hash),
            "the selected cases": [case.id for case in self.cases],
            "the number of trials": self.trials,
            **{f"the {role}": who.identity for role, who in self.participants.items()},
        }

    def differences(self, other: "RunRecord") -> list[str]:
        mine, theirs = self.identity(), other.identity()
        return [part for part in mine | theirs if mine.get(part) != theirs.get(part)]
