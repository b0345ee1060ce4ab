"""`tests`: any command, run on a copy of the finished workspace. Exit 0 passes."""

import asyncio
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from evalctl.files.patterns import TooSlow, is_found
from evalctl.files.shape import Flaw
from evalctl.workspace.evidence import WorkspaceEvidence, store
from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.runners.launch import ProcessResult
from evalctl.workspace.runners.redaction import RedactedStream, pattern_fault
from evalctl.workspace.scorers.program import DISK_FULL_VERDICT, ProgramScorer, store_verdict, verdict_file
from evalctl.workspace.scorers.protection import Protection
from evalctl.workspace.scorers.protocol import Verdict, no_verdict, pass_unless
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.trees.copying import FileChanged, copy_entries
from evalctl.workspace.trees.listing import TreeEntry, changes, real_path
from evalctl.workspace.trees.replicas import make_newest, relinked, replicate

if TYPE_CHECKING:
    from evalctl.workspace.scorers.context import ScorerContext

_UNDONE, _UNDONE_NAMED = "undone.txt", 10


class TestsScorer(ProgramScorer):
    name = "tests"
    default_timeout = 300
    explaining_streams = ("stdout", "stderr")

    def entry_flaws(self, entry: ScorerEntry) -> Iterator[Flaw]:
        yield from super().entry_flaws(entry)
        if fault := pattern_fault(entry.output_regex):
            yield ("output_regex",), fault

    async def execute(self, entry: ScorerEntry, context: "ScorerContext") -> None:
        async with context.untrusted_places() as paths:
            await self._test(entry, context, paths)

    async def _test(self, entry: ScorerEntry, context: "ScorerContext", paths: ProgramPaths) -> None:
        try:
            undone = await context.resources.in_thread(
                context.case.fixture, partial(_assemble, entry, context, paths.workspace)
            )
            ended, stdout, stderr = await context.run(entry, paths, self.default_timeout)
        except FileChanged as changed:
            if not Path(changed.file).is_relative_to(context.workspace):
                raise
            verdict = pass_unless([{"why": "the workspace changed after the runner ended"}])
            store_verdict(context.folder, entry, verdict, RedactedStream(), RedactedStream())
        else:
            verdict = await asyncio.to_thread(_verdict, entry, ended, stdout, stderr)
            if not verdict.ok and context.resources.scorer_scratch.is_full():
                verdict = DISK_FULL_VERDICT
            store_verdict(context.folder, entry, verdict, stdout, stderr)
            if undone:
                store(context.folder, verdict_file(entry, _UNDONE), undone)

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> Verdict:
        verdict = super().judge(entry, evidence)
        if verdict.ok or not (undone := evidence.text(verdict_file(entry, _UNDONE)).splitlines()):
            return verdict
        more = f" and {len(undone) - _UNDONE_NAMED} more" if len(undone) > _UNDONE_NAMED else ""
        preface = (
            f"Protected, so tested without the agent's changes: {', '.join(undone[:_UNDONE_NAMED])}{more}."
        )
        return structs.replace(verdict, note=f"{preface}\n{verdict.note}".strip())


def _assemble(entry: ScorerEntry, context: "ScorerContext", target: str) -> str:
    """The agent's work, then what is protected from it, then the hidden files. Returns what was undone."""
    fixture, hidden = context.case.fixture, context.case.hidden
    protection = Protection(entry, fixture.entries, hidden.entries if hidden else ())
    original = set(fixture.entries)
    kept = tuple(
        found
        for found in context.after
        if not protection.covers(found.path)
        and (found in original or not _leads_out(found, context.workspace))
    )
    replicate(relinked(kept, target), context.workspace, target)
    copy_entries(restored := protection.to_restore(), fixture.within(context.snapshot), target, backdate=True)
    make_newest(set(restored).difference(context.after), target)
    if hidden:
        copy_entries(hidden.entries, hidden.within(context.snapshot), target)
        make_newest(hidden.entries, target)
    undone = "\n".join(
        change.path
        for change in changes(fixture.entries, context.after)
        if change.kind != "directory" and protection.covers(change.path) and "__pycache__" not in change.path
    )
    return undone and context.redactor.text(undone)


def _leads_out(found: TreeEntry, workspace: str) -> bool:
    return found.target is not None and not real_path(f"{workspace}/{found.path}").is_relative_to(workspace)


def _verdict(
    entry: ScorerEntry, ended: ProcessResult, stdout: RedactedStream, stderr: RedactedStream
) -> Verdict:
    if ended.timed_out:
        return pass_unless([{"why": "tests timed out"}])
    if ended.exit_code is None:
        return no_verdict("scorer", "the test command could not start")
    if ended.exit_code:
        return pass_unless([{"why": "tests failed", "exit_code": ended.exit_code}])
    if not entry.output_regex:
        return Verdict(ok=True)
    pattern = re.compile(entry.output_regex, re.MULTILINE)
    try:
        matched = any(is_found(pattern, stream.text) for stream in (stdout, stderr) if not stream.withheld)
    except TooSlow as slow:
        return no_verdict("scorer", slow.message)
    if not matched and (cause := stdout.withheld or stderr.withheld):
        return no_verdict("scorer", f"the tests' output could not be redacted. {cause}")
    return pass_unless([] if matched else [{"why": "test output did not match", "value": entry.output_regex}])
