from evalctl.cli.verb import Answer, Call, Verb


def _handle(call: Call) -> Answer:
    from evalctl.workflows.robot_docs.manual import guide

    return Answer(data=None, raw=guide())


VERB = Verb(
    name="robot-docs guide",
    summary="Print the workflow guide for a coding agent, as Markdown.",
    handle=_handle,
    data=(),
)
