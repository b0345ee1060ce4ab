"""The data of `import`."""

from msgspec import Struct

from evalctl.payloads.running.outcome import RunData
from evalctl.scores.usage import Usage


class TauBenchData(Struct, frozen=True, kw_only=True):
    """The answer of `import tau-bench`. `replaced` says that an earlier domain in `suite_dir` had to go."""

    suite: str
    suite_dir: str
    env: str
    split: str
    case_count: int
    tool_count: int
    tables: tuple[str, ...]
    replaced: bool


class RecordingTally(Struct, frozen=True, kw_only=True):
    """How much was imported, and how well its tool results agree with the suite's.

    `compared` counts the calls that have a recorded result, and `differing` those that differ, by tool.
    """

    records: int
    missing_trials: int
    calls: int
    compared: int
    differing: dict[str, int]


class TrajectoriesData(RunData, frozen=True, kw_only=True):
    """The answer of `import trajectories`: a run that was made from recorded conversations."""

    imported_from: str
    recording: RecordingTally


class TracesData(RunData, frozen=True, kw_only=True):
    """The answer of `import traces`. `traces` counts each rule, and `spent` is what the judge just cost."""

    imported_from: tuple[str, ...]
    spent: Usage


class ImportedCase(Struct, frozen=True):
    """A case that an import wrote. `title` is the first line of its task."""

    id: str
    title: str


class LeftOut(Struct, frozen=True):
    """A commit or an instance that gave no case. `reason` is a word to branch on, and `detail` says more."""

    id: str
    title: str
    reason: str
    detail: str


class RepositoryImportData(Struct, frozen=True, kw_only=True):
    """The answer of `import git` and `import swe-bench`. With no case, there is no `suite_dir`."""

    suite: str
    suite_dir: str | None
    replaced: bool
    case_count: int
    pending_count: int
    cases: tuple[ImportedCase, ...]
    left_out: tuple[LeftOut, ...]
    left_out_counts: dict[str, int]
