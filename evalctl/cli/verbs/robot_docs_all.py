"""The verb `robot-docs all`."""

from evalctl.cli.verb import Answer, Invocation, Verb


def _handle(invocation: Invocation) -> Answer:
    from evalctl.workflows.robot_docs.manual import full_manual

    return Answer(data=None, raw=full_manual())


VERB = Verb(
    name="robot-docs all",
    summary="Print the guide, the whole manual and the skills, as one Markdown text.",
    details="Each page starts with a line such as `<!-- page: audit -->`.",
    handle=_handle,
    data=(),
)
