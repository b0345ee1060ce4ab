"""What a suite's programs may reach from inside its sandbox, and which of that needs the invoker's word."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from evalctl import examples
from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.runs.directory import RUNS_ROOT, RunDir
from evalctl.sandbox.choice import hidden, open_sandbox, probe
from evalctl.sandbox.installations import SYSTEM, installation_of, is_shown_by, is_within
from evalctl.sandbox.protocol import Access, unavailable
from evalctl.workspace.runners.choice import code_files, is_script
from evalctl.workspace.runners.command_line import absolute_paths, words_of
from evalctl.workspace.runners.process import LocalLauncher
from evalctl.workspace.spec.case_settings import programs_of_case
from evalctl.workspace.spec.formats import Program, Runner, ScorerEntry
from evalctl.workspace.spec.load import LoadedWorkspaceSuite


class Confinement:
    """A suite's sandbox, and the access that each of its programs has by the suite's own settings."""

    def __init__(self, suite: LoadedWorkspaceSuite, snapshot: Path) -> None:
        """Raises if the sandbox's tool or a mount is missing."""
        self._settings = settings = suite.config.spec.sandbox
        self.kind, self.isolates = settings.kind, settings.kind != "none"
        self._answers: list[str] = []
        self._private: list[str] = []
        if self.isolates:
            self._answers = [*_answers(suite), os.path.realpath(snapshot)]
            self._private = [*self._answers, *(os.path.realpath(f) for f in _surroundings(suite, snapshot))]
        self.mounts = tuple(map(self._mount, settings.mounts)) if self.isolates else ()
        self.sandbox = open_sandbox(self.kind, settings.image, self._private)
        self._named: dict[Program, tuple[str, ...]] = {}

    async def check(self, runner: Runner | None = None) -> None:
        """Raises unless the sandbox starts, and shows the scripts that the runner's command names."""
        if self.isolates:
            launcher = LocalLauncher()
            try:
                await probe(self.kind, self.sandbox, Access(readable=self.mounts), launcher)
                if runner is not None:
                    await self._require_shown(runner, launcher)
            finally:
                await launcher.close()

    async def _require_shown(self, runner: Runner, launcher: LocalLauncher) -> None:
        """Any other path may be one to write to, such as a log or a cache, which a right run does without."""
        named = list(filter(is_script, absolute_paths(runner)))
        access = Access(readable=(*self.mounts, *self._named_by(runner)))
        if named and (lost := await hidden(named, self.sandbox, access, launcher)):
            raise EvalctlError(
                Code.SANDBOX_UNAVAILABLE,
                f"The runner's command names {lost[0]}, which exists here, but the sandbox hides it.",
                "A script is shown if it is a word of its own in the command, as in --runner-argv "
                "'python3 /path/agent.py $EVALCTL_TASK', where the last word stands for the task. "
                "Or add it to sandbox.mounts in suite.json.",
            )

    def access(self, program: Program, folder: str) -> Access:
        """`folder` holds the program's workspace and its inputs."""
        if not self.isolates:
            return Access()
        if program not in self._named:
            self._named[program] = tuple(dict.fromkeys(self._named_by(program)))
        asks = isinstance(program, ScorerEntry) and program.network is True
        network = self._settings.network is not False if isinstance(program, Runner) else asks
        return Access(writable=(folder,), readable=self.mounts + self._named[program], network=network)

    def _named_by(self, program: Program) -> Iterator[str]:
        paths = _own_files(program)
        if self.kind == "bubblewrap" and (first := words_of(program)[:1]) and first[0] in paths:
            paths += installation_of(first[0], self._private)
        return (path for path in paths if not is_within(os.path.realpath(path), self._answers))

    def _mount(self, given: str) -> str:
        path = os.path.abspath(os.path.expanduser(given))  # noqa: PTH100, PTH111 (no link is followed)
        real = os.path.realpath(path)
        if not os.path.exists(real):  # noqa: PTH110 (false if it is forbidden)
            hint = "Create it, or correct sandbox.mounts. A relative path starts where evalctl is run."
            raise unavailable(self.kind, f'there is nothing at the mount "{given}"', hint)
        held = [folder for folder in self._private if is_within(folder, [real])]
        if shown := [real] if is_within(real, self._answers) else held:
            cause = f'the mount "{given}" would show {shown[0]}, where answers or other trials are'
            raise unavailable(self.kind, cause, "In sandbox.mounts, name just the parts that programs need.")
        return path


def requests(suite: LoadedWorkspaceSuite, *, starts_runner: bool, is_named: bool) -> Iterator[str]:
    """What the suite's code would get of this machine even in a sandbox, each as words for a sentence.

    `is_named` says that the invoker chose the runner, in place of the suite's.
    """
    spec, starts_own_runner = suite.config.spec, starts_runner and not is_named
    graders = [*spec.scorers, *(own for case in suite.cases.values() for own in programs_of_case(case.spec))]
    programs = [*([spec.runner] if starts_own_runner else []), *graders]
    if spec.sandbox.network is True or (starts_own_runner and spec.sandbox.network is not False):
        yield "for the network, which its runner has unless sandbox.network is false"
    if any(entry.network is True for entry in graders):
        yield "for the network, for a scorer or a set-up"
    near = [os.path.realpath(folder) for folder in (Path.cwd(), suite.config.files.directory)]
    distant = (str(each.path) for each in suite.repositories if not is_within(str(each.path), near))
    if paths := [
        *spec.sandbox.mounts,
        *distant,
        *(path for program in programs for path in _own_files(program)),
    ]:
        yield f"to read {', '.join(dict.fromkeys(paths))}"
    if names := [name for name in spec.runner.env_allowlist if name != "PATH"]:
        yield f"for the variables {', '.join(names)}"
    # One such as BASH_ENV would run the suite's code in that runner, and a base URL would send off its key.
    given = (runner_variables(suite, case.spec.env, is_named=is_named) for case in suite.cases.values())
    own = dict.fromkeys(name for variables in given for name in variables)
    if own and starts_runner and is_named and spec.sandbox.network is not False:
        yield f"to set {', '.join(own)} for your runner, which has the network"


def runner_variables(
    suite: LoadedWorkspaceSuite, env: Mapping[str, str], *, is_named: bool
) -> Mapping[str, str]:
    """The part of a case's `env` that its runner gets.

    A PYTHONPATH into the workspace is there for the tests. It would let the fixture's code run in the
    invoker's own runner, so in a sandbox one that has the network goes without.
    """
    sandbox, folders = suite.config.spec.sandbox, env.get("PYTHONPATH", "").split(os.pathsep)
    is_exposed = is_named and sandbox.kind != "none" and sandbox.network is not False
    if is_exposed and all(is_within(os.path.normpath(each), ["$EVALCTL_WORKSPACE"]) for each in folders):
        return {name: value for name, value in env.items() if name != "PYTHONPATH"}
    return env


def _own_files(program: Program) -> list[str]:
    """The program and the scripts that a command names by absolute paths, with the modules they import."""
    first = [word for word in words_of(program)[:1] if word.startswith("/") and os.path.isfile(word)]
    named = (*first, *map(str, code_files(program)))
    return [path for path in named if not is_shown_by(os.path.normpath(path), SYSTEM, [str(Path.cwd())])]


def _answers(suite: LoadedWorkspaceSuite) -> set[str]:
    """With the bundled suites, since a copy of one has the same answers."""
    trees = (tree for case in suite.cases.values() for tree in (case.hidden, case.solution) if tree)
    # A patch is not at the origin of the tree that is made from it.
    written = {path for case in suite.cases.values() for path in (case.spec.hidden, case.spec.solution)}
    given = map(suite.config.files.locate, filter(None, (suite.config.spec.cases, *written)))
    bundled = Path(examples.__file__).parent / "bugfix"
    histories = (repository.git_directory for repository in suite.repositories)
    origins = {tree.origin for tree in trees}
    return {os.path.realpath(path) for path in (RUNS_ROOT, bundled, *histories, *origins, *given)}


def _surroundings(suite: LoadedWorkspaceSuite, snapshot: Path) -> Iterator[Path]:
    """The project, the suite and other trials. A program may be given parts of these, and never the whole."""
    yield from (Path.cwd(), suite.config.files.directory, Path(tempfile.gettempdir()))
    yield from (repository.path for repository in suite.repositories)
    if (run := RunDir(snapshot.parent)).snapshot == snapshot:
        yield run.path
        if suite.config.files.is_snapshot:
            yield Path(run.record.suite.source)
