"""Runs the programs of a suite's scorers on one trial's kept work, and stores their verdicts."""

import asyncio
import os
import shutil
import stat
from functools import partial
from itertools import product
from pathlib import Path

from evalctl.files.scratch import empty_folder
from evalctl.scores.trial import Check
from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import RunnerReport, store
from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.runners.redaction import FinishedProgram
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.scorers.per_test.references import Reference
from evalctl.workspace.scorers.per_test.reporting import (
    Reporting,
    TestReport,
    gives_report,
    lists_tests,
    scorer_for_lists,
)
from evalctl.workspace.scorers.per_test.required import RequiredTests
from evalctl.workspace.scorers.program import ProgramScorer, ScorerContext, store_verdict
from evalctl.workspace.scorers.protection import ProtectedPaths
from evalctl.workspace.scorers.protocol import ScorerVerdict, no_verdict, pass_unless
from evalctl.workspace.scorers.tests import RequiredBy, TestsScorer
from evalctl.workspace.spec.case_settings import scorer_of_case
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.spec.load import LoadedCase
from evalctl.workspace.trees.caches import is_bytecode
from evalctl.workspace.trees.copying import FileChanged
from evalctl.workspace.trees.listing import TreeEntries, scan
from evalctl.workspace.trees.replicas import relinked, replicate
from evalctl.workspace.trees.suite_trees import SuiteTree
from evalctl.workspace.trials.resources import RunResources, paths_in, store_inputs, variables_of

# A program that fails for want of room says nothing about the agent.
DISK_FULL = no_verdict("TMPDIR was full")
WORK_CHANGED = pass_unless([{"why": "the workspace changed after the runner ended"}])


class WorkChanged(FileChanged):
    """A file of the kept work is no longer as the runner left it."""


class TrialScoring:
    """The scorers' programs of one trial, whose files are in `folder`.

    `after` lists `kept`, the runner's work, which no program is given. Each gets a copy in `home`, the folder
    in which the runner worked, so that paths which a build wrote into files still hold.
    """

    def __init__(
        self,
        resources: RunResources,
        case: LoadedCase,
        folder: Path,
        kept: str,
        after: TreeEntries,
        home: str,
        before: TreeEntries | None = None,
    ) -> None:
        """`before` lists what the runner was given, if that may differ from the case's fixture."""
        before = case.fixture.entries if before is None else before
        self._resources, self._case, self._folder, self._home = resources, case, folder, home
        self._context = ScorerContext(
            kept,
            before,
            after,
            case.fixture,
            case.hidden,
            resources.snapshot,
            resources.redactor,
            case.spec.python_path,
        )
        self._has_shared_copy = False

    async def run_scorers(self) -> None:
        """Raises `WorkChanged`."""
        for scorer, entry in program_scorers(self._resources):
            try:
                await self._run_scorer(scorer, scorer_of_case(entry, self._case.spec))
            except FileChanged as changed:
                is_work = Path(changed.file).is_relative_to(self._context.workspace)
                raise (WorkChanged(changed.file) if is_work else changed) from None

    async def _run_scorer(self, scorer: ProgramScorer, entry: ScorerEntry) -> None:
        program, report, texts = await self.run_program(scorer, entry)
        was_full = self._resources.runner_scratch.is_full()
        if isinstance(scorer, TestsScorer) and report is not None:
            required, source = await self._required_tests(entry, report)
            judge = partial(scorer.verdict_by_test, entry, self._context, program, report, required, source)
            verdict, outcomes = await asyncio.to_thread(judge)
            texts |= outcomes
        else:
            verdict = await asyncio.to_thread(scorer.verdict_of, entry, self._context, program)
        texts |= {"stdout": program.stdout.text, "stderr": program.stderr.text}
        store_verdict(self._folder, entry, DISK_FULL if was_full and not verdict.ok else verdict, texts)

    async def run_program(
        self, scorer: ProgramScorer, entry: ScorerEntry, *, wants_report: bool = False
    ) -> tuple[FinishedProgram, TestReport | None, dict[str, str]]:
        """With its report of each test, if it is to give one, and the texts to store beside its verdict."""
        resources, timeout = self._resources, entry.timeout_seconds or scorer.default_timeout
        paths, report = paths_in(self._home, self._case), None
        texts = await resources.in_thread(self._case.fixture, partial(self._set_up, scorer, entry, paths))
        variables = variables_of(self._case, paths)
        if wants_report or gives_report(entry) or self._is_held_to_lists(entry):
            inherited = paths.environment(resources.suite.config.spec.runner) | variables
            reporting = Reporting(entry, paths, inherited.get("PYTHONPATH", ""))
            variables |= reporting.variables
            result = await resources.run_program(reporting.program, paths, timeout, variables=variables)
            report = await asyncio.to_thread(reporting.read, resources.redactor)
        else:
            result = await resources.run_program(entry, paths, timeout, variables=variables)
        program = await asyncio.to_thread(resources.redactor.finished, result, resources.output_cap(entry))
        return program, report, texts

    def _is_held_to_lists(self, entry: ScorerEntry) -> bool:
        return lists_tests(self._case.spec) and entry == tests_scorer_of(self._resources, self._case)

    async def _required_tests(
        self, entry: ScorerEntry, report: TestReport
    ) -> tuple[RequiredTests | None, RequiredBy]:
        spec = self._case.spec
        if self._is_held_to_lists(entry):
            return RequiredTests(spec.fail_to_pass, spec.pass_to_pass), "case"
        if self._case.solution is None or report.fault:
            return None, None
        return await derive_tests(self._resources, self._case, entry, report), "solution"

    def _set_up(self, scorer: ProgramScorer, entry: ScorerEntry, paths: ProgramPaths) -> dict[str, str]:
        """Scorers that take the work as it is share one copy, so that one may build for the next."""
        reuses = self._has_shared_copy and not scorer.works_on_copy and _can_be_entered(paths.workspace)
        self._has_shared_copy = not scorer.works_on_copy
        empty_folder(self._home, keep=files.WORKSPACE if reuses else None)
        if scorer.works_on_copy:
            self._give_inputs(paths)
            return scorer.fill_copy(entry, self._context, paths.workspace)
        self._give_answers(paths)
        if not reuses:
            # Bytecode counts as no edit, so it must not be able to stand in for a source either.
            work = (found for found in self._context.after if not is_bytecode(found.path))
            replicate(relinked(work, paths.workspace), self._context.workspace, paths.workspace)
        return {}

    def _give_answers(self, paths: ProgramPaths) -> None:
        """For the suite's own code: copies of the trial's files so far, and of the case's answers."""
        for file in self._folder.iterdir():
            if file.name == files.VERDICTS:
                shutil.copytree(file, f"{self._home}/{file.name}")
            elif file.is_file():
                shutil.copyfile(file, f"{self._home}/{file.name}")
        self._resources.suite.copy_for_scorer(self._case, self._resources.snapshot, paths.suite_dir)

    def _give_inputs(self, paths: ProgramPaths) -> None:
        """For a program that runs the agent's code."""
        suite = self._resources.suite
        store_inputs(self._home, self._case, suite.runner_record(self._case))
        store(self._home, files.OUTPUT, (self._folder / files.OUTPUT).read_bytes())
        suite.scripts.copy(self._resources.snapshot, paths.suite_dir)


def _can_be_entered(folder: str) -> bool:
    try:
        mode = os.lstat(folder).st_mode
    except OSError:
        return False
    return stat.S_ISDIR(mode) and bool(mode & stat.S_IXUSR)


def tests_scorer_of(resources: RunResources, case: LoadedCase) -> ScorerEntry | None:
    """The scorer that a case's lists of tests are for, with the case's own command if it has one."""
    return scorer_for_lists([scorer_of_case(entry, case.spec) for entry in resources.suite.config.scorers])


async def derive_tests(
    resources: RunResources, case: LoadedCase, entry: ScorerEntry, trial: TestReport | None = None
) -> RequiredTests | None:
    """The tests that a case's solution passes under a `tests` scorer, split by whether its fixture does.

    None if there is no solution, or it passes no test. The tests run once for all trials of `resources`.
    """
    if case.solution is None:
        return None
    protected = ProtectedPaths(entry, case.fixture, case.hidden, case.spec.python_path)
    tested = {each.path for each in case.hidden.entries} if case.hidden else set()
    written = (
        each.path for each in set(case.solution.entries) - set(case.fixture.entries) if each.kind == "file"
    )
    own = [path for path in written if path not in tested and not protected.covers(path)]

    async def run(reference: Reference) -> TestReport:
        work = None if reference == "fixture" else case.solution
        return (await run_tests_on(resources, case, entry, work))[1]

    return await resources.reference_runs[case.id, entry].required(run, own, trial)


async def run_tests_on(
    resources: RunResources, case: LoadedCase, entry: ScorerEntry, work: SuiteTree | None
) -> tuple[FinishedProgram, TestReport]:
    """Runs a `tests` scorer's command on the fixture with `work` laid over it, outside any trial.

    Raises `SetupFailed`.
    """
    case = await resources.setups.after_setup(case)
    folder, home = resources.scorer_scratch.folder(), resources.scorer_scratch.folder()
    kept = f"{folder}/{files.WORKSPACE}"

    def lay_out() -> TreeEntries:
        store(folder, files.OUTPUT, "")
        case.fixture.copy_as_fixture(resources.snapshot, kept)
        if work is not None:
            work.copy(resources.snapshot, kept)
        return scan(kept)[0]

    after = await resources.in_thread(case.fixture, lay_out)
    scoring = TrialScoring(resources, case, Path(folder), kept, after, home)
    program, report, _ = await scoring.run_program(TestsScorer(), entry, wants_report=True)
    for used in (folder, home):
        await resources.scorer_scratch.discard(used)
    return program, report or TestReport()


def program_scorers(resources: RunResources) -> list[tuple[ProgramScorer, ScorerEntry]]:
    """In the registry's order, in which tests come before command scorers."""
    pairs = product(SCORERS.values(), resources.suite.config.scorers)
    return [(s, entry) for s, entry in pairs if isinstance(s, ProgramScorer) and entry.name == s.name]


def verdict_without_work(case: LoadedCase, runner: RunnerReport) -> ScorerVerdict | None:
    """What stands in for every program's verdict, if the trial left nothing to score."""
    if runner.setup_failed:
        return no_verdict("the case's setup failed")
    return no_verdict("the runner had an outage") if runner.has_outage(case.spec.expect) else None


def give_every_verdict(resources: RunResources, folder: Path, verdict: ScorerVerdict) -> None:
    for _, entry in program_scorers(resources):
        store_verdict(folder, entry, verdict, {})


def can_be_rescored(check: Check) -> bool:
    """Whether its program gave no verdict. A full disk may have hidden a failure, which takes a retry."""
    return check.error and SCORERS[check.scorer].runs_program and check.findings != DISK_FULL.findings
