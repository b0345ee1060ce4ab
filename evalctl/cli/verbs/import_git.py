"""The verb `import git`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evalctl.cli import import_flags, run_flags
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.errors import bad_value
from evalctl.contract.param import argument, flag
from evalctl.suites.option_values import whole_number
from evalctl.suites.options import RunOptions


def _handle(
    invocation: Invocation, repo: str, commit: Sequence[str] = (), last: int | None = None, **given: Any
) -> Answer:
    from evalctl.workflows.authoring.from_repositories import ImportRequest, import_git

    running: dict[str, Any] = {
        field: given.pop(field) for field in ("sandbox", "acknowledge", "jobs") if field in given
    }
    if running.get("sandbox") == "container":
        hint = "Import with --sandbox bubblewrap or the acknowledgment, then name an image in suite.json."
        raise bad_value("--sandbox", "a container needs an image, and an import has none.", hint)
    options, request = RunOptions.from_values(running), ImportRequest(**given)
    data, notices, needs_trust = import_git(Path(repo), commit, last, request, options, _show_progress)
    return import_flags.answer(data, notices, running.get("sandbox"), needs_trust=needs_trust)


def _show_progress(done: int, total: int) -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        line = f"Running the tests of each commit: {done} of {total}" if done < total else ""
        sys.stderr.write(f"\r\x1b[K{line}")
        sys.stderr.flush()


VERB = Verb(
    name="import git",
    summary="Make a workspace suite of the commits whose tests fail before them and pass after.",
    details="It runs the repository's tests, and changes nothing in it. With no such commit it exits 6.",
    params=(
        argument("REPO", required=True, help="A git repository on this machine."),
        flag(
            "--test-argv",
            value="ARGV",
            required=True,
            free_text=True,
            help="The test command. The word {tests} stands for the test files that a commit changes.",
        ),
        flag(
            "--last",
            value="N",
            parse=whole_number,
            help="Look at this many commits up to HEAD, merges aside (default 50, or none with --commit).",
        ),
        flag("--commit", value="SHA", repeats=True, help="Look at this commit, which may be a merge."),
        *import_flags.SUITE_FLAGS,
        run_flags.TEST_JOBS,
        run_flags.SANDBOX,
        run_flags.ACKNOWLEDGE,
    ),
    handle=_handle,
    data=("payloads.imports:RepositoryImportData",),
    codes=(
        Code.SCHEMA_VIOLATION,
        Code.RUN_CONFLICT,
        Code.UNACKNOWLEDGED,
        Code.UNSANDBOXED_RUNNER,
        Code.SANDBOX_UNAVAILABLE,
    ),
    verdicts=(Exit.GATE,),
    mutates=True,
)
