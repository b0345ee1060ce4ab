"""One trial: a copy of the fixture, whoever works in it, and the files that say what came of it."""

# pathlib would cost more than the system calls that it makes here.
# ruff: noqa: PTH103, PTH104, PTH108

import asyncio
import errno
import os
import stat
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec import UNSET

from evalctl.contract.codes import Code
from evalctl.runs.suite import Graded
from evalctl.sandbox.launch import ProcessResult, RawStream
from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import RunnerReport, RunnerResult, listing_of, manifest_of, store
from evalctl.workspace.grading import grade_and_store_score
from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.runners.redaction import FinishedProgram, RedactedStream
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.spec.load import LoadedCase
from evalctl.workspace.trees.caches import edits
from evalctl.workspace.trees.listing import NotSmall, Scanned, TreeEntries, changes, restore_access, scan
from evalctl.workspace.trees.patch import make_patch
from evalctl.workspace.trees.replicas import date_sources_put_back, stamps_of
from evalctl.workspace.trials.kept_work import keep_copy
from evalctl.workspace.trials.resources import RunResources, paths_in, store_inputs
from evalctl.workspace.trials.scoring import (
    DISK_FULL,
    WORK_CHANGED,
    TrialScoring,
    WorkChanged,
    give_every_verdict,
    verdict_without_work,
)
from evalctl.workspace.trials.setups import SetupFailed

T = TypeVar("T")
# Does the agent's part, in the places that it is given.
Actor = Callable[[ProgramPaths], Awaitable[ProcessResult]]
_PATTERN_KEYS = frozenset(key for each in SCORERS.values() if each.applies_patterns for key in each.keys)
# Removing a trial's folder is a noticeable cost only when the runner ends this quickly.
_BRIEF_MS = 50


class WorkspaceTrial:
    """Plays one trial: copies the fixture, lets the agent work in it, then records and scores the work."""

    def __init__(self, resources: RunResources, case: LoadedCase, folder: Path, timeout: float) -> None:
        self._resources, self._case, self._folder, self._timeout = resources, case, folder.absolute(), timeout
        self._config = resources.suite.config
        self._home = resources.runner_scratch.folder()
        self._paths = paths_in(self._home, case)
        self._store = partial(store, str(self._folder))
        self._workspace, self._kept = self._paths.workspace, f"{self._folder}/{files.WORKSPACE}"
        self._written: dict[str, bytes] = {}
        self._began_ns, self._is_set_up = 0, True

    async def play(self, actor: Actor) -> Graded:
        try:
            self._case = await self._resources.setups.after_setup(self._case)
        except SetupFailed as failure:
            actor, self._is_set_up = failure.in_place_of_runner, False
        self._fixture = self._case.fixture.within(self._resources.snapshot)
        fixture, suite = self._case.fixture, self._resources.suite
        await self._do_file_work(fixture.is_small and suite.runner_view.is_small, self._set_up)
        self._began_ns = time.time_ns()
        ended = await actor(self._paths)
        lost = self._replace_lost_workspace()
        scanned = self._scan_if_quick()
        is_quick = scanned is not None
        after, report = await self._do_file_work(is_quick, partial(self._record, ended, lost, scanned))
        if suite.runs_scorers:
            graded = await self._score(after, report)
        else:
            graded = await self._do_file_work(is_quick, partial(self._finish, after, report))
        is_brief = is_quick and ended.duration_ms < _BRIEF_MS and not suite.runs_scorers
        if is_brief and self._resources.runner_scratch.has_room_for_trash():
            self._resources.trash.add(self._home)
        else:
            await self._resources.runner_scratch.discard(self._home)
        return graded

    async def _score(self, after: TreeEntries, report: RunnerReport) -> Graded:
        """The work is kept first, so that after a crash a resume has only the scorers to run."""
        resources, kept, fault = self._resources, self._kept, None
        try:
            if not self._move_workspace():
                await resources.in_thread(
                    self._case.fixture, partial(keep_copy, after, self._workspace, kept)
                )
        except OSError as error:  # The run has no room for the work, but may have for its grade.
            kept, fault = f"{resources.scorer_scratch.folder()}/{files.WORKSPACE}", error
            os.rename(self._workspace, kept)
        self._store(files.RUNNER, report)
        try:
            if report.disk_full:
                give_every_verdict(resources, self._folder, DISK_FULL)
            elif verdict := verdict_without_work(self._case, report):
                give_every_verdict(resources, self._folder, verdict)
            else:
                await TrialScoring(resources, self._case, self._folder, kept, after, self._home).run_scorers()
        except WorkChanged:
            give_every_verdict(resources, self._folder, WORK_CHANGED)
        if fault is not None:
            raise fault
        return await asyncio.to_thread(self._grade, {})

    async def _do_file_work(self, is_quick: bool, work: Callable[[], T]) -> T:
        """For a small folder, a thread costs more than the work."""
        return work() if is_quick else await self._resources.in_thread(self._case.fixture, work)

    def _scan_if_quick(self) -> Scanned | None:
        """None if the work takes too long to record and grade on the event loop."""
        if not self._case.fixture.is_small or self._applies_patterns():
            return None
        try:
            return scan(self._workspace, unlock=True, only_if_small=True)
        except NotSmall:
            return None

    def _applies_patterns(self) -> bool:
        """One can take seconds, in which the event loop would read no runner's pipe and keep no deadline."""
        keys = self._case.record.get("expect") or ()
        return bool(self._config.spec.runner.redact_patterns) or not _PATTERN_KEYS.isdisjoint(keys)

    def _set_up(self) -> None:
        suite, case, fixture = self._resources.suite, self._case, self._case.fixture
        stored = self._written[files.INPUT] = store_inputs(str(self._folder), case, case.record)
        shown = suite.runner_record(case)
        store_inputs(self._home, case, stored if shown == case.record else shown)
        suite.runner_view.copy(self._resources.snapshot, self._paths.suite_dir)
        cache = self._resources.file_cache if fixture.has_many_small_files else None
        fixture.copy_as_fixture(self._resources.snapshot, self._workspace, cache=cache)

    def _record(
        self, ended: ProcessResult, lost: list[str], scanned: Scanned | None
    ) -> tuple[TreeEntries, RunnerReport]:
        redactor, cap = self._resources.redactor, self._config.spec.runner.max_output_bytes
        runner = redactor.finished(ended, cap)
        output = RedactedStream(runner.stdout.text, withheld=runner.stdout.withheld)
        if (written := self._written_output(redactor.bytes_to_read(cap), lost)) is not None:
            output = redactor.stream(written, cap)
        after, unreadable = scanned or scan(self._workspace, unlock=True)
        (old, listing), new = listing_of(self._case.fixture), manifest_of(after, lost + unreadable)
        changed = edits(changes(old.entries, new.entries))
        patch = make_patch(self._case.fixture.entries, self._fixture, after, self._workspace, redactor)
        contents: dict[str, object] = {
            files.STDOUT: runner.stdout.text,
            files.STDERR: runner.stderr.text,
            files.CHANGES: {"changed_paths": changed},
            files.CHANGE_LIST: "".join(f"{change.status}\t{change.path}\n" for change in changed),
            files.PATCH: patch,
            files.OUTPUT: output.text,
            files.BEFORE: listing,
            files.AFTER: listing if old == new else new,
        }
        if self._resources.suite.runs_scorers:
            date_sources_put_back(after, self._workspace, self._began_ns)
            contents[files.STAMPS] = stamps_of(new.entries, self._workspace)
        for name, content in (contents | ended.files).items():
            stored = self._store(name, content)
            if name in files.GRADED:
                self._written[name] = stored
        return after, self._report(runner, output)

    def _replace_lost_workspace(self) -> list[str]:
        """A runner that removed its workspace, or put a link in its place, leaves an empty one."""
        lost = []
        for folder in (self._home, self._workspace):
            with suppress(FileNotFoundError):
                if stat.S_ISDIR(mode := os.lstat(folder).st_mode):
                    restore_access(folder, mode)
                    continue
                os.unlink(folder)
            os.makedirs(folder)
            lost = ["$EVALCTL_WORKSPACE"]
        return lost

    def _written_output(self, most: int, lost: list[str]) -> RawStream | None:
        """None if the runner made no output file. Anything there but a plain file counts as no output."""
        file = self._paths.output_file
        if not os.access(file, os.F_OK, follow_symlinks=False):
            return None
        with suppress(OSError):
            facts = os.lstat(file)
            if stat.S_ISREG(facts.st_mode):
                restore_access(file, facts.st_mode)
                with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as opened:
                    return RawStream(opened.read(min(most, facts.st_size)), facts.st_size > most)
        lost.append("$EVALCTL_OUTPUT_FILE")
        return RawStream()

    def _report(self, runner: FinishedProgram, output: RedactedStream) -> RunnerReport:
        ended, stdout, stderr = runner.result, runner.stdout, runner.stderr
        code, unstarted = ended.exit_code, ended.exit_code is None and not ended.timed_out
        streams = {"stdout": stdout, "stderr": stderr, "output": output}
        return RunnerReport(
            exit_code=code,
            signal=-code if code is not None and code < 0 else None,
            timed_out=ended.timed_out,
            timeout_seconds=self._timeout if ended.timed_out else UNSET,
            spawn_failed=unstarted,
            setup_failed=not self._is_set_up or UNSET,
            error_code=Code.RUNNER_TIMEOUT if ended.timed_out else Code.RUNNER_FAILED if unstarted else None,
            duration_ms=ended.duration_ms,
            stdout_truncated=stdout.truncated,
            stdout_redacted=stdout.redacted,
            stderr_truncated=stderr.truncated,
            stderr_redacted=stderr.redacted,
            output_truncated=output.truncated,
            output_redacted=output.redacted,
            withheld={name: kept.withheld for name, kept in streams.items() if kept.withheld} or UNSET,
            workspace=self._workspace,
            disk_full=self._resources.runner_scratch.is_full() or UNSET,
            account=ended.account if isinstance(ended, RunnerResult) else UNSET,
        )

    def _finish(self, after: TreeEntries, report: RunnerReport) -> Graded:
        is_moved = self._move_workspace()  # First, so that no crash leaves a complete trial without it.
        self._written[files.RUNNER] = self._store(files.RUNNER, report)
        graded = self._grade(self._written)
        if not is_moved:  # A crash while copying must not cost the grade.
            keep_copy(after, self._workspace, self._kept)
        return graded

    def _move_workspace(self) -> bool:
        """False if the run is on another file system."""
        try:
            os.rename(self._workspace, self._kept)
        except OSError:
            return False
        return True

    def _grade(self, written: dict[str, bytes]) -> Graded:
        graded = grade_and_store_score(self._config.scorers, self._case.id, self._folder, written)
        if graded is None:
            raise OSError(errno.EIO, "a file that was just written is gone or damaged", str(self._folder))
        return graded
