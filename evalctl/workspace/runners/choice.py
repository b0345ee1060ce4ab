"""Who the agent is: the suite's runner, or the command line that `--runner-argv` puts in its place."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from evalctl.contract.credentials import MASK
from evalctl.files.formats.python_imports import local_imports
from evalctl.files.hashing import hash_bytes, short_hash
from evalctl.runs.record import Participant
from evalctl.workspace.runners.command_line import split_command, suite_paths, words_of
from evalctl.workspace.runners.redaction import Redactor
from evalctl.workspace.spec.formats import Program, Runner
from evalctl.workspace.spec.load import LoadedWorkspaceSuite

FLAG = "--runner-argv"
_USAGE = f"Write it as in a shell: {FLAG} 'python3 agent.py --fast'."
_SCRIPT_SUFFIXES = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl")


def choose_runner(suite: LoadedWorkspaceSuite, override: str | None) -> tuple[Runner, Participant]:
    """An override changes the command alone. The environment, limits and redaction stay the suite's."""
    runner = suite.config.spec.runner
    if override is None:
        spec = runner.command if runner.shell else shlex.join(map(str, runner.argv))
        return runner, Participant(spec=spec, digest=_digest(runner, suite.agent_files.digest))
    words = split_command(FLAG, override, _USAGE)
    spec = Redactor(runner).replaced(shlex.join(words), MASK)
    argv = tuple(_from_here(word, index, suite) for index, word in enumerate(words))
    runner = structs.replace(runner, argv=argv, command="", shell=False)
    return runner, Participant(spec=spec, digest=_digest(runner, ""), flags=((FLAG, spec),))


def unresolved(suite: LoadedWorkspaceSuite) -> Iterator[str]:
    """Why the suite's runner would not start on this machine."""
    runner = suite.config.spec.runner
    program = "" if runner.shell else str(runner.argv[0])
    search = os.environ.get("PATH") if "PATH" in runner.env_allowlist else os.defpath
    if program and "$" not in program and not runner.cwd:
        if "/" in program and not program.startswith("/"):
            if not all(os.path.isfile(case.fixture.origin / program) for case in suite.cases.values()):
                yield f'"{program}" is not in every workspace. A shared script is $EVALCTL_SUITE_DIR/NAME.'
        elif not shutil.which(program, path=search):
            remedy = (
                'Add "PATH" to env_allowlist.' if shutil.which(program) else "Install it, or correct argv."
            )
            yield f'The runner "{program}" was not found. {remedy}'
    visible = {".", *(entry.path for entry in suite.runner_view.entries)}
    for path in sorted(suite_paths(runner) - visible):
        if not set(path).intersection("$*?"):
            yield f'The runner names "{path}", which is not among its files in $EVALCTL_SUITE_DIR.'


def _from_here(word: str, index: int, suite: LoadedWorkspaceSuite) -> str:
    """The runner starts in the workspace, but a script on the command line is named from where we are."""
    is_program = index == 0 and "/" in word and os.path.isfile(word)
    if not (is_program or (index > 0 and is_script(word))):
        return word
    fixtures = {case.fixture.origin for case in suite.cases.values()}
    return word if any(os.path.lexists(root / word) for root in fixtures) else str(Path(word).absolute())


def is_script(word: str) -> bool:
    with suppress(OSError):
        if os.path.isfile(word):
            with Path(word).open("rb") as file:
                return word.endswith(_SCRIPT_SUFFIXES) or file.read(2) == b"#!"
    return False


def _scripts(runner: Program) -> list[str]:
    return [word for word in words_of(runner) if word.startswith("/") and is_script(word)]


def _digest(runner: Runner, in_suite: str) -> str:
    return short_hash([in_suite, *(hash_bytes(Path(script).read_bytes()) for script in _scripts(runner))])


def code_files(runner: Program) -> list[Path]:
    """The scripts outside the suite that a runner names, and the modules beside them that they import."""

    def read(path: str) -> bytes | None:
        return Path(path).read_bytes() if os.path.isfile(path) else None

    return [Path(file) for script in _scripts(runner) for file in local_imports(script, read)]
