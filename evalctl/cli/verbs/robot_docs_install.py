from pathlib import Path

from evalctl.cli.drawing import drawn_by
from evalctl.cli.verb import Answer, Call, Verb
from evalctl.contract.codes import Code
from evalctl.contract.param import Param


def _handle(call: Call, directory: str = ".claude") -> Answer:
    from evalctl.workflows.robot_docs.install import install

    data, notices = install(Path(directory))
    return Answer(data=data, notices=notices, show=drawn_by("authoring:show_install", data))


VERB = Verb(
    name="robot-docs install",
    summary="Copy this version's skills and its failure triager into a project.",
    details="Repeat it after an upgrade. It updates the files that it wrote, and keeps any that you edited.",
    params=(Param(field="directory", value="DIR", help="Where skills/ and agents/ go (default .claude)."),),
    handle=_handle,
    data=("payloads.skills:InstallData",),
    codes=(Code.RUN_CONFLICT, Code.SCHEMA_VIOLATION, Code.FILE_KEPT),
    mutates=True,
)
