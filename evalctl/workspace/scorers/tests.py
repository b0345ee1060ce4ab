"""`tests`: any command, run on a copy of the finished workspace. Exit 0 passes."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from evalctl.files.regexes import TooSlow, is_found
from evalctl.files.shape import Flaw
from evalctl.workspace.evidence import WorkspaceEvidence
from evalctl.workspace.runners.redaction import FinishedProgram, pattern_fault
from evalctl.workspace.scorers.program import TESTS_UNSTARTED, ProgramScorer, ScorerContext, verdict_file
from evalctl.workspace.scorers.protection import ProtectedPaths
from evalctl.workspace.scorers.protocol import ScorerVerdict, no_verdict, pass_unless
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.trees.copying import copy_entries
from evalctl.workspace.trees.listing import TreeEntry, changes, real_path
from evalctl.workspace.trees.replicas import is_untouched, make_newest, relinked, replicate

_UNDONE_NAMED = 10


class TestsScorer(ProgramScorer):
    """Runs a test command on a copy of the agent's work, with the case's hidden files."""

    name = "tests"
    default_timeout = 300
    explaining_streams = ("stdout", "stderr")
    works_on_copy = True

    def entry_flaws(self, entry: ScorerEntry) -> Iterator[Flaw]:
        yield from super().entry_flaws(entry)
        if fault := pattern_fault(entry.output_regex):
            yield ("output_regex",), fault

    def fill_copy(self, entry: ScorerEntry, context: ScorerContext, target: str) -> dict[str, str]:
        """The agent's work, then what is protected from it, then the hidden files."""
        fixture, hidden = context.fixture, context.hidden
        protected = ProtectedPaths(entry, fixture.entries, hidden.entries if hidden else ())
        original = set(fixture.entries)
        kept = relinked((found for found in context.after if not protected.covers(found.path)), target)
        replicate(kept, context.workspace, target)
        for link in [found for found in kept if found not in original and _leads_out(found, target)]:
            Path(target, link.path).unlink()
        restored = protected.to_restore()
        copy_entries(restored, fixture.within(context.snapshot), target, backdate=True)
        fixture.restore_modes(target, restored)
        # The agent may have built from another version of one, even if it then put the first back.
        left = set(context.after)
        make_newest((e for e in restored if e not in left or not is_untouched(e, context.workspace)), target)
        if hidden:
            hidden.copy(context.snapshot, target)
            make_newest(hidden.entries, target)
        changed = (each.path for each in changes(fixture.entries, context.after) if each.kind != "directory")
        undone = "\n".join(path for path in changed if protected.covers(path) and "__pycache__" not in path)
        return {"undone": context.redactor.text(undone)} if undone else {}

    def verdict_of(
        self, entry: ScorerEntry, context: ScorerContext, program: FinishedProgram
    ) -> ScorerVerdict:
        ended = program.result
        if ended.timed_out:
            return pass_unless([{"why": "tests timed out"}])
        if ended.exit_code is None:
            return no_verdict(TESTS_UNSTARTED)
        if ended.exit_code:
            return pass_unless([{"why": "tests failed", "exit_code": ended.exit_code}])
        return _output_verdict(entry, program) if entry.output_regex else ScorerVerdict(ok=True)

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict:
        verdict = super().judge(entry, evidence)
        if verdict.ok or not (undone := evidence.text(verdict_file(entry, "undone.txt")).splitlines()):
            return verdict
        more = f" and {len(undone) - _UNDONE_NAMED} more" if len(undone) > _UNDONE_NAMED else ""
        named = ", ".join(undone[:_UNDONE_NAMED])
        note = f"Protected, so tested without the agent's changes: {named}{more}.\n{verdict.note}"
        return structs.replace(verdict, note=note.strip())


def _leads_out(found: TreeEntry, workspace: str) -> bool:
    return found.target is not None and not real_path(f"{workspace}/{found.path}").is_relative_to(workspace)


def _output_verdict(entry: ScorerEntry, program: FinishedProgram) -> ScorerVerdict:
    stdout, stderr = program.stdout, program.stderr
    pattern = re.compile(entry.output_regex, re.MULTILINE)
    try:
        matched = any(is_found(pattern, stream.text) for stream in (stdout, stderr) if not stream.withheld)
    except TooSlow as slow:
        return no_verdict(slow.message)
    if not matched and (cause := stdout.withheld or stderr.withheld):
        return no_verdict(f"the tests' output could not be redacted. {cause}")
    return pass_unless([] if matched else [{"why": "test output did not match", "value": entry.output_regex}])
