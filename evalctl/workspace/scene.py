"""A finished workspace, as the scorers that run a program see it."""

from pathlib import Path

from msgspec import Struct

from evalctl.workspace import evidence as files
from evalctl.workspace.evidence import store
from evalctl.workspace.launch import Ended, Launch, Stream
from evalctl.workspace.load import LoadedCase, LoadedSuite
from evalctl.workspace.process import run_process
from evalctl.workspace.program import Places
from evalctl.workspace.redaction import Kept, Redactor
from evalctl.workspace.spec import ScorerEntry
from evalctl.workspace.stage import Stage
from evalctl.workspace.tree import Entries


def places_in(folder: Path, case: LoadedCase, suite_dir: Path, workspace: Path | None = None) -> Places:
    return Places(
        case_file=folder / files.INPUT,
        workspace=workspace or folder / files.WORKSPACE,
        output_file=folder / files.OUTPUT,
        task_file=folder / files.TASK,
        diff_file=None if case.diff is None else folder / files.DIFF,
        suite_dir=suite_dir,
    )


def store_inputs(folder: Path, case: LoadedCase, suite: LoadedSuite | None = None) -> None:
    """With `suite`, they are for a program that the agent controls, and may lack the answers."""
    store(folder, files.INPUT, suite.runner_record(case) if suite else case.record)
    store(folder, files.TASK, case.spec.task)
    if case.diff is not None:
        store(folder, files.DIFF, case.diff)


class Scene(Struct, frozen=True, kw_only=True):
    """`folder` is the trial's, and `after` lists `workspace` as the runner left it."""

    stage: Stage
    case: LoadedCase
    folder: Path
    workspace: Path
    after: Entries

    @property
    def snapshot(self) -> Path:
        return self.stage.snapshot

    @property
    def redactor(self) -> Redactor:
        return self.stage.redactor

    async def trusted_places(self) -> Places:
        """For the suite's own code: the workspace itself, the whole case and the whole suite."""
        return places_in(self.folder, self.case, await self.stage.whole_suite(), self.workspace)

    async def untrusted_places(self) -> Places:
        """For a program that runs the agent's code: no answers, and a workspace that is yet to be made."""
        folder = self.stage.scorers.folder()
        store_inputs(folder, self.case, self.stage.suite)
        store(folder, files.OUTPUT, (self.folder / files.OUTPUT).read_bytes())
        return places_in(folder, self.case, await self.stage.scripts())

    async def run(
        self, entry: ScorerEntry, places: Places, default_timeout: float
    ) -> tuple[Ended, Kept, Kept]:
        """How the scorer's program ended, and its stdout and stderr."""
        runner = self.stage.suite.config.spec.runner
        cap = entry.max_output_bytes or runner.max_output_bytes
        ended = await run_process(
            Launch(
                argv=places.argv(entry),
                cwd=places.workspace,
                env=places.environment(runner),
                stdin=None,
                timeout_seconds=entry.timeout_seconds or default_timeout,
                keep_bytes=self.redactor.bytes_to_read(cap),
            )
        )
        return ended, *kept_streams(ended, self.redactor, cap)


def kept_streams(ended: Ended, redactor: Redactor, cap: int) -> tuple[Kept, Kept]:
    stderr = Stream(ended.spawn_error.encode(errors="replace")) if ended.spawn_error else ended.stderr
    return redactor.stream(ended.stdout, cap), redactor.stream(stderr, cap)
