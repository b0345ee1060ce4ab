"""Runs the programs of a suite's scorers on one finished workspace, and stores their verdicts."""

import asyncio
from functools import partial
from itertools import product
from pathlib import Path

from msgspec import structs

from evalctl.sandbox.protocol import Access
from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import store
from evalctl.workspace.runners.command_line import ProgramPaths
from evalctl.workspace.scorers import SCORERS
from evalctl.workspace.scorers.program import ProgramScorer, ScorerContext, store_verdict
from evalctl.workspace.scorers.protocol import no_verdict, pass_unless
from evalctl.workspace.spec.formats import ScorerEntry
from evalctl.workspace.spec.load import LoadedCase
from evalctl.workspace.trees.copying import FileChanged
from evalctl.workspace.trees.listing import TreeEntries
from evalctl.workspace.trials.resources import RunResources, paths_in, store_inputs

# A program that fails for want of room says nothing about the agent.
_DISK_FULL = no_verdict("TMPDIR was full")
_WORKSPACE_CHANGED = pass_unless([{"why": "the workspace changed after the runner ended"}])


class TrialScoring:
    """The scorers' programs of one trial. `folder` is the trial's, and `after` lists `workspace`."""

    def __init__(
        self, resources: RunResources, case: LoadedCase, folder: Path, workspace: str, after: TreeEntries
    ) -> None:
        self._resources, self._case, self._folder = resources, case, folder
        self._context = ScorerContext(
            workspace, after, case.fixture, case.hidden, resources.snapshot, resources.redactor
        )

    async def run_scorers(self, *, has_room: bool = True) -> None:
        """In the registry's order, so that tests copy the workspace before a command scorer can alter it."""
        for scorer, entry in product(SCORERS.values(), self._resources.suite.config.scorers):
            if isinstance(scorer, ProgramScorer) and entry.name == scorer.name:
                if has_room:
                    await self._run_scorer(scorer, entry)
                else:
                    store_verdict(self._folder, entry, _DISK_FULL, {})

    async def _run_scorer(self, scorer: ProgramScorer, entry: ScorerEntry) -> None:
        home = self._resources.scorer_scratch.folder()
        try:
            await self._run_in(home, scorer, entry)
        except FileChanged as changed:
            if not Path(changed.file).is_relative_to(self._context.workspace):
                raise
            store_verdict(self._folder, entry, _WORKSPACE_CHANGED, {})
        await self._resources.scorer_scratch.discard(home)

    async def _run_in(self, home: str, scorer: ProgramScorer, entry: ScorerEntry) -> None:
        resources, timeout = self._resources, entry.timeout_seconds or scorer.default_timeout
        if scorer.works_on_copy:
            paths = await asyncio.to_thread(self._set_up_without_answers, home)
            fill = partial(scorer.fill_copy, entry, self._context, paths.workspace)
            texts = await resources.in_thread(self._case.fixture, fill)
            result = await resources.run_program(entry, paths, timeout)
        else:
            paths, texts = await asyncio.to_thread(self._set_up_with_answers, home), {}
            # It may run the agent's code, which then knows the trial's folder too.
            with files.preserved(self._folder):
                result = await resources.run_program(
                    entry, paths, timeout, access=Access(readable=(home, str(self._folder)))
                )
        was_full = resources.scorer_scratch.is_full()
        program = await asyncio.to_thread(resources.redactor.finished, result, resources.output_cap(entry))
        verdict = await asyncio.to_thread(scorer.verdict_of, entry, self._context, program)
        texts |= {"stdout": program.stdout.text, "stderr": program.stderr.text}
        store_verdict(self._folder, entry, _DISK_FULL if was_full and not verdict.ok else verdict, texts)

    def _set_up_with_answers(self, home: str) -> ProgramPaths:
        """For the suite's own code: the workspace itself, the whole case, and its answers."""
        self._resources.suite.copy_for_scorer(self._case, self._resources.snapshot, home)
        paths = paths_in(self._folder, self._case)
        return structs.replace(paths, workspace=self._context.workspace, suite_dir=home)

    def _set_up_without_answers(self, home: str) -> ProgramPaths:
        """For a program that runs the agent's code. Its workspace is yet to be made."""
        suite, paths = self._resources.suite, paths_in(home, self._case)
        store_inputs(home, self._case, suite.runner_record(self._case))
        store(home, files.OUTPUT, (self._folder / files.OUTPUT).read_bytes())
        suite.scripts.copy(self._resources.snapshot, paths.suite_dir)
        return paths
