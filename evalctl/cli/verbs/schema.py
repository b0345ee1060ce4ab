"""The verb `schema`."""

from evalctl.cli.verb import Answer, Invocation, Verb
from evalctl.contract.codes import Code
from evalctl.contract.param import argument


def _handle(invocation: Invocation, name: str | None = None) -> Answer:
    from evalctl.cli.discovery.schemas import read_schemas

    return Answer(data=read_schemas(name))


VERB = Verb(
    name="schema",
    summary="Give the JSON Schema of a verb's data, or of a file such as domain.yaml.",
    params=(argument("VERB", field="name", help="A verb or a file's name. The default is every verb."),),
    handle=_handle,
    data=("payloads.discovery:SchemaData",),
    codes=(Code.UNKNOWN_COMMAND,),
)
