"""The data of `suite list` and `case list`."""

from msgspec import Struct


class SuiteRow(Struct, frozen=True, kw_only=True):
    """One suite, which `suite_dir` names to any verb.

    One that cannot be read has its first `problem`, the name of its folder, and no counts.
    """

    suite_name: str
    suite_dir: str
    kind: str
    case_count: int | None = None
    pending_count: int | None = None
    runs_code: bool | None = None
    problem: str | None = None


class SuiteList(Struct, frozen=True, kw_only=True):
    """The answer of `suite list`. `suites` is paged, and `examples` name the bundled suites."""

    suites: tuple[SuiteRow, ...]
    total_count: int
    examples: tuple[str, ...]


class ListedCase(Struct, frozen=True, kw_only=True):
    """One case of a suite. `pending` says that it awaits review, and a long `description` is cut short."""

    id: str
    description: str
    tags: tuple[str, ...]
    critical: bool
    pending: bool


class CaseList(Struct, frozen=True, kw_only=True):
    """The answer of `case list`.

    `cases` is paged, in the suite's order. The filters select `case_count` of the suite's `total_count`.
    """

    suite: str
    suite_dir: str
    kind: str
    case_count: int
    total_count: int
    cases: tuple[ListedCase, ...]
