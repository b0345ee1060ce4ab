from typing import TYPE_CHECKING

from evalctl.cli.registry import TOP_LEVEL
from evalctl.cli.verb import Answer, Call, Param, Verb
from evalctl.contract.codes import Code
from evalctl.contract.suggest import unknown

if TYPE_CHECKING:
    from evalctl.payloads.discovery import SchemaData


def _handle(call: Call, name: str | None = None) -> Answer:
    if name is not None:
        return Answer(data=_derive(name))
    from evalctl.cli.schema_cache import kept_schemas

    return Answer(data=kept_schemas(_derive))


def _derive(name: str | None = None) -> "SchemaData":
    from evalctl.cli import schemas
    from evalctl.payloads.discovery import SchemaData

    if name in schemas.FILE_SCHEMAS:
        found = {name: schemas.FILE_SCHEMAS[name]()}
    elif name is None or name in TOP_LEVEL:
        found = schemas.verb_schemas(TOP_LEVEL if name is None else [name])
    else:
        raise unknown(
            Code.UNKNOWN_COMMAND,
            f'No verb or file "{name}" has a schema.',
            name,
            [*TOP_LEVEL, *schemas.FILE_SCHEMAS],
        )
    return SchemaData(
        envelope_schema=schemas.envelope_schema(), schemas=found, definitions=schemas.definitions()
    )


VERB = Verb(
    name="schema",
    summary="Give the JSON Schema of a verb's data, or of a file such as domain.yaml.",
    params=(Param(field="name", value="VERB", help="A verb or a file's name. The default is every verb."),),
    handle=_handle,
    data=("payloads.discovery:SchemaData",),
    codes=(Code.UNKNOWN_COMMAND,),
)
