"""The scorers of what a runner said: its output as text, and its exit code."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from evalctl.files.regexes import is_found
from evalctl.files.shape import Flaw
from evalctl.workspace.evidence import WorkspaceEvidence
from evalctl.workspace.runners.redaction import pattern_fault
from evalctl.workspace.scorers.protocol import Scorer, ScorerVerdict, no_verdict, pass_unless, quoted
from evalctl.workspace.spec.formats import ScorerEntry


class ContainsScorer(Scorer):
    """Passes if the output holds every text of `text_contains`."""

    name = "contains"
    words = "The output must contain the expected text"
    keys: ClassVar[Mapping[str, Any]] = {"text_contains": list[str] | None}
    reads_runner = True

    def can_fail(self, expect: dict[str, Any]) -> bool:
        return any(expect.get("text_contains") or ())

    def particulars(self, case: dict[str, Any]) -> Iterator[str]:
        yield f"It must contain {quoted(case['expect']['text_contains'])}."

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict:
        wanted = evidence.expect["text_contains"]
        return pass_unless(
            {"why": "missing text", "value": text} for text in wanted if text not in evidence.output
        )


class RegexScorer(Scorer):
    """Passes if every regular expression of `text_regex` is found in the output."""

    name = "regex"
    words = "The output must match the expected patterns"
    applies_patterns = True
    keys: ClassVar[Mapping[str, Any]] = {"text_regex": list[str] | None}
    reads_runner = True

    def expect_warnings(self, expect: dict[str, Any]) -> Iterator[Flaw]:
        for index, pattern in enumerate(expect["text_regex"]):
            if fault := pattern_fault(pattern):
                yield ("text_regex", index), fault

    def particulars(self, case: dict[str, Any]) -> Iterator[str]:
        yield from (f"It must match {pattern}" for pattern in case["expect"]["text_regex"])

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict:
        patterns = evidence.expect["text_regex"]
        if broken := [pattern for pattern in patterns if pattern_fault(pattern)]:
            return no_verdict(f"not a regular expression: {broken[0]}")
        return pass_unless(
            {"why": "regex did not match", "value": pattern}
            for pattern in patterns
            if not is_found(re.compile(pattern, re.MULTILINE), evidence.output)
        )


class ExactScorer(Scorer):
    """Passes if the output equals `exact`."""

    name = "exact"
    words = "The output must be exactly the expected text"
    keys: ClassVar[Mapping[str, Any]] = {"exact": str}
    reads_runner = True

    def applies(self, expect: dict[str, Any]) -> bool:
        return "exact" in expect

    def particulars(self, case: dict[str, Any]) -> Iterator[str]:
        yield f"It must be {quoted([case['expect']['exact']])}."

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict:
        wanted = evidence.expect["exact"]
        if evidence.output == wanted:
            return ScorerVerdict(ok=True)
        return ScorerVerdict(
            ok=False, note=f"Expected {wanted!r:.300}, and the output is {evidence.output[:300]!r}."
        )


class ExitCodeScorer(Scorer):
    """Passes if the runner's exit code equals `exit_code`."""

    name = "exit-code"
    words = "The runner must exit with the expected code"
    keys: ClassVar[Mapping[str, Any]] = {"exit_code": float | None}
    reads_runner = True
    needs_output = False

    def applies(self, expect: dict[str, Any]) -> bool:
        return "exit_code" in expect

    def particulars(self, case: dict[str, Any]) -> Iterator[str]:
        yield f"It must be {quoted([case['expect']['exit_code']])}."

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict:
        expected, actual = evidence.expect["exit_code"], evidence.runner.exit_code
        mismatch = {"why": "exit code mismatch", "expected": expected, "actual": actual}
        return pass_unless([] if expected == actual else [mismatch])
