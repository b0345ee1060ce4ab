"""The verb `import swe-bench`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evalctl.cli import import_flags
from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code, Exit
from evalctl.contract.param import argument, flag


def _handle(
    invocation: Invocation, file: str, repos: str, instance: Sequence[str] = (), **given: Any
) -> Answer:
    from evalctl.workflows.authoring.from_repositories import ImportRequest, import_swe_bench

    return import_flags.answer(
        import_swe_bench(Path(file), Path(repos), instance, ImportRequest(**given)), []
    )


VERB = Verb(
    name="import swe-bench",
    summary="Make a workspace suite of SWE-bench instances, graded by that benchmark's rule.",
    details="It downloads nothing and runs no repository's code. With no usable instance it exits 6.",
    params=(
        argument("FILE", required=True, help="The instances, as JSON Lines or a JSON list."),
        flag(
            "--repos",
            value="DIR",
            required=True,
            help="Holds each clone, as owner__name, owner/name or name.",
        ),
        flag("--instance", value="ID", repeats=True, help="Take this instance (default all)."),
        flag(
            "--test-argv",
            value="ARGV",
            free_text=True,
            help="The test command (default 'python3 -m pytest {tests}'). {tests} is a case's test files.",
        ),
        *import_flags.SUITE_FLAGS,
    ),
    handle=_handle,
    data=("payloads.imports:RepositoryImportData",),
    codes=(Code.SCHEMA_VIOLATION, Code.RUN_CONFLICT),
    verdicts=(Exit.GATE,),
    mutates=True,
)
