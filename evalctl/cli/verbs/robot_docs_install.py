"""The verb `robot-docs install`."""

from pathlib import Path

from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.param import argument


def _handle(invocation: Invocation, directory: str = ".claude") -> Answer:
    from evalctl.workflows.robot_docs.install import install

    data, notices = install(Path(directory))
    return Answer(data=data, notices=notices, drawn_by="authoring:show_install")


VERB = Verb(
    name="robot-docs install",
    summary="Copy this version's skills and its failure triager into a project.",
    details="Repeat it after an upgrade. It updates the files that it wrote, and keeps any that you edited.",
    params=(argument("DIR", field="directory", help="Where skills/ and agents/ go (default .claude)."),),
    handle=_handle,
    data=("payloads.authoring:InstallData",),
    codes=(Code.RUN_CONFLICT, Code.SCHEMA_VIOLATION, Code.FILE_KEPT),
    mutates=True,
)
