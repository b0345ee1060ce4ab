"""What `lint` says of a suite, in terms that both kinds share."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Severity = Literal["error", "warning"]


class LintProblem(Struct, frozen=True):
    """One error or warning, with its place in the suite's files."""

    severity: Severity
    file: str
    line: int | None
    path: str
    message: str


class CaseLint(Struct, frozen=True):
    """What `lint` says of one case.

    `solvable` is None for a task with no reference.
    """

    id: str
    write: bool
    ready: bool
    solvable: bool | None
    noop_passes: bool
    problems: tuple[LintProblem, ...]


class LintSummary(Struct, frozen=True):
    """The counts of a suite's cases, by sort, and of its problems."""

    case_count: int
    write: int
    no_write: int
    noop_passes: int
    errors: int
    warnings: int


class LintResult(Struct, frozen=True):
    """What `lint` says of a whole suite.

    `problems` are those that belong to no one case. The summary counts them with those of the cases.
    """

    summary: LintSummary
    cases: tuple[CaseLint, ...]
    problems: tuple[LintProblem, ...]


def lint_result(cases: Sequence[CaseLint], problems: tuple[LintProblem, ...]) -> LintResult:
    severities = [each.severity for found in (problems, *(c.problems for c in cases)) for each in found]
    write = sum(case.write for case in cases)
    summary = LintSummary(
        case_count=len(cases),
        write=write,
        no_write=len(cases) - write,
        noop_passes=sum(case.noop_passes for case in cases),
        errors=severities.count("error"),
        warnings=severities.count("warning"),
    )
    return LintResult(summary, tuple(cases), problems)
