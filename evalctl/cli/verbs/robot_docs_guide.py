"""The verb `robot-docs guide`."""

from evalctl.cli.verb import Answer, Invocation, Verb


def _handle(invocation: Invocation) -> Answer:
    from evalctl.workflows.robot_docs.manual import guide

    return Answer(data=None, raw=guide())


VERB = Verb(
    name="robot-docs guide",
    summary="Print the workflow guide for a coding agent, as Markdown.",
    handle=_handle,
    data=(),
)
