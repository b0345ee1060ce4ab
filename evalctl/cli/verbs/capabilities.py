"""The verb `capabilities`."""

from evalctl.cli.verb import Answer, Invocation, Verb


def _handle(invocation: Invocation) -> Answer:
    from evalctl.cli.discovery.capabilities import capabilities

    return Answer(data=capabilities())


VERB = Verb(
    name="capabilities",
    summary="Describe every verb, flag, code and exit, for a program to read.",
    handle=_handle,
    data=("payloads.discovery:Capabilities",),
)
