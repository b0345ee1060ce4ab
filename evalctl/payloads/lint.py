"""The data of `lint`."""

from evalctl.suites.lint_result import LintResult


class LintData(LintResult, frozen=True, kw_only=True):
    """`cases` is paged. `problems` are those of the whole suite, and the summary counts the cases' too."""

    suite: str
