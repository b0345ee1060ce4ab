"""The verb `robot-docs page`."""

from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.param import argument


def _handle(invocation: Invocation, name: str | None = None, section: str | None = None) -> Answer:
    from evalctl.workflows.robot_docs.manual import contents, page

    return Answer(data=None, raw=contents() if name is None else page(name, section))


VERB = Verb(
    name="robot-docs page",
    summary="Print one page of the manual or one section of it, as Markdown, or list the pages.",
    params=(
        argument("NAME", help="A page's name, or a link such as audit.md#limits."),
        argument("SECTION", help="Only what is under this heading."),
    ),
    handle=_handle,
    data=(),
)
