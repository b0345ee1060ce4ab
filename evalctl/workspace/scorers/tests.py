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
from evalctl.workspace.evidence import Evidence, store
from evalctl.workspace.runners.launch import Ended
from evalctl.workspace.runners.program import Places
from evalctl.workspace.runners.redaction import Kept, pattern_fault
from evalctl.workspace.scorers.program import NO_ROOM, ProgramScorer, store_verdict, verdict_file
from evalctl.workspace.scorers.protection import Protection
from evalctl.workspace.scorers.protocol import Verdict, no_verdict, unless
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.trees.copying import Changed, lay
from evalctl.workspace.trees.listing import Entry, changes, real
from evalctl.workspace.trees.replicas import make_newest, relinked, replicate

if TYPE_CHECKING:
    from evalctl.workspace.scorers.context import ScorerContext

_UNDONE, _UNDONE_NAMED = "undone.txt", 10


class Tests(ProgramScorer):
    name = "tests"
    default_timeout = 300
    telling = ("stdout", "stderr")

    def entry_flaws(self, entry: ScorerEntry) -> Iterator[Flaw]:
        yield from super().entry_flaws(entry)
        if fault := pattern_fault(entry.output_regex):
            yield ("output_regex",), fault

    async def execute(self, entry: ScorerEntry, scene: "ScorerContext") -> None:
        async with scene.untrusted_places() as places:
            await self._test(entry, scene, places)

    async def _test(self, entry: ScorerEntry, scene: "ScorerContext", places: Places) -> None:
        try:
            undone = await scene.stage.aside(
                scene.case.fixture, partial(_assemble, entry, scene, places.workspace)
            )
            ended, stdout, stderr = await scene.run(entry, places, self.default_timeout)
        except Changed as changed:
            if not Path(changed.file).is_relative_to(scene.workspace):
                raise
            verdict = unless([{"why": "the workspace changed after the runner ended"}])
            store_verdict(scene.folder, entry, verdict, Kept(), Kept())
        else:
            verdict = await asyncio.to_thread(_verdict, entry, ended, stdout, stderr)
            if not verdict.ok and scene.stage.scorers.is_full():
                verdict = NO_ROOM
            store_verdict(scene.folder, entry, verdict, stdout, stderr)
            if undone:
                store(scene.folder, verdict_file(entry, _UNDONE), undone)

    def judge(self, entry: ScorerEntry, evidence: Evidence) -> Verdict:
        verdict = super().judge(entry, evidence)
        if verdict.ok or not (undone := evidence.text(verdict_file(entry, _UNDONE)).splitlines()):
            return verdict
        more = f" and {len(undone) - _UNDONE_NAMED} more" if len(undone) > _UNDONE_NAMED else ""
        preface = (
            f"Protected, so tested without the agent's changes: {', '.join(undone[:_UNDONE_NAMED])}{more}."
        )
        return structs.replace(verdict, note=f"{preface}\n{verdict.note}".strip())


def _assemble(entry: ScorerEntry, scene: "ScorerContext", target: str) -> str:
    """The agent's work, then what is protected from it, then the hidden files. Returns what was undone."""
    fixture, hidden = scene.case.fixture, scene.case.hidden
    protection = Protection(entry, fixture.entries, hidden.entries if hidden else ())
    original = set(fixture.entries)
    kept = tuple(
        found
        for found in scene.after
        if not protection.covers(found.path) and (found in original or not _leads_out(found, scene.workspace))
    )
    replicate(relinked(kept, target), scene.workspace, target)
    lay(restored := protection.to_restore(), fixture.within(scene.snapshot), target, aged=True)
    make_newest(set(restored).difference(scene.after), target)
    if hidden:
        lay(hidden.entries, hidden.within(scene.snapshot), target)
        make_newest(hidden.entries, target)
    undone = "\n".join(
        change.path
        for change in changes(fixture.entries, scene.after)
        if change.kind != "directory" and protection.covers(change.path) and "__pycache__" not in change.path
    )
    return undone and scene.redactor.text(undone)


def _leads_out(found: Entry, workspace: str) -> bool:
    return found.target is not None and not real(f"{workspace}/{found.path}").is_relative_to(workspace)


def _verdict(entry: ScorerEntry, ended: Ended, stdout: Kept, stderr: Kept) -> Verdict:
    if ended.timed_out:
        return unless([{"why": "tests timed out"}])
    if ended.exit_code is None:
        return no_verdict("scorer", "the test command could not start")
    if ended.exit_code:
        return unless([{"why": "tests failed", "exit_code": ended.exit_code}])
    if not entry.output_regex:
        return Verdict(ok=True)
    pattern = re.compile(entry.output_regex, re.MULTILINE)
    try:
        matched = any(is_found(pattern, stream.text) for stream in (stdout, stderr) if not stream.withheld)
    except TooSlow as slow:
        return no_verdict("scorer", slow.message)
    if not matched and (cause := stdout.withheld or stderr.withheld):
        return no_verdict("scorer", f"the tests' output could not be redacted. {cause}")
    return unless([] if matched else [{"why": "test output did not match", "value": entry.output_regex}])
