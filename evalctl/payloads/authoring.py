"""The data of `init`, `suite add`, `case add` and `scorer add`."""

from typing import Any

from msgspec import Struct


class InitData(Struct, frozen=True, kw_only=True):
    """`removed` lists the first 100 of the files that --force deleted."""

    created: str
    suite: str
    suite_dir: str
    files: tuple[str, ...]
    removed: tuple[str, ...]
    removed_count: int
    removed_truncated: bool


class SuiteAddData(Struct, frozen=True, kw_only=True):
    """`created` is false, here and for a case or a scorer, when the very same was there already."""

    suite: str
    suite_dir: str
    created: bool
    files: tuple[str, ...]


class CaseAddData(Struct, frozen=True, kw_only=True):
    """`case` is the line of the cases file."""

    suite: str
    id: str
    created: bool
    case: dict[str, Any]


class CaseRef(Struct, frozen=True):
    id: str


class RejectedCase(Struct, frozen=True, kw_only=True):
    """`reason` is an error code."""

    line: int
    id: str | None
    reason: str
    message: str


class CaseCounts(Struct, frozen=True, kw_only=True):
    added: int
    skipped: int
    rejected: int
    total: int


class CasesAddData(Struct, frozen=True, kw_only=True):
    """The answer to --stdin. `skipped` are the cases that were there already."""

    suite: str
    added: tuple[CaseRef, ...]
    skipped: tuple[CaseRef, ...]
    rejected: tuple[RejectedCase, ...]
    counts: CaseCounts


class ScorerAddData(Struct, frozen=True, kw_only=True):
    suite: str
    scorer: str
    id: str | None
    created: bool
