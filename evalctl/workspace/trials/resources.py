"""What the trials of one run share, the files that their programs are given, and where those are started."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from msgspec import structs

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.files.scratch import ScratchDirectory, Trash
from evalctl.runs.execution.loop_thread import LoopThread
from evalctl.runs.suite import Attempt
from evalctl.sandbox.launch import Launcher, LaunchRequest, ProcessResult
from evalctl.sandbox.protocol import Access
from evalctl.workspace import evidence as files
from evalctl.workspace.runners.command_line import (
    TASK_VARIABLE,
    ProgramPaths,
    asks_for_task,
    programs_on_path,
    task_argument,
    with_task,
)
from evalctl.workspace.runners.process import LocalLauncher
from evalctl.workspace.runners.redaction import FinishedProgram, Redactor
from evalctl.workspace.scorers.per_test.references import ReferenceRuns
from evalctl.workspace.spec.formats import Program, Runner, ScorerEntry
from evalctl.workspace.spec.load import LoadedCase, LoadedWorkspaceSuite
from evalctl.workspace.trees.copying import FileCache, FileChanged
from evalctl.workspace.trees.suite_trees import SuiteTree
from evalctl.workspace.trials.confinement import Confinement
from evalctl.workspace.trials.setups import CaseSetups

_NOT_FOUND, _LOOK_UP = 127, ("/bin/sh", "-c", 'command -v "$0"')
T = TypeVar("T")


class RunResources:
    """What a run's trials share: the suite's snapshot, scratch directories, and the launcher of programs.

    No program is given the snapshot, or anything that another trial will use: each gets its own copies.
    Scorers have a scratch directory apart from the runners', since test runners read their
    configuration from the directories above them.
    """

    def __init__(self, suite: LoadedWorkspaceSuite, snapshot: Path, launcher: Launcher | None = None) -> None:
        self.suite, self.snapshot = suite, snapshot.absolute()
        self.confinement = Confinement(suite, self.snapshot)
        self.redactor = Redactor(suite.config.spec.runner)
        self.runner_scratch, self.scorer_scratch = ScratchDirectory(), ScratchDirectory()
        self.trash, self.file_cache = Trash(), FileCache()
        self.reference_runs = defaultdict[tuple[str, ScorerEntry], ReferenceRuns](ReferenceRuns)
        self._launcher = launcher or LocalLauncher()
        self._turn = asyncio.Lock()
        self.setups = CaseSetups(self._run_in_fixture, self.scorer_scratch)

    async def run_program(
        self,
        program: Program,
        paths: ProgramPaths,
        timeout: float,
        attempt: Attempt | None = None,
        *,
        variables: Mapping[str, str] | None = None,
        access: Access | None = None,
    ) -> ProcessResult:
        """Runs any program of a trial, in the suite's sandbox and with the variables that the runner allows.

        It can write in `paths.folder`, so follow no link when reading what it left there. `variables` and
        `access` are what it gets besides. One that is neither a runner nor a scorer has no network otherwise.
        """
        variables = variables or {}
        cwd, stdin = (program.cwd, program.stdin) if isinstance(program, Runner) else ("", "")
        launch = LaunchRequest(
            argv=paths.argv(program, variables),
            cwd=str(Path(paths.expand(cwd)).absolute()) if cwd else paths.workspace,
            env=paths.environment(self.suite.config.spec.runner) | dict(variables),
            stdin=paths.task_file if stdin == "task" else None,
            timeout_seconds=timeout,
            keep_bytes=self.redactor.bytes_to_read(self.output_cap(program)),
            attempt=attempt,
        )
        if isinstance(program, Runner) and asks_for_task(program):
            task = task_argument(Path(paths.task_file).read_bytes())
            argv = launch.argv if program.shell else with_task(launch.argv, task)
            launch = structs.replace(launch, argv=argv, env={**launch.env, TASK_VARIABLE: task})
        allowed = self.confinement.access(program, paths.folder) | (access or Access())
        start = partial(self.confinement.sandbox.run, access=allowed, launcher=self._launcher)
        result = await start(launch)
        # The agent's code can exit as a shell does for a missing program, so the shell is asked.
        if result.exit_code == _NOT_FOUND and isinstance(program, ScorerEntry):
            for name in programs_on_path(program):
                if (await start(structs.replace(launch, argv=(*_LOOK_UP, name)))).exit_code:
                    return ProcessResult(exit_code=None, spawn_error=f"{name}: not found")
        return result

    async def _run_in_fixture(
        self, case: LoadedCase, entry: ScorerEntry
    ) -> tuple[ProgramPaths, FinishedProgram]:
        """The program gets the runner's scripts and no task, since other cases may share what it leaves."""
        paths = paths_in(self.runner_scratch.folder(), case)
        await asyncio.to_thread(case.fixture.copy, self.snapshot, paths.workspace)
        await asyncio.to_thread(self.suite.runner_view.copy, self.snapshot, paths.suite_dir)
        ended = await self.run_program(
            entry, paths, entry.timeout_seconds or 0, variables=variables_of(case, paths)
        )
        return paths, await asyncio.to_thread(self.redactor.finished, ended, self.output_cap(entry))

    def output_cap(self, program: Program) -> int:
        own = program.max_output_bytes if isinstance(program, Runner | ScorerEntry) else None
        return own or self.suite.config.spec.runner.max_output_bytes

    async def in_thread(self, fixture: SuiteTree, work: Callable[[], T]) -> T:
        """Does work on a copy of the fixture in a thread, so that it holds up no other trial's program.

        Threads that go through small files pass the interpreter's lock back and forth at every system call,
        so such work takes turns.
        """
        async with self._turn if fixture.has_many_small_files else nullcontext():
            return await asyncio.to_thread(work)

    async def close(self) -> None:
        try:
            await self._launcher.close()
        finally:
            await asyncio.to_thread(self._remove_scratch)

    def _remove_scratch(self) -> None:
        self.runner_scratch.close()
        self.scorer_scratch.close()
        self.trash.close()


def paths_in(folder: str | Path, case: LoadedCase) -> ProgramPaths:
    return ProgramPaths(
        case_file=f"{folder}/{files.INPUT}",
        workspace=f"{folder}/{files.WORKSPACE}",
        output_file=f"{folder}/{files.OUTPUT}",
        task_file=f"{folder}/{files.TASK}",
        diff_file="" if case.diff is None else f"{folder}/{files.DIFF}",
        suite_dir=f"{folder}/suite",
    )


def variables_of(case: LoadedCase, paths: ProgramPaths) -> dict[str, str]:
    """The case's `env`, for each of its programs."""
    return paths.expand_values(case.spec.env)


def store_inputs(folder: str | Path, case: LoadedCase, record: dict[str, object] | bytes) -> bytes:
    """`record` is the case as the program may see it. Returns that as it was stored."""
    stored = files.store(folder, files.INPUT, record)
    files.store(folder, files.TASK, case.spec.task)
    if case.diff is not None:
        files.store(folder, files.DIFF, case.diff)
    return stored


def run_and_close(resources: RunResources, work: Coroutine[Any, Any, T]) -> T:
    """For work on trials outside the engine, which needs an event loop of its own."""
    loop = LoopThread("evalctl-scorers")
    with ExitStack() as cleanup:
        cleanup.callback(loop.stop)
        cleanup.callback(lambda: loop.run(resources.close()))
        return loop.run(work)


@contextmanager
def refusing_changed_files(hint: str) -> Iterator[None]:
    try:
        yield
    except FileChanged as changed:
        message = f"{changed.file} has changed since the suite was read."
        raise EvalctlError(Code.RUN_CONFLICT, message, hint) from None
