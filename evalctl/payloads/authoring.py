"""The data of `init`, `suite add`, `case add`, `scorer add` and `robot-docs install`."""

from typing import Any, Literal

from msgspec import Struct

FileAction = Literal["created", "updated", "unchanged", "kept", "removed"]


class InitData(Struct, frozen=True, kw_only=True):
    """The answer of `init` when it copies a bundled suite.

    `removed` lists the first 100 of the files that --force deleted.
    """

    created: str
    suite: str
    suite_dir: str
    files: tuple[str, ...]
    removed: tuple[str, ...]
    removed_count: int
    removed_truncated: bool


class SuiteAddData(Struct, frozen=True, kw_only=True):
    """The answer of `suite add`.

    `created` is false, here and for a case or a scorer, when the very same was there already.
    """

    suite: str
    suite_dir: str
    created: bool
    files: tuple[str, ...]


class CaseAddData(Struct, frozen=True, kw_only=True):
    """The answer of `case add`. `case` is the line of the cases file."""

    suite: str
    id: str
    created: bool
    case: dict[str, Any]


class TraceTaskData(CaseAddData, frozen=True, kw_only=True):
    """The answer of `case add --from-trace`. `case` is the task, which is in `file`.

    `broken` are the rules that the trace broke, without the soft ones. `reproduces` says that there is one,
    and that the recording breaks them all when it is replayed in the task. `replaced` counts the personal
    details by kind, and `notes` are for whoever reviews the task.
    """

    file: str
    broken: tuple[str, ...]
    reproduces: bool
    replaced: dict[str, int]
    notes: tuple[str, ...]


class CaseRef(Struct, frozen=True):
    """A case, named by its id."""

    id: str


class RejectedCase(Struct, frozen=True, kw_only=True):
    """A line of the input that was not added. `reason` is an error code."""

    line: int
    id: str | None
    reason: str
    message: str


class CaseCounts(Struct, frozen=True, kw_only=True):
    """How many lines of the input were added, skipped and rejected."""

    added: int
    skipped: int
    rejected: int
    total: int


class CasesAddData(Struct, frozen=True, kw_only=True):
    """The answer of `case add --stdin`. `skipped` are the cases that were there already."""

    suite: str
    added: tuple[CaseRef, ...]
    skipped: tuple[CaseRef, ...]
    rejected: tuple[RejectedCase, ...]
    counts: CaseCounts


class ScorerAddData(Struct, frozen=True, kw_only=True):
    """The answer of `scorer add`."""

    suite: str
    scorer: str
    id: str | None
    created: bool


class InstalledFile(Struct, frozen=True):
    """One file, and what the install did with it.

    A file is `kept` if it is not as evalctl wrote it, and `removed` if this version no longer has it.
    """

    path: str
    action: FileAction


class InstallData(Struct, frozen=True, kw_only=True):
    """The answer of `robot-docs install`.

    `previous_version` is that of the last install into `install_dir`. `receipt` lists what was written.
    """

    install_dir: str
    version: str
    previous_version: str | None
    receipt: str
    files: tuple[InstalledFile, ...]
