"""`suite.json` and a line of `cases.jsonl`. Keys that are not listed here are kept, and hashed."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from evalctl.sandbox.protocol import SandboxKind
from evalctl.suites.accepted_mutant import AcceptedMutant

SUITE_FILE = "suite.json"

Text = Annotated[str, Meta(min_length=1)]
Seconds = Annotated[int, Meta(gt=0, le=10**9)] | Annotated[float, Meta(gt=0, le=10**9)]
Bytes = Annotated[int, Meta(ge=1)]


class Program(Struct, frozen=True, kw_only=True):
    """A command line to run. It is either `argv`, or `command` with `shell: true`."""

    argv: tuple[str | int | float, ...] = ()
    command: str = ""
    shell: bool = False


class Runner(Program, frozen=True, kw_only=True):
    """The agent: either `argv`, or `command` with `shell: true`. `stdin: "task"` pipes the task to it."""

    cwd: str = ""
    timeout_seconds: Seconds = 300
    max_output_bytes: Bytes = 5 * 2**20
    env_allowlist: tuple[str, ...] = ()
    redact_env_values: tuple[str, ...] = ()
    redact_patterns: tuple[str, ...] = ()
    stdin: str = ""


class PlantedTest(Struct, frozen=True, forbid_unknown_fields=True):
    """A file with one test that must fail. In `text`, `$EVALCTL_PLANTED_TEST` stands for that test's name."""

    path: Text
    text: Text


class ScorerEntry(Program, frozen=True, kw_only=True):
    """One item of a suite's `scorers`.

    Only `command` and `tests` run a program. The keys from `protect` on are for `tests` alone.
    """

    name: str
    id: str | None = None
    required: bool = True
    timeout_seconds: Seconds | None = None
    max_output_bytes: Bytes | None = None
    network: bool | UnsetType = UNSET
    protect: tuple[Text, ...] | None = None
    also_protect: tuple[Text, ...] = ()
    output_regex: str = ""
    fail_on_protected: bool | UnsetType = UNSET
    report: bool | UnsetType = UNSET
    rule: Literal["strict", "swe-bench"] | UnsetType = UNSET
    plant: PlantedTest | UnsetType = UNSET

    @property
    def check_name(self) -> str:
        """The `name` of its check in a grade."""
        return self.id or self.name


class SandboxSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Where a suite's programs run. `image` is for a container, and `mounts` are read-only.

    `network` is for the runner, which has it unless this is false.
    """

    kind: SandboxKind = "none"
    image: Annotated[str, Meta(pattern=r"^(\w[\w./:@-]*)?$")] = ""
    network: bool | UnsetType = UNSET
    mounts: tuple[Text, ...] = ()


class SuiteFile(Struct, frozen=True, kw_only=True):
    """A workspace suite's `suite.json`.

    `name` defaults to the directory's. With no `scorers`, the eight that read `expect` apply.
    """

    name: str = ""
    cases: Text = "cases.jsonl"
    runner: Runner
    scorers: tuple[ScorerEntry, ...] = ()
    hide_expect: bool = False
    sandbox: SandboxSettings = SandboxSettings()


class GitFixture(Struct, frozen=True, forbid_unknown_fields=True):
    """A fixture that is the files of one commit, with no history. `repo` is a path on this machine."""

    repo: Annotated[str, Meta(pattern=r"^[^\x00]+$")]
    commit: Annotated[str, Meta(pattern=r"^[^\x00]+$")]


class CaseProgram(Program, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A case's own `setup` or test command. In a sandbox it has the network only if it asks."""

    timeout_seconds: Seconds | None = None
    network: bool | None = None


class CaseRecord(Struct, frozen=True, kw_only=True):
    """One case, as a line of `cases.jsonl` gives it.

    Paths are relative to the suite. `workspace` is a directory or a commit, `hidden` and `solution` are each
    a directory or a patch, and `diff` is a file. `timeout_seconds` is the runner's.
    """

    id: str | int = ""
    task: str
    workspace: Text | GitFixture
    diff: str = ""
    expect: dict[str, Any] = {}
    hidden: str = ""
    solution: str = ""
    fail_to_pass: tuple[Text, ...] = ()
    pass_to_pass: tuple[Text, ...] = ()
    setup: CaseProgram | None = None
    env: dict[str, str] = {}
    tests: CaseProgram | None = None
    timeout_seconds: Seconds | None = None
    review: Literal["pending"] | None = None
    description: Any = ""
    tags: tuple[Text, ...] = ()
    critical: bool = False
    accepted_mutants: tuple[AcceptedMutant, ...] = ()

    @property
    def python_path(self) -> str:
        return self.env.get("PYTHONPATH", "")


def without_nulls(value: Any) -> Any:
    """In these files a key that is null counts as absent."""
    return (
        {key: item for key, item in value.items() if item is not None} if isinstance(value, dict) else value
    )
