"""`tests`: any command, run on a copy of the finished workspace. Exit 0 passes.

One that gives a report is held to that too, test by test.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import Notice
from evalctl.contract.words import first_few
from evalctl.files.regexes import TooSlow, is_found
from evalctl.files.shape import Flaw
from evalctl.files.store import encode_json
from evalctl.scores.trial import SHORTFALL, Note
from evalctl.workspace.evidence import IncompleteTrial, WorkspaceEvidence
from evalctl.workspace.runners.redaction import FinishedProgram, pattern_fault
from evalctl.workspace.scorers.per_test.reporting import PLANTED_NAME, TestReport
from evalctl.workspace.scorers.per_test.required import PASSED, RequiredTests, Shortfall, named, shortfall
from evalctl.workspace.scorers.program import (
    TESTS_UNSTARTED,
    ProgramScorer,
    ScorerContext,
    verdict_file,
    without_colour,
)
from evalctl.workspace.scorers.protection import ProtectedPaths
from evalctl.workspace.scorers.protocol import ScorerVerdict, no_verdict, pass_unless
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.trees.caches import is_cache
from evalctl.workspace.trees.listing import FileChange, TreeEntry, changes, real_path
from evalctl.workspace.trees.replicas import is_untouched, make_newest, relinked, replicate

# What says which tests must pass: the lists of the case, a run of its solution, or nothing.
RequiredBy = Literal["case", "solution"] | None
_PATHS_NAMED = 10
_OUTCOMES = "outcomes.json"
_UNPROVEN = "The solution passed no test, so none could be required of this trial. `evalctl lint` says why."


class TestsScorer(ProgramScorer):
    """Runs a test command on a copy of the agent's work, with the case's hidden files."""

    name = "tests"
    words = "The tests must pass"
    default_timeout = 300
    explaining_streams = ("stdout", "stderr")
    works_on_copy = True

    def entry_flaws(self, entry: ScorerEntry) -> Iterator[Flaw]:
        yield from super().entry_flaws(entry)
        if fault := pattern_fault(entry.output_regex):
            yield ("output_regex",), fault
        if entry.plant and PLANTED_NAME not in entry.plant.text:
            yield ("plant", "text"), f"Name the test {PLANTED_NAME}, so that it can be found in the report."
        if entry.plant and {"", ".", ".."} & set(entry.plant.path.split("/")):
            yield ("plant", "path"), 'Give a file inside the workspace, such as "test/planted.test.js".'
        if entry.report is False and (entry.plant or entry.rule):
            yield ("report",), '"plant" and "rule" need a report. Remove them, or this key.'

    def particulars(self, case: dict[str, Any]) -> Iterator[str]:
        if case.get("hidden"):
            yield "They include hidden files, which the agent did not see."
        for key, verb in (("fail_to_pass", "must be fixed"), ("pass_to_pass", "must still pass")):
            if names := case.get(key):
                yield f"These {verb}: {first_few(names, _PATHS_NAMED)}."

    def fill_copy(self, entry: ScorerEntry, context: ScorerContext, target: str) -> dict[str, str]:
        """The agent's work, then what is protected from it, then the hidden files."""
        fixture, hidden = context.fixture, context.hidden
        protected = protection_of(entry, context)
        original = set(fixture.entries)
        kept = relinked((found for found in context.after if not protected.covers(found.path)), target)
        replicate(kept, context.workspace, target)
        for link in [found for found in kept if found not in original and _leads_out(found, target)]:
            Path(target, link.path).unlink()
        restored = protected.to_restore()
        fixture.copy_as_fixture(context.snapshot, target, restored)
        # The agent may have built from another version of one, even if it then put the first back.
        left = set(context.after)
        make_newest((e for e in restored if e not in left or not is_untouched(e, context.workspace)), target)
        if hidden:
            hidden.copy(context.snapshot, target)
            make_newest(hidden.entries, target)
        undone = _undone(protected, context)
        lists = {"undone": [change.path for change in undone], "altered": _altered(undone)}
        return {name: context.redactor.text("\n".join(paths)) for name, paths in lists.items() if paths}

    def verdict_of(
        self, entry: ScorerEntry, context: ScorerContext, program: FinishedProgram, *, by_exit: bool = True
    ) -> ScorerVerdict:
        ended = program.result
        if ended.timed_out:
            return pass_unless([{"why": "tests timed out"}])
        if ended.exit_code is None:
            return no_verdict(TESTS_UNSTARTED)
        if entry.fail_on_protected and (altered := _altered(_undone(protection_of(entry, context), context))):
            paths = context.redactor.text(first_few(altered, _PATHS_NAMED))
            return pass_unless([{"why": f"protected files were changed or deleted: {paths}"}])
        if ended.exit_code and by_exit:
            return pass_unless([{"why": "tests failed", "exit_code": ended.exit_code}])
        return _output_verdict(entry, program) if entry.output_regex else ScorerVerdict(ok=True)

    def verdict_by_test(
        self,
        entry: ScorerEntry,
        context: ScorerContext,
        program: FinishedProgram,
        report: TestReport,
        required: RequiredTests | None,
        source: RequiredBy,
    ) -> tuple[ScorerVerdict, dict[str, str]]:
        """With the texts to store beside it.

        A case that lists its tests may have others that fail, and a planted file always does, so then
        the exit code says nothing. Where it fails a trial it stays the finding, which feeds `report_hash`.
        """
        by_exit = source != "case" and not entry.plant
        verdict = self.verdict_of(entry, context, program, by_exit=by_exit)
        if program.result.exit_code is None or program.result.timed_out:
            return verdict, {}
        if report.fault:
            found = Shortfall(fault=report.fault)
        elif required is None:
            found = Shortfall(is_unproven=source == "solution")
        else:
            found = shortfall(required, report, entry.rule or "strict", is_derived=source == "solution")
        why = found.why
        if not why and source != "case" and (required is None or entry.plant):
            why = _any_failure(entry, report)
        if why and (verdict.ok or not by_exit):
            verdict = pass_unless([{"why": why}, *(() if verdict.error else verdict.findings)])
        return verdict, {_OUTCOMES: encode_json(found).decode()}

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict:
        verdict, name = super().judge(entry, evidence), entry.check_name
        remarks, warnings, found = [], [], stored_shortfall(entry, evidence)
        if found.why:
            remarks.append(Note(about=name, kind=SHORTFALL, text=found.why))
        if found.is_unproven:
            warnings.append(Notice(Code.SOLUTION_UNUSABLE, _UNPROVEN))
        if altered := evidence.text(verdict_file(entry, "altered.txt")).splitlines():
            paths = first_few(altered, _PATHS_NAMED)
            said = f"Protected files were changed or deleted, and put back for the tests: {paths}."
            warnings.append(Notice(Code.PROTECTED_CHANGED, said))
            remarks += [Note(about=name, kind="protected", text=said)] if verdict.ok else []
        note = verdict.note
        if not verdict.ok and (undone := evidence.text(verdict_file(entry, "undone.txt")).splitlines()):
            paths = first_few(undone, _PATHS_NAMED)
            note = f"Protected, so tested without the agent's changes: {paths}.\n{note}".strip()
        return structs.replace(verdict, note=note, remarks=tuple(remarks), warnings=tuple(warnings))


def stored_shortfall(entry: ScorerEntry, evidence: WorkspaceEvidence) -> Shortfall:
    """It only explains a verdict, and so may be missing."""
    try:
        found: Shortfall = evidence.document(verdict_file(entry, _OUTCOMES), Shortfall)
    except IncompleteTrial:
        return Shortfall()
    return found


def protection_of(entry: ScorerEntry, context: ScorerContext) -> ProtectedPaths:
    return ProtectedPaths(entry, context.fixture, context.hidden, context.python_path)


def _any_failure(entry: ScorerEntry, report: TestReport) -> str:
    """What a report shows where no test is known to be required. A command with `||` allows failures."""
    failed = {id: outcome for id, outcome in sorted(report.outcomes.items()) if outcome == "failed"}
    if entry.plant or "||" not in entry.command:
        if failed:
            return f"tests failed: {named(failed)}"
        if report.is_partial:
            return "a test process ended before it wrote its report"
    return "" if set(PASSED) & set(report.outcomes.values()) else "no test passed"


def _undone(protected: ProtectedPaths, context: ScorerContext) -> list[FileChange]:
    changed = (each for each in changes(context.before, context.after) if each.kind != "directory")
    return [each for each in changed if protected.covers(each.path) and "__pycache__" not in each.path]


def _altered(undone: list[FileChange]) -> list[str]:
    """To add a test does no harm to those that were there."""
    return [change.path for change in undone if change.status != "added" and not is_cache(change.path)]


def _leads_out(found: TreeEntry, workspace: str) -> bool:
    return found.target is not None and not real_path(f"{workspace}/{found.path}").is_relative_to(workspace)


def _output_verdict(entry: ScorerEntry, program: FinishedProgram) -> ScorerVerdict:
    stdout, stderr = program.stdout, program.stderr
    pattern = re.compile(entry.output_regex, re.MULTILINE)
    try:
        texts = [stream.text for stream in (stdout, stderr) if not stream.withheld]
        matched = any(
            is_found(pattern, text) for text in dict.fromkeys([*map(without_colour, texts), *texts])
        )
    except TooSlow as slow:
        return no_verdict(slow.message)
    if not matched and (cause := stdout.withheld or stderr.withheld):
        return no_verdict(f"the tests' output could not be redacted. {cause}")
    return pass_unless([] if matched else [{"why": "test output did not match", "value": entry.output_regex}])
