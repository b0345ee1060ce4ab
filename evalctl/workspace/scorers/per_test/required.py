"""The tests that a case requires, and which of them a trial fell short of."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice

from msgspec import Struct

from evalctl.contract.words import clip
from evalctl.workspace.scorers.per_test.junit import TestOutcome, worst
from evalctl.workspace.scorers.per_test.reporting import TestReport

PASSED = ("passed", "xpassed")
# By rule, what counts for a test of `fail_to_pass`, and for one of `pass_to_pass`.
_ACCEPTED = {
    "strict": (PASSED, PASSED),
    "swe-bench": ((*PASSED, "xfailed"), (*PASSED, "xfailed", "skipped")),
}
_UNITTEST_STYLE = re.compile(r"(\w+) \(([\w.]+?)(?:\.\1)?\)")
_SUBTEST = re.compile(r"(.+)\[subtest-\d+\]")
_NAMED, _NAME_LENGTH = 5, 150


class RequiredTests(Struct, frozen=True):
    """The ids of the tests that must pass: those that a fix mends, and those that it must not break."""

    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()


class Shortfall(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`scorers/<id>.outcomes.json`: the required tests that did not pass, and what became of each.

    `fixed` counts the tests of `fail_to_pass` that passed. `fault` says why no test could be credited.
    `is_unproven` says that the solution gave no report, so that no test could be required.
    """

    not_fixed: dict[str, TestOutcome] = {}
    broken: dict[str, TestOutcome] = {}
    fixed: int = 0
    fault: str = ""
    is_unproven: bool = False

    @property
    def why(self) -> str:
        """Empty if nothing fell short."""
        if self.not_fixed:
            also = f"; and broke {named(self.broken)}" if self.broken else ""
            return f"not fixed: {named(self.not_fixed)}{also}"
        if self.broken:
            return f"{'fixed, and broke' if self.fixed else 'broke'} {named(self.broken)}"
        return self.fault


def named(tests: Mapping[str, TestOutcome]) -> str:
    first = islice(tests.items(), _NAMED)
    shown = (
        clip(id, _NAME_LENGTH) + ("" if outcome == "failed" else f" ({outcome})") for id, outcome in first
    )
    return ", ".join(shown) + (f" and {len(tests) - _NAMED:,} more" if len(tests) > _NAMED else "")


def shortfall(required: RequiredTests, report: TestReport, rule: str, *, is_derived: bool) -> Shortfall:
    """An id that `is_derived` comes from a report, so it means that test and no other of a like name."""
    by_spelling = None if is_derived else _Lookup(report, allows_cut_ids=rule == "swe-bench")

    def outcome_of(id: str) -> TestOutcome:
        outcome = by_spelling(id) if by_spelling else report.outcomes.get(id, "missing")
        # Subtests are named only in a test that skipped some of them, and otherwise did not fail.
        return outcome_of(part[1]) if outcome == "missing" and (part := _SUBTEST.fullmatch(id)) else outcome

    not_fixed, broken = (
        {id: outcome for id in sorted(ids) if (outcome := outcome_of(id)) not in accepted}
        for ids, accepted in zip((required.fail_to_pass, required.pass_to_pass), _ACCEPTED[rule], strict=True)
    )
    return Shortfall(
        not_fixed=not_fixed, broken=broken, fixed=len(set(required.fail_to_pass)) - len(not_fixed)
    )


def dotted(id: str) -> str:
    """One spelling for pytest's `a/b.py::C::t`, JUnit's `a.b.C::t` and unittest's `t (a.b.C)`."""
    if found := _UNITTEST_STYLE.fullmatch(id):
        return f"{found[2]}.{found[1]}"
    head, bracket, parameters = id.partition("[")
    return re.sub(r"\.py::|::|/", ".", head) + bracket + parameters


class _Lookup:
    """Finds a test in a report by any spelling of its id. Where several match, the worst outcome counts."""

    def __init__(self, report: TestReport, *, allows_cut_ids: bool) -> None:
        self._spelt: dict[str, list[TestOutcome]] = defaultdict(list)
        for id, outcome in report.outcomes.items():
            full = dotted(id)
            head, bracket, parameters = full.partition("[")
            spellings = {full, head.rpartition(".")[2] + bracket + parameters}
            # SWE-bench took its ids from logs, and cut each at its first space.
            for spelling in spellings | ({full.partition(" ")[0]} if allows_cut_ids else set()):
                self._spelt[spelling].append(outcome)

    def __call__(self, id: str) -> TestOutcome:
        return worst(self._spelt.get(dotted(id), ()))
