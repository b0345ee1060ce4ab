from evalctl.cli.verb import Answer, Call, Verb
from evalctl.contract.param import Param


def _handle(call: Call, name: str | None = None, section: str | None = None) -> Answer:
    from evalctl.workflows.robot_docs.manual import contents, page

    return Answer(data=None, raw=contents() if name is None else page(name, section))


VERB = Verb(
    name="robot-docs page",
    summary="Print one page of the manual or one section of it, as Markdown, or list the pages.",
    params=(
        Param(field="name", value="NAME", help="A page's name, or a link such as audit.md#limits."),
        Param(field="section", value="SECTION", help="Only what is under this heading."),
    ),
    handle=_handle,
    data=(),
)
